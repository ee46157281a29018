"""Learners. Each follows the events of a run, live or recorded, and plugs into a phase."""
