"""Games for two, in which a script plays against the agent."""
