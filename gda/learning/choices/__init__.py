"""Which explanation, goal and action to choose, by reinforcement."""
