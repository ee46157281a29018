"""Rewards, and what learners chose by them."""
