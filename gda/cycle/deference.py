"""What a learner tries out gives way to maintain goals."""

from __future__ import annotations

from gda.cycle.core import Core
from gda.cycle.goals import Goal
from gda.planners.steps import Step


def is_optional(goal: Goal) -> bool:
    """It is not, once a rule has asked for the same in earnest."""
    asked = goal.proposals.values()
    return goal.objective.optional and all(each.objective.optional for each in asked)


def is_vital(core: Core, goal: Goal) -> bool:
    """Whether a rule that aborts or maintains has asked for it, first or since."""
    asked = [goal.objective, *[proposal.objective for proposal in goal.proposals.values()]]
    return any(rule.is_vital and rule.goal in asked for rule in core.model.rules.values())


def endangered(core: Core, step: Step) -> Goal | None:
    """A maintain goal that holds, and would not after the step."""
    state = core.beliefs.state
    kept = [
        (goal, wanted)
        for goal in core.agenda.live.values()
        if goal.objective.maintains
        and (wanted := goal.objective.condition)
        and wanted.holds(state, goal.args)
    ]
    if not kept:
        return None
    mark = state.mark()
    step.action.apply(state, step.args)
    broken = next((goal for goal, wanted in kept if not wanted.holds(state, goal.args)), None)
    state.undo(mark)
    return broken


def gives_way(core: Core, goal: Goal) -> bool:
    """Drop an optional goal if it holds up a maintain goal, or its next step would break one."""
    if not is_optional(goal):
        return False
    live = core.agenda.live.values()
    other = next((g for g in live if g.objective.maintains and g.ready), None)
    is_under_way = any(flight.goal is goal for flight in core.dispatcher.flights.values())
    if other is None and goal.step and not is_under_way:
        other = endangered(core, goal.step)
    if other:
        core.agenda.move(goal, "dropped", goal.cause, f"it gives way to {other.name}")
    return other is not None
