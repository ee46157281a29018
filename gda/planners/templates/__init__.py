"""Templates: small programs with conditions and loops, which make a plan without search."""
