"""Choices as they were made, in order, each with the reward that came before the next."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from gda.cycle.events import OptionChosen
from gda.knowledge.values import Json

MOST_CASES = 6000
Features: TypeAlias = dict[str, bool | str | float]
"""What is unknown is left out."""
Deed: TypeAlias = tuple[str, str, Features, list[str], str]
"""A policy, and the context, features, options and choice of one of its cases."""


@dataclass(slots=True)
class Case:
    context: str
    """The rival explanations, or the goal pursued."""
    features: Features
    options: list[str]
    chosen: str
    chance: float
    """With which it was chosen."""
    explanation: str = ""
    """The one that was answered."""
    reward: float = 0.0
    actions: int = 0
    then: Literal["next", "end", "unknown"] = "unknown"
    pursuit: list[Deed] = field(default_factory=list)
    """The first steps that a policy took for the goal chosen."""


class Casebook:
    """The oldest cases make room for the newest."""

    def __init__(self, discount: float) -> None:
        self.cases: list[Case] = []
        self.counts = Counter[str]()
        self.total = 0
        """Of all that it has ever had."""
        self._discount = discount
        self.latest: Case | None = None
        """The one that rewards go to."""

    def add(self, case: Case, is_later: bool = True) -> None:
        if self.latest:
            # Where rewards come without any action, time passes all the same.
            self.latest.then, self.latest.actions = "next", max(self.latest.actions, is_later)
        self.latest = case
        self.cases.append(case)
        self.counts[case.context] += 1
        self.total += 1
        if len(self.cases) > MOST_CASES:
            self.counts -= Counter([self.cases.pop(0).context])

    def earn(self, reward: float) -> None:
        if self.latest:
            self.latest.reward += reward * self._discount**self.latest.actions

    def tick(self) -> None:
        if self.latest:
            self.latest.actions += 1

    def close(self, is_over: bool) -> None:
        """Nothing follows the latest case; or else what does is not going to be known."""
        if self.latest and is_over:
            self.latest.then = "end"
        self.latest = None

    def table(self) -> list[Json]:
        return [[getattr(case, part) for part in Case.__slots__] for case in self.cases]

    def recall(self, rows: list[Json]) -> None:
        for context, features, options, chosen, chance, name, *rest in rows:
            if chosen not in options or not 0 < chance <= 1:
                raise ValueError(f"'{chosen}' cannot have been chosen")
            case = Case(context, dict(features), list(options), chosen, chance, name)
            case.reward, case.actions, case.then = float(rest[0]), int(rest[1]), rest[2]
            case.pursuit = [(a, b, dict(c), list(d), e) for a, b, c, d, e in rest[3]]
            self.add(case)
            self.latest = None


def case_of(choice: OptionChosen) -> Case:
    features = {n: float(v) if type(v) is int else v for n, v in choice.features.items()}
    answered = choice.subject if choice.what == "goal" else ""
    return Case(choice.context, features, choice.options, choice.chosen, choice.chance, answered)
