"""A goal, and the one table of how its status may change."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from gda.cycle import events
from gda.expectations.kinds import Expectation
from gda.knowledge.model import Objective
from gda.knowledge.values import Args, Fact, Value
from gda.planners.plan import Plan, Step

Status: TypeAlias = Literal[
    "waiting", "active", "suspended", "blocked", "achieved", "failed", "dropped"
]

_LIVE: tuple[Status, ...] = ("waiting", "active", "suspended", "blocked")

LIFECYCLE: dict[tuple[Status, Status], type[events.GoalChanged]] = {
    ("waiting", "active"): events.GoalActivated,
    ("active", "suspended"): events.GoalSuspended,
    ("suspended", "active"): events.GoalResumed,
    ("blocked", "waiting"): events.GoalWoken,
    **{(status, "blocked"): events.GoalBlocked for status in _LIVE},
    **{(status, "achieved"): events.GoalAchieved for status in _LIVE},
    **{(status, "failed"): events.GoalFailed for status in _LIVE},
    **{(status, "dropped"): events.GoalDropped for status in _LIVE},
}


@dataclass(frozen=True)
class Proposal:
    """A goal that someone wants raised."""

    name: str
    objective: Objective
    args: Args
    source: str
    cause: int


@dataclass(eq=False)
class Goal:
    name: str
    objective: Objective
    args: Args
    identity: str
    priority: float
    expectation: Expectation
    raised: int
    """The `seq` of the input that led to it. Older reports do not confirm it."""
    cause: int
    """The `seq` that its next decision follows from."""
    deadline: float = math.inf
    status: Status = "waiting"
    reason: str | None = None
    proposals: dict[tuple[str, Args], Proposal] = field(default_factory=dict)
    """What rules asked for it, to be told how it ends."""
    request_ids: list[events.RequestId] = field(default_factory=list)

    plan: Plan | None = None
    done: int = 0
    sound_at: int | None = None
    """The epoch of the beliefs under which the rest of the plan is known to work."""
    asked: set[Fact] = field(default_factory=set)
    """What has been sensed for the coming step."""
    last_step: Step | None = None
    last_effects: dict[Fact, Value] = field(default_factory=dict)
    """The effects of the last step, until the next starts. If one is denied, the step failed."""
    uncertain: Mapping[Fact, Value] = field(default_factory=dict)
    """What a step would have changed that the robot has no record of."""
    changed: set[str] = field(default_factory=set)
    """The variables that its actions have set."""

    failures: dict[str, tuple[int, str]] = field(default_factory=dict)
    """For each step that keeps failing: how often, and why."""
    retry_at: float | None = None
    setbacks: int = 0
    """Discrepancies since it was last nearer to its end than ever."""
    nearest: float = math.inf

    woken: bool = False
    """Blocked, but worth planning for again."""
    rest_until: float = 0.0
    awaits: frozenset[Fact] = frozenset()
    """Blocked only for want of a report of these facts."""

    @property
    def live(self) -> bool:
        return self.status in _LIVE

    @property
    def step(self) -> Step | None:
        return self.plan.ready(self.done) if self.plan else None

    def accept_last_step(self) -> None:
        """The last step's success stands, so its earlier failures count no more."""
        if self.failures and self.last_step:
            self.failures.pop(self.last_step.text, None)
        self.last_step, self.last_effects = None, {}

    def deny_last_step(self, reason: str) -> None:
        assert self.last_step
        self.done -= 1
        self.fail_step(self.last_step.text, reason)
        self.last_step, self.last_effects = None, {}

    def fail_step(self, step: str, reason: str) -> None:
        self.failures[step] = self.failures.get(step, (0, ""))[0] + 1, reason
        self.retry_at = None
