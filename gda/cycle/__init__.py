"""The goal-driven autonomy cycle. It does no I/O and reads no clock."""
