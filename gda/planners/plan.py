"""What planners return: steps and what they rely on, or why there are none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from gda.knowledge.evidence import Unmet, unmet
from gda.knowledge.formulas import Condition
from gda.knowledge.model import Action, Call, Method, Work
from gda.knowledge.state import State
from gda.knowledge.values import Args, words


@dataclass(eq=False, slots=True)
class Todo:
    """One entry in a linked list of work still to plan. A bare condition is only checked."""

    work: Work | Condition
    args: Args
    rest: Todo | None = field(default=None, repr=False)
    parent: Branch | None = field(default=None, repr=False)
    before: Todo | None = field(default=None, repr=False)
    """The previous step of the same method."""
    final: int | None = None
    """Its position among its method's `finally` steps, if it is one."""


@dataclass(eq=False, slots=True)
class Branch:
    """A task or goal in the decomposition tree, with its method; `None` means search."""

    todo: Todo
    args: Args
    """A task's arguments, or the values of a goal's parameters."""
    method: Method | None
    key: tuple[object, Args, int]
    """The work and the digest of the state it was met in: equal keys mean a loop."""

    @property
    def text(self) -> str:
        work = self.todo.work
        assert not isinstance(work, Condition)
        return words(work.name, self.args) if isinstance(work, Call) else work.text(self.args)

    def lineage(self) -> Iterator[Branch]:
        """This branch, then each one above it."""
        branch: Branch | None = self
        while branch:
            yield branch
            branch = branch.todo.parent


@dataclass(frozen=True, slots=True)
class Reliance:
    """A condition that a plan counts on at one point."""

    condition: Condition
    args: Args
    goal: bool = False
    """True for something that was to be achieved, false for a precondition."""


@dataclass(eq=False, slots=True)
class Step:
    action: Action
    args: Args
    guards: tuple[Reliance, ...] = ()
    """The preconditions of the methods that start here, and the subgoals that end here."""
    parent: Branch | None = None
    todo: Todo | None = field(default=None, repr=False)
    """The action's own entry, or that of the goal for which search chose it."""
    rest: Todo | None = field(default=None, repr=False)
    """What is left to do after this step; a repair starts from it."""

    @property
    def text(self) -> str:
        return words(self.action.name, self.args)

    def __repr__(self) -> str:
        return f"Step({self.text!r})"


@dataclass(frozen=True, eq=False)
class Plan:
    steps: tuple[Step, ...]
    closing: tuple[Reliance, ...]
    """What must hold after the last step."""
    start: Todo | None = field(repr=False)
    cost: float = 0.0
    always: tuple[Condition, ...] = ()
    """What holds after every step."""

    def ready(self, done: int) -> Step | None:
        """The step that may start once `done` steps have succeeded."""
        return self.steps[done] if done < len(self.steps) else None

    def relies_on(self, done: int) -> tuple[Reliance, ...]:
        step = self.ready(done)
        return (Reliance(step.action.pre, step.args), *step.guards) if step else self.closing

    def remainder(self, done: int) -> Todo | None:
        return self.steps[done - 1].rest if done else self.start

    def outline(self) -> list[tuple[int, str]]:
        """The decomposition tree, as depths and labels in the order of execution."""
        rows: list[tuple[int, str]] = []
        depths: dict[Branch | None, int] = {None: -1}
        for step in self.steps:
            lineage = step.parent.lineage() if step.parent else ()
            for branch in reversed(list(takewhile(lambda b: b not in depths, lineage))):
                depths[branch] = depths[branch.todo.parent] + 1
                how = branch.method.name if branch.method else "search"
                rows.append((depths[branch], f"{branch.text} ({how})"))
            rows.append((depths[step.parent] + 1, step.text))
        return rows

    def works(self, state: State, done: int) -> bool:
        """Whether the rest of the plan still runs from `state`, which is left as it was."""
        mark = state.mark()
        try:
            for position in range(done, len(self.steps) + 1):
                if not all(r.condition.admits(state, r.args) for r in self.relies_on(position)):
                    return False
                if step := self.ready(position):
                    step.action.apply(state, step.args)
                    if self.always and broken(self.always, state):
                        return False
            return True
        finally:
            state.undo(mark)

    def is_safe(self, state: State, step: Step) -> bool:
        """Whether taking the step from `state`, which is left as it was, keeps the invariants."""
        mark = state.mark()
        step.action.apply(state, step.args)
        safe = broken(self.always, state) is None
        state.undo(mark)
        return safe


def broken(always: tuple[Condition, ...], state: State) -> Condition | None:
    return next((condition for condition in always if not condition.holds(state, ())), None)


@dataclass(frozen=True)
class Obstacle:
    """One dead end: under which tasks and methods, what was tried, and what it lacked."""

    within: tuple[str, ...]
    subject: str
    unmet: Unmet | None = None
    verb: str = "needs"

    @classmethod
    def breach(cls, step: str, invariant: Condition, state: State) -> Obstacle:
        """`state` is the one after the step."""
        return cls((), step, next(unmet(invariant, state, ())), "would break")

    def __str__(self) -> str:
        what = f"{self.subject} {self.verb} {self.unmet}" if self.unmet else self.subject
        path = self.within if len(self.within) < 7 else (*self.within[:2], "...", *self.within[-3:])
        return " > ".join([*path, what])


@dataclass(frozen=True)
class NoPlan:
    """`impossible` is proved; `not-found` means that some choices were cut short."""

    status: Literal["impossible", "not-found", "budget"]
    obstacles: tuple[Obstacle, ...] = ()

    @property
    def reason(self) -> str:
        said = ["the planning budget ran out (add a method, or raise it)"] * (
            self.status == "budget"
        )
        return "; ".join([*said, *map(str, self.obstacles)]) or "no plan was found"
