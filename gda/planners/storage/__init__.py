"""Plans as plain data, so that an agent that has restarted goes on where it was."""
