"""A plan that has been stored and read back is monitored and repaired as the original is."""

import math
from random import Random

import orjson
import pytest
from test_hierarchy_properties import KINDS, cases

from gda.assembly.planning import wanted
from gda.planners.hierarchical import HierarchicalPlanner
from gda.planners.plan import Plan
from gda.planners.planner import Planning, Request
from gda.planners.storage.names import Names
from gda.planners.storage.packing import Packer
from gda.planners.storage.unpacking import Unpacker


def solve(model, state, request):
    return Planning(HierarchicalPlanner(model)(state.copy(), request), 400_000).advance(400_000)


def read_back(model, work, plan, state, done):
    packer = Packer(Names(model), work)
    row, tables = orjson.loads(orjson.dumps([packer.plan(plan), packer.tables()]))
    return Unpacker(Names(model), work, state, tables).plan(row, done)


def told(outcome):
    return (outcome.by, outcome.outline()) if isinstance(outcome, Plan) else None


@pytest.mark.parametrize("kind", KINDS)
def test_after_any_step_and_any_change_the_two_go_on_alike(kind):
    random, repaired = Random(kind), 0
    for _, model, cost, story in cases(kind):
        [request], state = wanted(model).values(), model.initial.copy()
        plan = solve(model, state, request) if cost < math.inf else None
        for done, step in enumerate(plan.steps if plan else ()):
            copy = read_back(model, request.work, plan, state, done)
            assert copy.outline() == plan.outline(), story
            assert [s.changes for s in copy.steps[done:]] == [s.changes for s in plan.steps[done:]]
            facts = sorted({fact for each in plan.steps for fact in each.changes})
            for fact in random.sample(facts, min(len(facts), 2)):
                changed = state.copy()
                changed.set(fact, not state.get(fact))
                changed.commit()
                assert copy.works(changed, done) == plan.works(changed, done), story
                if not plan.works(changed, done):
                    original, stored = (
                        solve(model, changed, Request(request.work, (), each.remainder(done)))
                        for each in (plan, copy)
                    )
                    assert told(stored) == told(original), story
                    repaired += isinstance(stored, Plan) and stored.by == "repair"
            step.action.apply(state, step.args)
            state.commit()
    assert repaired >= 5
