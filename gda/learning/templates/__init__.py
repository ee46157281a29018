"""Templates with conditions and loops, from plans."""
