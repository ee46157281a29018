"""gda with other people's frameworks: as their planner, or as the agent in their simulator."""
