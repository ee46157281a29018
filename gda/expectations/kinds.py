"""The kinds of expectation. Every kind is checked on top of the next action's preconditions.

What a fact is expected to be is always what the agent predicted for it. A kind decides which facts
matter: which it pays to have sensed, and which surprises count as discrepancies.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Protocol, TypeAlias

from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.knowledge.values import Fact


class Expectation(Protocol):
    """One goal's expectations. They last as long as the goal, through suspensions and new plans."""

    def advance(self, effects: Collection[Fact]) -> None:
        """One of the goal's actions succeeded, and set these facts."""

    def release(self, fact: Fact) -> None:
        """Expect the fact no more: another goal changed it, or its discrepancy was raised."""

    def facts(self, state: State, polled_only: bool) -> Iterable[Fact]:
        """The facts to check now; with `polled_only`, those of variables that have `sense`."""

    def covers(self, fact: Fact) -> bool:
        """Whether the fact is to be checked now."""

    def violated(self, surprises: Collection[Fact]) -> Iterable[Fact]:
        """Of the facts that have departed from their predictions, those that matter now."""


ExpectationKind: TypeAlias = Callable[[Model], Expectation]


class NoExpectations:
    """Nothing beyond the preconditions."""

    def __init__(self, model: Model) -> None:
        self._variables = model.vocabulary.variables
        self._all: dict[Fact, None] = {}
        self._polled: dict[Fact, None] = {}

    def advance(self, effects: Collection[Fact]) -> None:
        pass

    def release(self, fact: Fact) -> None:
        self._all.pop(fact, None)
        self._polled.pop(fact, None)

    def facts(self, state: State, polled_only: bool) -> Iterable[Fact]:
        return self._polled if polled_only else self._all

    def covers(self, fact: Fact) -> bool:
        return fact in self._all

    def violated(self, surprises: Collection[Fact]) -> Iterable[Fact]:
        return [fact for fact in surprises if fact in self._all]


class Informed(NoExpectations):
    """The effects of all the goal's actions so far."""

    def advance(self, effects: Collection[Fact]) -> None:
        for fact in effects:
            self._all[fact] = None
            if self._variables[fact[0]].sense:
                self._polled[fact] = None


class Immediate(Informed):
    """The effects of the last action."""

    def advance(self, effects: Collection[Fact]) -> None:
        self._all, self._polled = {}, {}
        super().advance(effects)


class InformedK:
    """Informed after every `k`th action, immediate in between."""

    def __init__(self, model: Model, k: int) -> None:
        self._informed, self._immediate = Informed(model), Immediate(model)
        self._k = k
        self._actions = 0
        self._postponed: dict[Fact, None] = {}

    @property
    def _current(self) -> Informed:
        return self._immediate if self._actions % self._k else self._informed

    def advance(self, effects: Collection[Fact]) -> None:
        self._actions += 1
        self._informed.advance(effects)
        self._immediate.advance(effects)
        for fact in effects:
            self._postponed.pop(fact, None)

    def release(self, fact: Fact) -> None:
        self._informed.release(fact)
        self._immediate.release(fact)
        self._postponed.pop(fact, None)

    def facts(self, state: State, polled_only: bool) -> Iterable[Fact]:
        return self._current.facts(state, polled_only)

    def covers(self, fact: Fact) -> bool:
        return self._current.covers(fact)

    def violated(self, surprises: Collection[Fact]) -> Iterable[Fact]:
        self._postponed |= dict.fromkeys(self._informed.violated(surprises))
        return self._current.violated(self._postponed)


class WholeState:
    """Every fact, as projected through the actions so far."""

    def __init__(self, model: Model) -> None:
        self._vocabulary = model.vocabulary
        self._effects = Informed(model)

    def advance(self, effects: Collection[Fact]) -> None:
        self._effects.advance(effects)

    def release(self, fact: Fact) -> None:
        self._effects.release(fact)

    def facts(self, state: State, polled_only: bool) -> Iterable[Fact]:
        yield from self._effects.facts(state, polled_only)
        for variable in self._vocabulary.variables.values():
            if variable.sense:
                yield from self._vocabulary.facts_of(variable.name, state)

    def covers(self, fact: Fact) -> bool:
        return True

    def violated(self, surprises: Collection[Fact]) -> Iterable[Fact]:
        return surprises
