"""Rewards, and what learners chose by them."""

from __future__ import annotations

from gda.cycle.events.event import Event, Line
from gda.cycle.events.inputs import Input
from gda.knowledge.values import Json, show


class RewardReceived(Input):
    """A `reward` message said how well things have just gone."""

    amount: float

    def tell(self) -> Line | None:
        return Line("reward", show(self.amount))


class RewardEarned(Event):
    """The `reward` expression rose by this much."""

    amount: float

    def tell(self) -> Line | None:
        return Line("reward", show(self.amount), routine=True)


class OptionChosen(Event):
    """A learner chose an `explanation`, a `goal` or an `action`, `by` what it has `learned`, by
    `default` or by `exploring`. It would have chosen so with this `chance`."""

    what: str
    subject: str
    """The explanation that is answered, or the goal that is pursued."""
    context: str
    """The rival explanations, or what the goal wants."""
    features: dict[str, Json]
    options: list[str]
    chosen: str
    by: str
    chance: float
    policy: str | None = None

    def tell(self) -> Line | None:
        label = "explore" if self.by == "exploring" else self.by
        routine = self.by == "default" or (self.what == "action" and self.by == "learned")
        return Line(label, f"{self.subject or self.context}: {self.chosen}", routine)


class PolicyGoalLearned(Event):
    """A policy has another most probable goal, which `count` of its `pursuits` have led to."""

    policy: str
    goal: list[str]
    count: int
    pursuits: int

    def tell(self) -> Line | None:
        return Line("learned", f"{self.policy} leads to {', '.join(self.goal)}")
