"""Trains a learner of methods on generated problems, and tries it on others with search off."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from random import Random
from typing import NamedTuple

from gda.assembly.files import assemble
from gda.experiments.problems import blocks, logistics
from gda.knowledge.facts import FactSetter
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Action, Model, Objective, Work
from gda.knowledge.schema import WorkSpec
from gda.knowledge.syntax import Const, render
from gda.knowledge.values import Args, Json
from gda.learning.episodes import Example
from gda.learning.methods.learner import MethodLearner
from gda.learning.methods.writing import compiled
from gda.planners.hierarchical import HierarchicalPlanner
from gda.planners.plan import NoPlan, Plan
from gda.planners.planner import Planning, Request
from gda.planners.preferences import Preferences
from gda.verification.check import check_plan

BUDGET = 20_000
"""Nodes for one problem: under a second."""

_DOMAINS = {"logistics": logistics, "blocks": blocks}
_SIZES = {"logistics": (1, 4), "blocks": (5, 5)}
_LARGER = {"logistics": 20, "blocks": 25}
_TASKS: dict[str, Json] = {
    "logistics": {"deliver": {"params": {"p": "package"}, "effects": "at $p $to"}},
    "blocks": {
        "put-on": {"effects": "on $x $y"},
        "put-on-table": {"effects": "on-table $x"},
        "uncover": {"effects": "clear $x"},
        "free-hand": {"effects": "hand-empty"},
    },
}


class Attempt(NamedTuple):
    steps: int
    nodes: int


@dataclass(frozen=True)
class Problem:
    model: Model
    goal: Work

    @cached_property
    def steps(self) -> list[tuple[Action, Args]]:
        """The plan that search finds."""
        plan, _ = self.plan(HierarchicalPlanner(self.model), math.inf)
        assert isinstance(plan, Plan)
        return [(step.action, step.args) for step in plan.steps]

    def plan(self, planner: HierarchicalPlanner, budget: float) -> tuple[Plan | NoPlan, int]:
        planning = Planning(planner(self.model.initial.copy(), Request(self.goal)), budget)
        return planning.finish(), planning.nodes


@cache
def _model(domain: str, annotated: bool) -> Model:
    if annotated:
        return assemble(_DOMAINS[domain].DOMAIN, {"tasks": _TASKS[domain]}).model
    tasked = _model(domain, True)
    return replace(tasked, tasks={}, methods={}, annotations={})


@lru_cache(maxsize=128)
def problem(domain: str, purpose: str, seed: int, number: int) -> Problem:
    """Problems share their domain's model, so that nothing is compiled again for each."""
    dice, model = Random(f"{purpose} {seed} {number}"), _model(domain, False)
    size = _LARGER[domain] if purpose == "larger" else dice.randint(*_SIZES[domain])
    sections, state = _DOMAINS[domain].generate(dice, size), model.vocabulary.new_state()
    for type_, names in sections["objects"].items():
        for name in names:
            model.vocabulary.add_object(state, name, type_)
    reader = LineReader.over(model, state, {})
    FactSetter(state).read(reader, sections["initial"], ())
    state.commit()
    (wanted,) = sections["goals"].values()
    goal = reader.work(WorkSpec(**wanted), (), reader.scope())(())
    return Problem(replace(model, initial=state, goals={"goal": Objective(goal)}), goal)


def trained(
    domain: str, kind: str, plans: int, seed: int
) -> tuple[Callable[[Problem], Attempt | None], int]:
    """What solves problems by methods alone, and how many methods it has."""
    model = _model(domain, kind == "HTN")
    learner = MethodLearner(model)
    for number in range(plans):
        given = problem(domain, "train", seed, number)
        learner.study(Example("", model, given.model.initial, [(given.goal, ())], given.steps))
    specs = dict(_means_ends(model)) if kind == "means-ends" else learner.specs()
    advised = replace(model, advice=tuple(compiled(model, *each) for each in specs.items()))
    planner = HierarchicalPlanner(advised, Preferences(planner="methods"))

    def solve(given: Problem) -> Attempt | None:
        plan, nodes = given.plan(planner, BUDGET)
        if isinstance(plan, NoPlan):
            return None
        verdict = check_plan(given.model, "\n".join(f"({step.text})" for step in plan.steps))
        if not verdict:
            raise AssertionError(f"a plan by {kind} methods is wrong: {verdict}")
        return Attempt(len(plan.steps), nodes)

    return solve, len(specs)


def _means_ends(model: Model) -> Iterator[tuple[str, Json]]:
    """What needs no learning: for each effect, achieve the action's preconditions and do it."""
    for name, action in model.actions.items():
        fixed = [part for part in action.pre.split if part.reads <= model.unwritten]
        goals = [part for part in action.pre.split if part not in fixed]
        call = " ".join([name, *[f"${param}" for param in action.pre.names]])
        for effect in action.effects.parts:
            if effect.value == Const(True):
                yield (
                    f"{effect.target.name}-by-{name}",
                    {
                        "achieves": render(effect.target, {}),
                        "params": dict(action.params),
                        "pre": [render(part.parts[0], {}) for part in fixed],
                        "steps": [*[{"achieve": render(g.parts[0], {})} for g in goals], call],
                    },
                )
