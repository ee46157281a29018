"""What one example teaches: cases for each part of its goal, and an order among those parts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gda.errors import InputError
from gda.knowledge.model import Achieve
from gda.knowledge.state import State
from gda.learning.templates.cases import Case
from gda.learning.templates.lifting import Lifting
from gda.learning.templates.precedence import precedences
from gda.learning.templates.problems import Problem, Unfit
from gda.learning.templates.rationale import Asked, Chain, explain, need_of, shortest
from gda.learning.templates.writing import written
from gda.planners.hierarchical import HierarchicalPlanner
from gda.planners.plan import Plan
from gda.planners.planner import Planning, Request
from gda.planners.preferences import Preferences
from gda.planners.templates.running import Move

MOST_STEPS = 100
_NODES = 3000


class Lesson:
    def __init__(self, problem: Problem, moves: Sequence[Move]) -> None:
        if len(moves) > MOST_STEPS:
            raise Unfit(f"its plan has over {MOST_STEPS} steps")
        self.problem, model, start = problem, problem.model, problem.start.copy()
        self._goals = {asked: need_of(model.vocabulary, *asked) for asked in problem.asked}
        states, times = [start], dict.fromkeys(self._goals, 0)
        for time, (action, args) in enumerate(moves, 1):
            times |= {a: time for a, need in self._goals.items() if not need.holds(states[-1])}
            states.append(states[-1].copy())
            action.apply(states[-1], args)
        if not problem.goal.holds(states[-1], ()):
            raise Unfit("its goal asks for other facts at the end than at the start")
        self._times, self._planner = times, HierarchicalPlanner(model, Preferences("search"))
        achieved = sorted(filter(times.__getitem__, times), key=times.__getitem__)
        self._chains = {a: explain(self._goals[a], start, moves[: times[a]]) for a in achieved}
        self.cases: list[Case] = []
        direct = []
        for asked, before in zip(achieved, [0, *map(times.__getitem__, achieved)], strict=False):
            chains = [self._chain(asked, states[time]) for time in dict.fromkeys([0, before])]
            self.cases += [case for chain in chains for case in self._cases(asked, chain)]
            direct += [(asked, chain) for chain in chains if chain][-1:]
        self.precedences = list(precedences(direct))

    def cases_after(self, moves: Sequence[Move]) -> list[Case]:
        """For where a template has stopped, which the example may never have come to."""
        model, state = self.problem.model, self.problem.start.copy()
        for action, args in moves:
            action.apply(state, args)
        state.commit()
        unmet = [asked for asked, goal in self._goals.items() if not goal.holds(state)]
        always = tuple(invariant.holds for invariant in model.always)
        # In the example's order, as a later part may have to wait for an earlier.
        for asked in sorted(unmet, key=lambda asked: self._times[asked])[:1]:
            goal = self._goals[asked]
            search = self._planner(state, Request(Achieve(goal.part), goal.args, always=always))
            plan = Planning(search, _NODES).advance(_NODES)
            if isinstance(plan, Plan):
                chain = explain(goal, state, [(step.action, step.args) for step in plan.steps])
                return list(self._cases(asked, shortest(model, goal, chain, state)))
        return []

    def _chain(self, asked: Asked, state: State) -> Chain:
        return shortest(self.problem.model, self._goals[asked], self._chains[asked], state)

    def _cases(self, asked: Asked, chain: Chain) -> Iterator[Case]:
        model = self.problem.model
        lifting = Lifting(model, self.problem.start, self._goals[asked], asked)
        for distance, outline in lifting.cases(chain):
            try:
                yield Case.read(distance, written(outline, model), model)
            except InputError as error:
                if distance == 1:
                    raise Unfit(f"a step cannot be written: {error.problems[0].message}") from None
                return
