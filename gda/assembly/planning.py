"""Planning by itself, from a file's initial state."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gda.assembly.files import Knowledge
from gda.assembly.options import PLANNERS
from gda.errors import InputError, suggest
from gda.knowledge.lines import LineReader
from gda.knowledge.schema import WorkSpec
from gda.knowledge.specs import validate
from gda.planners.plan import NoPlan, Plan
from gda.planners.planner import Planning, Request

TIME_LIMIT = 30.0


def wanted(
    knowledge: Knowledge,
    goal: str | None = None,
    achieve: str | Sequence[str] | None = None,
    task: str | None = None,
) -> dict[str, Request]:
    """What to plan for: the work given, one of the file's goals, or all of them by priority."""
    model = knowledge.model
    if goal and (achieve or task):
        raise InputError("name a goal or say what to plan for, not both")
    if achieve or task:
        document = {"achieve": achieve or None, "task": task}
        reader = LineReader.over(model, model.initial, document)
        work = reader.work(validate(WorkSpec, document), (), reader.scope())(())
        return {work.text(()): Request(work)}
    if goal and goal not in model.goals:
        raise InputError(f"no goal is called '{goal}'{suggest(goal, model.goals)}")
    if not model.goals:
        raise InputError(
            f"{model.name} has no goals; add one, or say what to achieve or which task"
        )
    names = [goal] if goal else sorted(model.goals, key=lambda name: -model.goals[name].priority)
    return {
        title: Request(model.goals[name].work, args)
        for name in names
        for title, args in model.goals[name].instances(name, model.initial)
    }


def plan_each(
    knowledge: Knowledge, works: Mapping[str, Request], time_limit: float, budget: float = math.inf
) -> Iterator[tuple[str, Plan | NoPlan]]:
    """Plan for each in turn, from where the plans before it end."""
    state, end = knowledge.model.initial.copy(), time.monotonic() + time_limit
    planner = PLANNERS[knowledge.spec.agent.planner](knowledge.model)
    always = tuple(invariant.holds for invariant in knowledge.model.always)
    for name, request in works.items():
        planning = Planning(planner(state, replace(request, always=always)), budget)
        while (outcome := planning.advance(200)) is None:
            if time.monotonic() >= end:
                outcome = planning.give_up()
                break
        yield name, outcome
        for step in outcome.steps if isinstance(outcome, Plan) else ():
            step.action.apply(state, step.args)
        state.commit()


def plan(
    knowledge: Knowledge,
    goal: str | None = None,
    *,
    achieve: str | Sequence[str] | None = None,
    task: str | None = None,
    time_limit: float = TIME_LIMIT,
) -> Plan | NoPlan:
    """A plan for a goal of the file (by default its foremost), for conditions, or for a task."""
    works = wanted(knowledge, goal, achieve, task)
    outcomes = (outcome for _, outcome in plan_each(knowledge, works, time_limit))
    return next(outcomes, Plan((), (), None))
