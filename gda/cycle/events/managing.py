"""How goals came, changed and ended, and what held them all up."""

from __future__ import annotations

from gda.cycle.events.event import Event, Line
from gda.knowledge.values import Json, show


class InvariantBroken(Event):
    """An `always` condition does not hold."""

    invariant: str
    reason: str

    def tell(self) -> Line | None:
        return Line("broken", self.reason)


class Aborted(Event):
    """A rule cancelled what was running, and sent its own actions."""

    rule: str
    reason: str

    def tell(self) -> Line | None:
        return Line("abort", f"{self.rule}: {self.reason}")


class ModeChanged(Event):
    """`mode` is `running`, `paused` by an operator, `held` by `hold_when`, or `halted`."""

    mode: str
    reason: str | None = None

    def tell(self) -> Line | None:
        return Line(self.mode, self.reason or "")


class ResumeRefused(Event):
    """What halted the agent still holds."""

    reason: str

    def tell(self) -> Line | None:
        return Line("refused", f"to resume: {self.reason}")


class RunResumed(Event):
    """An unfinished run goes on, `away` seconds later. If the knowledge has `changed`, only
    promises do: operators' goals, clean-ups, a halt and schedules."""

    away: float
    running: list[str]
    """The actions that were in flight."""
    changed: bool

    def tell(self) -> Line | None:
        what = "with changed knowledge" if self.changed else "where it was"
        return Line("resumed", f"{what}, after {self.away:.0f}s (--fresh starts over)")


class GoalRestored(Event):
    """A goal of the run before, with the `status` that it starts in."""

    goal: str
    wants: str
    priority: float
    source: str
    status: str

    def tell(self) -> Line | None:
        return Line("goal", f"{self.goal}: {self.wants} (priority {show(self.priority)}, restored)")


class GoalRaised(Event):
    """From the `file`, a `schedule`, `operator`, `rule`, `motivator`, `invariant` or `clean-up`."""

    goal: str
    wants: str
    priority: float
    source: str
    when: str | None = None
    facts: dict[str, Json] | None = None
    """The condition of its rule or motivator, and the first facts that this rests on."""

    def tell(self) -> Line | None:
        return Line("goal", f"{self.goal}: {self.wants} (priority {show(self.priority)})")


class GoalMerged(Event):
    """A rule asked for what a live goal already does; that goal has the higher priority now."""

    goal: str
    rule: str
    priority: float


class GoalRefused(Event):
    """An operator's request was wrong."""

    goal: str
    reason: str

    def tell(self) -> Line | None:
        return Line("refused", f"{self.goal}: {self.reason}")


class GoalChosen(Event):
    """Another goal comes first, `by` its `score`, `deadline`, `priority`, or as an `invariant`."""

    goal: str
    by: str
    reason: str
    alternatives: list[dict[str, Json]]
    """The goal, then its best rivals: each with its `priority`, its `score`, and the `weight`,
    `urgency` and `fitness` of its `motives`; or its `deadline` and the `seconds` it needs."""

    def tell(self) -> Line | None:
        routine = self.by == "priority" or len(self.alternatives) < 2
        return Line("chosen", f"{self.goal}: {self.reason}", routine)


class GoalKept(Event):
    """Hysteresis lets a goal go on, though `rival` scores higher. It is told once a rival."""

    goal: str
    rival: str
    reason: str
    alternatives: list[dict[str, Json]]

    def tell(self) -> Line | None:
        return Line("kept", f"{self.goal}: {self.reason}", routine=True)


class ConflictDetected(Event):
    """These `goals` keep undoing each other over these `facts`, so `loser` rests for `seconds`."""

    goals: list[str]
    facts: list[str]
    loser: str
    seconds: float

    def tell(self) -> Line | None:
        return Line("conflict", f"{' and '.join(self.goals)}, over {', '.join(self.facts)}")


class GoalChanged(Event):
    goal: str
    reason: str | None = None

    def tell(self) -> Line | None:
        text = f"{self.goal}: {self.reason}" if self.reason else self.goal
        return Line(self.kind.removeprefix("goal-"), text)


class GoalActivated(GoalChanged):
    """The goal was waiting, and has the robot now."""

    def tell(self) -> Line | None:
        return None


class GoalSuspended(GoalChanged):
    """Another goal took over."""


class GoalResumed(GoalChanged):
    """The goal has the robot again."""


class GoalBlocked(GoalChanged):
    """The goal cannot go on until something changes."""


class GoalWoken(GoalChanged):
    """A blocked goal can go on."""


class GoalMaintained(GoalChanged):
    """A maintain goal's conditions hold, and are watched."""


class GoalBroken(GoalChanged):
    """A maintain goal's conditions have stopped holding."""


class GoalAchieved(GoalChanged):
    """The goal is done."""


class GoalFailed(GoalChanged):
    """The goal ran out of retries, patience or time."""


class GoalDropped(GoalChanged):
    """An operator withdrew the goal, a motivator wants it no more, or an object of it has left."""


class GoalSkipped(GoalChanged):
    """A scheduled goal could not start in time."""
