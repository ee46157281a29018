"""Robots that speak a protocol of their own, and how they are joined to the agent."""
