"""The default planner: repair an earlier plan, else plan anew, and improve it if asked to."""

from __future__ import annotations

import math
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Literal

from gda.knowledge.evidence import unmet
from gda.knowledge.model import Achieve, Model
from gda.knowledge.state import State
from gda.knowledge.values import show
from gda.planners.classical.solver import Solver
from gda.planners.hierarchy import contest
from gda.planners.hierarchy.job import Job, Kitchen
from gda.planners.hierarchy.stages import prepare
from gda.planners.hierarchy.strategies import Strategies
from gda.planners.hierarchy.subgoals import Advise, Effort, take
from gda.planners.hierarchy.trail import EMPTY, Trail, assemble
from gda.planners.plan import NoPlan, Obstacle, Plan, broken
from gda.planners.planner import BudgetSpent, Request, Run, Sliced, within
from gda.planners.preferences import Preferences
from gda.planners.repertoire import Repertoire
from gda.planners.steps import Branch, Reliance, Todo, Visit

if TYPE_CHECKING:
    from gda.planners.hierarchy.advice import Advisor

_REPAIR_NODES = 30_000


class HierarchicalPlanner:
    def __init__(self, model: Model, preferences: Preferences | None = None) -> None:
        preferences = preferences or Preferences()
        self._model, self._quality, only = model, preferences.quality, preferences.planner
        self._solver = Solver(model, preferences)
        self._effort = Effort(methods=only != "search", search=only != "methods")
        self._kitchen: Kitchen | None = None
        self._advisor: Advisor | None = None
        self._repertoire = Repertoire(model)

    def __call__(self, state: State, request: Request) -> Run:
        # The search for a cheaper plan may try any action at all, and so read anything.
        situation = self._repertoire.situation(state, request) if self._quality == "first" else None
        if situation and (known := self._repertoire.recall(situation)):
            known.since = state.bookmark()
            return known
        if self._kitchen is None or not self._kitchen.suits(state):
            self._kitchen = Kitchen(self._model, self._solver, state)
        start = Todo(prepare(request.work), request.args)
        advise = self._advise(state, request)
        strategies = Strategies(Job(self._kitchen, start, request.always, self._effort, advise))
        outcome: Plan | NoPlan | None = None
        if request.resume or request.earlier:
            outcome = yield from _repair(state, request, strategies)
        if outcome is None and self._quality == "first":
            outcome = yield from _first(state, request, strategies)
        elif outcome is None:
            outcome = yield from self._best(state, request, strategies)
        if (
            isinstance(outcome, Plan)
            and not state.trail
            and not strategies.job.is_interleaved(outcome)
        ):
            outcome.since = state.bookmark()
            if situation:
                self._repertoire.keep(situation, outcome)
        return outcome

    def _advise(self, state: State, request: Request) -> Advise | None:
        advice = self._model.advice if request.advice is None else request.advice
        if not (advice and self._effort.methods):
            return None
        from gda.planners.hierarchy.advice import Advisor, Consultation

        if self._advisor is None or not self._advisor.suits(advice, state):
            self._advisor = Advisor(self._model, advice, self._solver, state)
        return Consultation(self._advisor, state, self._effort.search)

    def _best(self, state: State, request: Request, strategies: Strategies) -> Run:
        work, anytime = request.work, self._quality == "anytime"
        is_flat = (
            isinstance(work, Achieve)
            and self._effort.search
            and not (self._solver.leaves_out() or any(m.finally_ for m in strategies.job.methods))
            and not work.condition.holds(state, request.args)
        )
        outcome: Plan | NoPlan | None = None
        if strategies.job.methods or strategies.job.advise or not is_flat:
            outcome = yield from _first(state, request, strategies)
        if isinstance(outcome, NoPlan) and outcome.status == "impossible":
            return outcome
        cost = outcome.cost if isinstance(outcome, Plan) else math.inf
        if is_flat:
            better = self._by_search(state, request, strategies.job.start, cost)
        else:
            better = contest.cheaper(strategies, state, cost, may_stop=not anytime)
        try:
            with closing(better):
                while True:
                    if isinstance(outcome, Plan) and anytime:
                        yield outcome
                    while isinstance(found := next(better), int):
                        yield found
                    outcome = assemble(found[0], strategies.job.start, request.always, found[1])
        except StopIteration as end:
            is_proved: bool = end.value
        except BudgetSpent as spent:
            spent.obstacles = _unproved(outcome) if isinstance(outcome, Plan) else ()
            raise
        if outcome is None:
            return (yield from _first(state, request, strategies))  # It says what is in the way.
        if isinstance(outcome, NoPlan):
            proves = is_proved and strategies.job.can_chart
            return replace(outcome, status="impossible") if proves else outcome
        outcome.optimal = is_proved
        if is_proved or anytime:
            return outcome
        status: Literal["not-found", "budget"] = (
            "not-found" if strategies.job.leaves_out else "budget"
        )
        return NoPlan(status, (*_unproved(outcome), *_left_out(strategies)))

    def _by_search(self, state: State, request: Request, goal: Todo, cost: float) -> contest.Better:
        assert isinstance(request.work, Achieve)
        condition, mark = request.work.condition, state.mark()
        search = self._solver.search(state, condition, request.args, request.always)
        try:
            for found in search.improve(cost):
                if isinstance(found, int):
                    yield found
                    continue
                branch = Branch(goal, Visit(("", (), 0)), None, (), search.name)
                trail: Trail = take(state, found, branch, (branch, EMPTY, 0, 0.0))
                state.undo(mark)
                reached = Reliance(condition, request.args, True, goal)
                yield (reached, trail, trail[2], trail[3]), search.name
        finally:
            state.undo(mark)
        return True


def _unproved(plan: Plan) -> tuple[Obstacle, ...]:
    said = f"a plan of cost {show(plan.cost)} was found, but not proved the cheapest"
    return (Obstacle((), f"{said} (anytime would take it)"),)


def _left_out(strategies: Strategies) -> tuple[Obstacle, ...]:
    return (Obstacle((), strategies.job.leaves_out),) if strategies.job.leaves_out else ()


def _first(state: State, request: Request, strategies: Strategies) -> Sliced[Plan | NoPlan]:
    try:
        verdict, name = yield from contest.first(strategies, state)
    except BudgetSpent as spent:
        spent.obstacles = strategies.obstacles(state)
        raise
    if isinstance(verdict, tuple):
        plan = assemble(verdict, strategies.job.start, request.always, name)
        if strategies.job.advise and name == "depth-first" and any(s.rows for s in plan.steps):
            plan.by = "learned methods"
        return plan
    obstacles = strategies.obstacles(state)
    if invariant := broken(request.always, state):
        obstacles = (Obstacle((), "every step", next(unmet(invariant, state, ()))),)
    if verdict == "impossible":
        return NoPlan("impossible", obstacles)
    return NoPlan("not-found", (*obstacles, *_left_out(strategies)))


def _repair(state: State, request: Request, strategies: Strategies) -> Sliced[Plan | None]:
    """Mend the places that break. Failing that, plan all the rest, from as late as works."""
    # Only an agent repairs, and planning alone starts sooner without this.
    from gda.planners.hierarchy import repair

    attempt = partial(strategies.job.once, state)
    plan, done = request.earlier or (None, 0)
    is_tracked = plan and plan.since and plan.since.state is state and not state.trail
    if plan and is_tracked and plan.always == request.always:
        mending = repair.Repair(plan, done, state, request.always, attempt).run()
        if mended := (yield from within(_REPAIR_NODES + 2 * len(plan.steps), mending)):
            return mended

    def from_the_latest_point() -> Sliced[Plan | None]:
        for todo in islice(repair.restarts(request.resume), repair.ATTEMPTS):
            if found := (yield from attempt(todo, None)):
                return assemble(found[1], todo, request.always, "repair")
        return None

    return (yield from within(_REPAIR_NODES, from_the_latest_point()))
