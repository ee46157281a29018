"""What all searches for one request start from."""

from __future__ import annotations

from dataclasses import InitVar, dataclass
from functools import cached_property

from gda.knowledge.dependencies import involved
from gda.knowledge.formulas import Condition
from gda.knowledge.model import Achieve, Call, Method, Model
from gda.knowledge.state import State
from gda.knowledge.syntax import free
from gda.knowledge.values import Fact, Value
from gda.planners.classical.solver import Solver
from gda.planners.hierarchy.choices import Choices
from gda.planners.hierarchy.commitments import Commitments
from gda.planners.hierarchy.cookbook import Cookbook
from gda.planners.hierarchy.dead_ends import DeadEnds
from gda.planners.hierarchy.depth_first import depth_first
from gda.planners.hierarchy.interleaving import Interleaving
from gda.planners.hierarchy.loops import Gate, Loops
from gda.planners.hierarchy.networks import Threads
from gda.planners.hierarchy.progression import Progression
from gda.planners.hierarchy.subgoals import Advise, Effort, Subgoals
from gda.planners.hierarchy.trail import Moves, Position
from gda.planners.plan import Plan
from gda.planners.planner import Sliced
from gda.planners.steps import Todo


@dataclass
class Kitchen:
    """What a planner keeps from one request to the next."""

    model: Model
    solver: Solver
    state: InitVar[State]

    def __post_init__(self, state: State) -> None:
        self.cookbook = Cookbook(self.model, state)
        self.for_interleaving = Cookbook(self.model, state, interleaved=True)
        self.choices = {book: Choices(book) for book in (self.cookbook, self.for_interleaving)}

    def suits(self, state: State) -> bool:
        return all([self.cookbook.suits(state), self.for_interleaving.suits(state)])


class Job:
    """One request: what it involves, and the moves that search has for it."""

    def __init__(
        self,
        kitchen: Kitchen,
        start: Todo,
        always: tuple[Condition, ...],
        effort: Effort,
        advise: Advise | None = None,
    ) -> None:
        self.kitchen, self.model, self.advise = kitchen, kitchen.model, advise
        self.start, self._always, self.effort = start, always, effort

    @cached_property
    def _involved(self) -> list[object]:
        assert self.start.stage.work
        return list(involved(self.model, self.start.stage.work))

    @cached_property
    def methods(self) -> list[Method]:
        methods = [item for item in self._involved if isinstance(item, Method)]
        return [method for method in methods if method.task or self.effort.methods]

    @cached_property
    def has_goals(self) -> bool:
        return any(isinstance(item, Achieve) for item in self._involved)

    @cached_property
    def is_unordered(self) -> bool:
        return any(method.after for method in self.methods)

    @cached_property
    def can_interleave(self) -> bool:
        """The agent owes a clean-up for one line of methods at a time."""
        return self.is_unordered and not any(method.finally_ for method in self.methods)

    @property
    def can_chart(self) -> bool:
        return not (self.has_goals or self.is_unordered)

    @property
    def leaves_out(self) -> str | None:
        """Why some plans are beyond every search here, if any may be."""
        if self.is_unordered and not self.can_interleave:
            return "unordered tasks are not interleaved where a method has 'finally' steps"
        if self.has_goals and self.effort.search and self.kitchen.solver.leaves_out():
            return "search does not try actions that take a free number"
        return None

    def is_interleaved(self, plan: Plan) -> bool:
        resumes = plan.start and isinstance(plan.start.stage, Threads)
        return bool(resumes) or (plan.by in ("interleaving", "astar") and self.can_interleave)

    def moves(
        self,
        state: State,
        gate: Gate,
        ends: DeadEnds,
        effort: Effort,
        pruning: type[Commitments] | None = Commitments,
    ) -> Progression:
        book = self.kitchen.cookbook
        choices = self.kitchen.choices[book]
        goals = Subgoals(self.model, choices, self.kitchen.solver, effort, self.advise)
        commitments = pruning(book, state) if pruning else None
        return Progression(book, state, self._always, gate, ends, goals, commitments)

    def interleaved(self, state: State, gate: Gate, ends: DeadEnds, effort: Effort) -> Moves:
        book = self.kitchen.for_interleaving
        choices = self.kitchen.choices[book]
        goals = Subgoals(self.model, choices, self.kitchen.solver, effort, self.advise)
        single = Progression(book, state, self._always, gate, ends, goals, None)
        width = 1 + sum(len(method.steps) + 1 for method in self.methods if method.after)
        return Interleaving(single, None if effort.exhaustive else 4 * width * (effort.repeats + 1))

    def once(self, state: State, start: Todo, until: Todo | None) -> Sliced[Position | None]:
        """One pass, from an entry of an earlier plan."""
        ends, effort = DeadEnds(), self.effort
        if isinstance(start.stage, Threads):
            return depth_first(
                self.interleaved(state, Loops(state, 0, ends, False), ends, effort), start
            )
        moves = self.moves(state, Loops(state, 0, ends), ends, effort, pruning=None)
        return depth_first(moves, start, until)

    def goal(self, state: State) -> dict[Fact, Value]:
        """The plain facts that the request's own methods ensure."""
        work, plain = self.start.stage.work, self.kitchen.cookbook.needs.plain
        methods = self.model.task_methods.get(work.name, []) if isinstance(work, Call) else []
        claims = [part for method in methods if method.ensures for part in method.ensures.split]
        fixed = [part for part in claims if plain(part.parts[0]) and not free(*part.parts)]
        rows = [(part.literal.ref.name, *part.ground(state, ())) for part in fixed if part.literal]
        return {row[:-1]: row[-1] for row in rows}
