"""From a state and a goal to a plan, or to the reason why there is none."""
