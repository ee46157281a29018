"""A second opinion for the monitor, on how likely the outcomes of actions are."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple, Protocol

from gda.cycle.events import OutcomeImprobable, OutcomeOrdinary
from gda.knowledge.values import Fact


class Judged(NamedTuple):
    goal: str
    fact: Fact | None
    event: OutcomeImprobable | OutcomeOrdinary


class Foresight(Protocol):
    @property
    def has_news(self) -> bool:
        """Whether a report may matter to it, though it changes no belief."""

    def judge(self, surprises: Collection[Fact]) -> Iterable[Judged]:
        """The outcomes that have come to light since the last call, where it has an opinion."""
