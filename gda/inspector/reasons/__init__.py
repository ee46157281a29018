"""The direct reasons for each kind of event.

`cause` names what came just before, which is mostly the routine result of the last step. The
reasons are what would have had to be otherwise: the goal, and the surprise that changed its plan.
"""
