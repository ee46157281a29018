"""Whether methods solve an example's problem with search switched off."""

from __future__ import annotations

from dataclasses import replace

from gda.knowledge.values import Json
from gda.learning.episodes import Example
from gda.learning.methods.writing import compiled
from gda.planners.hierarchical import HierarchicalPlanner
from gda.planners.plan import NoPlan
from gda.planners.planner import Planning, Request
from gda.planners.preferences import Preferences

_BUDGET = 100_000


def solves(example: Example, specs: dict[str, Json]) -> bool:
    model, state = example.model, example.start.copy()
    advice = tuple(compiled(model, name, spec) for name, spec in specs.items())
    planner = HierarchicalPlanner(replace(model, advice=advice), Preferences(planner="methods"))
    always = tuple(invariant.holds for invariant in model.always)
    for work, args in example.wanted:
        plan = Planning(planner(state, Request(work, args, always=always)), _BUDGET).finish()
        if isinstance(plan, NoPlan):
            return False
        for step in plan.steps:
            step.action.apply(state, step.args)
        state.commit()
    return True
