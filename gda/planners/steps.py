"""A plan's steps, and the decisions and pending work that each is tied to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Action, Call, Method, Work
from gda.knowledge.values import Args, Fact, Value, words


class Stage:
    """A step of a method as a planner has prepared it. `work` is `None` for its bookkeeping."""

    __slots__ = ("final", "index", "work")

    def __init__(self, work: Work | None = None, index: int = 0, final: int | None = None) -> None:
        self.work = work
        self.index = index
        """Its position among its method's steps."""
        self.final = final
        """Its position among its method's `finally` steps, if it is one."""


@dataclass(eq=False, slots=True, repr=False)
class Todo:
    """One entry in a linked list of work still to plan."""

    stage: Stage
    args: Args
    """The values of its method's parameters."""
    rest: Todo | None = None
    parent: Branch | None = None
    must: int = 0
    """What has to hold here, as bits, as it is needed later and nothing left can restore it."""
    before: Todo | None = None
    """In a finished plan, the previous entry of the same method."""


@dataclass(eq=False, slots=True, repr=False)
class Visit:
    """A task or goal, met in one state."""

    key: tuple[str, Args, int]
    """Its name, its arguments and the state's digest: equal keys mean a loop."""
    rest: Todo | None = None
    mark: int = 0
    serial: int = 0
    scope: object = None
    """Shared by the calls that a task makes of itself."""


@dataclass(eq=False, slots=True, repr=False)
class Branch:
    """A task or goal in the decomposition tree, with its method or the name of its search."""

    todo: Todo
    visit: Visit
    method: Method | None
    args: Args = ()
    """The values of the method's parameters."""
    search: str = ""
    _text: str = field(default="", init=False)

    @property
    def text(self) -> str:
        if not self._text:
            work = self.todo.stage.work
            assert work
            if isinstance(work, Call):
                self._text = words(work.name, self.visit.key[1])
            else:
                self._text = work.text(self.todo.args)
        return self._text

    @property
    def label(self) -> str:
        how = self.method.name if self.method else self.search
        return f"{self.text} ({how})" if how else self.text

    def lineage(self) -> Iterator[Branch]:
        """This branch, then each one above it."""
        branch: Branch | None = self
        while branch:
            yield branch
            branch = branch.todo.parent


@dataclass(slots=True, unsafe_hash=True)
class Reliance:
    """A condition that a plan counts on at one point."""

    condition: Condition
    args: Args
    goal: bool = False
    """True for something that was to be achieved, false for a precondition."""
    todo: Todo | None = field(default=None, compare=False)


Decision: TypeAlias = Branch | Reliance | Todo
"""What a planner does between two actions: a method chosen, a check passed, or another choice."""


def reliances(decisions: tuple[Decision, ...]) -> tuple[Reliance, ...]:
    found = []
    for made in decisions:
        if isinstance(made, Branch) and made.method and made.method.pre.parts:
            found.append(Reliance(made.method.pre, made.args, False, made.todo))
        elif isinstance(made, Reliance) and made.condition.parts:
            found.append(made)
    return tuple(found)


@dataclass(eq=False, slots=True)
class Step:
    action: Action
    args: Args
    parent: Branch | None = None
    todo: Todo | None = None
    """The action's own entry, or that of the goal for which search chose it."""
    rest: Todo | None = None
    """What is left to do after this step; a repair starts from it."""
    changes: Mapping[Fact, Value] | None = None
    """Its effects in the state that the plan foresees."""
    cost: float = 1.0
    lead: tuple[Decision, ...] = ()
    """The decisions since the step before."""
    has_own_guards: bool = False
    """They were set, and do not follow from `lead`."""
    rows: tuple[tuple[int, str], ...] = ()
    """If learned methods chose it: its part of their tree, as depths below `parent` and labels."""
    _guards: tuple[Reliance, ...] | None = None
    _relied: tuple[Reliance, ...] = field(default=(), init=False)
    _text: str = field(default="", init=False)

    @property
    def guards(self) -> tuple[Reliance, ...]:
        """The preconditions of the methods that start here, and the subgoals that end here."""
        if self._guards is None:
            self._guards = reliances(self.lead)
        return self._guards

    @guards.setter
    def guards(self, guards: tuple[Reliance, ...]) -> None:
        self._guards, self._relied, self.has_own_guards = guards, (), True

    @property
    def relied(self) -> tuple[Reliance, ...]:
        """The action's precondition, then the guards."""
        if not self._relied:
            self._relied = Reliance(self.action.pre, self.args), *self.guards
        return self._relied

    @property
    def text(self) -> str:
        self._text = self._text or words(self.action.name, self.args)
        return self._text

    def __repr__(self) -> str:
        return f"Step({self.text!r})"
