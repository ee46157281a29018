"""What cases say of an action's outcome."""
