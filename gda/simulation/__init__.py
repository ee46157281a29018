"""Running a model forward, with surprises."""
