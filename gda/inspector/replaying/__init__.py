"""Feeds a recorded run to a new cycle, and compares what the two decide."""
