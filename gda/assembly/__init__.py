"""From a file to an agent."""
