"""Do templates from problems of at most 5 objects solve those of 1,000, in time near linear?

A run learns from search's plans for random problems of 4 or 5 objects in all. What it has learned
is read back as a `templates` section, and plans with search off. The verifier checks every plan.
"""

import math
import time
from contextlib import closing
from functools import cache, lru_cache
from random import Random
from statistics import fmean, linear_regression
from typing import NamedTuple

from gda.assembly import planning
from gda.assembly.limits import uncollected
from gda.domains.catalogue import load
from gda.experiments.measures import Arm, Mean, Rate, Ratio, Run
from gda.experiments.problems import blocks, building, corridor, digging, ferry, gripper, rocket
from gda.experiments.study import Claim, Row, Study, Table
from gda.knowledge.model import Model
from gda.knowledge.values import Json
from gda.learning.episodes import Example
from gda.learning.templates.learner import TemplateLearner
from gda.planners.plan import Plan
from gda.planners.preferences import Preferences
from gda.verification.check import check_plan

DOMAINS = {
    module.__name__.rpartition(".")[2]: module
    for module in (rocket, gripper, ferry, corridor, digging, building, blocks)
}
HARD = "blocks"
"""Its goals get in each other's way, and no claim is made for it."""
EXAMPLES = (0, 1, 3, 10, 30)
SMALL, SIZES = 30, (100, 300, 1000)
SEARCH_NODES = 50_000
_HELD_OUT = 3


class _Result(NamedTuple):
    steps: int | None
    seconds: float
    """From the problem's lines to its plan."""
    nodes: int


def trial(arm: Arm, seed: int) -> Run:
    name = arm["domain"]
    learned = learn(name, arm["examples"], seed)
    tests = [_problem(name, SMALL, f"test {seed} {i}") for i in range(_HELD_OUT)]
    results = [solve(name, problem | learned) for problem in tests]
    run = {"solved_30": fmean(result.steps is not None for result in results)}
    if arm["examples"] < EXAMPLES[-1]:
        return run
    own, searched = results[0], solve(name, tests[0], "search")
    run["search_30"] = searched.steps is not None
    if own.steps and searched.steps:
        run |= {"steps": own.steps, "search_steps": searched.steps}
        run |= {"seconds": own.seconds, "search_seconds": searched.seconds}
    return {**run, **scale(name, learned, seed)}


def learn(name: str, examples: int, seed: int) -> dict[str, Json]:
    """Fewer examples are the first of more."""
    learner = TemplateLearner(_domain(name))
    for number in range(examples):
        learner.study(_example(name, seed, number))
    return learner.knowledge()


@cache
def _domain(name: str) -> Model:
    return load(DOMAINS[name].DOMAIN).model


@lru_cache(maxsize=64)
def _example(name: str, seed: int, number: int) -> Example:
    dice = Random(f"train {seed} {number}")
    knowledge = load(DOMAINS[name].DOMAIN, **DOMAINS[name].generate(dice, dice.randint(4, 5)))
    model, plan = knowledge.model, planning.plan(knowledge)
    assert isinstance(plan, Plan)
    goals = [(goal.work, ()) for goal in model.goals.values()]
    return Example(name, model, model.initial, goals, [(s.action, s.args) for s in plan.steps])


def scale(name: str, learned: dict[str, Json], seed: int, sizes: tuple[int, ...] = SIZES) -> Run:
    """One layout at each size, and the slopes of their logarithms."""
    results = [solve(name, _problem(name, size, f"scale {seed}") | learned) for size in sizes]
    run: dict[str, float] = {"solved_1000": results[-1].steps is not None}
    if all(result.steps is not None for result in results):
        x = list(map(math.log, sizes))
        run["seconds_1000"] = results[-1].seconds
        run["time_power"] = linear_regression(x, [math.log(r.seconds) for r in results]).slope
        run["work_power"] = linear_regression(x, [math.log(r.nodes) for r in results]).slope
    return run


def _problem(name: str, size: int, seed: str) -> dict[str, Json]:
    problem: dict[str, Json] = DOMAINS[name].generate(Random(seed), size)
    return problem


def solve(name: str, sections: dict[str, Json], planner: str = "methods") -> _Result:
    """There are no methods, so `methods` leaves only the templates."""
    began, nodes, outcome = time.process_time(), 0, None
    with uncollected():
        knowledge = load(DOMAINS[name].DOMAIN, **sections)
        model = knowledge.model
        plan = planning.planner_for(model, Preferences(planner), knowledge.templates)
        with closing(plan(model.initial.copy(), *planning.wanted(model).values())) as run:
            try:
                while nodes < SEARCH_NODES or planner != "search":
                    spent = next(run)
                    nodes += spent if isinstance(spent, int) else 0
            except StopIteration as end:
                outcome = end.value
        seconds = time.process_time() - began
    if not isinstance(outcome, Plan):
        return _Result(None, seconds, nodes)
    verdict = check_plan(model, "\n".join(f"({step.text})" for step in outcome.steps))
    assert verdict, verdict
    return _Result(len(outcome.steps), seconds, nodes)


def _trained(table: Table) -> list[Row]:
    most = max(row["examples"] for row in table)
    return [row for row in table.where(examples=most) if row["domain"] != HARD]


STUDY = Study(
    "Templates learned from at most 5 objects, on problems of 30 to 1,000 with search off.",
    [{"domain": name, "examples": examples} for name in DOMAINS for examples in EXAMPLES],
    trial,
    [
        Mean("solved_30", percent=True),
        Rate("solved_1000"),
        Mean("seconds_1000"),
        Mean("time_power"),
        Mean("work_power"),
        Rate("search_30"),
        Ratio("steps_vs_search", "steps", to="search_steps"),
        Ratio("time_vs_search", "seconds", to="search_seconds"),
    ],
    [
        Claim(
            "In each domain but blocks, at least 90% of the problems of 1,000 objects are solved",
            lambda table: all(row["solved_1000"] >= 0.9 for row in _trained(table)),
        ),
        Claim(
            "Their time grows with a power of the size below 1.25",
            lambda table: all(row["time_power_high"] < 1.25 for row in _trained(table)),
        ),
        Claim(
            "Their count of work grows with a power below 1.15",
            lambda table: all(row["work_power_high"] < 1.15 for row in _trained(table)),
        ),
        Claim(
            "At 30 objects their plans are less than a quarter longer than those of search",
            lambda table: all(row["steps_vs_search_high"] < 1.25 for row in _trained(table)),
        ),
    ],
    panels="domain",
)
