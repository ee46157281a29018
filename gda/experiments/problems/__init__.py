"""Planning domains, each with a generator of problems."""
