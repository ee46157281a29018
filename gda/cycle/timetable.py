"""Raises scheduled goals, each occurrence as a goal of its own."""

from __future__ import annotations

import math

from gda.cycle.core import Core
from gda.cycle.goals import Goal, Proposal
from gda.knowledge.schedule import Schedule

_JUST = 1e-3


class Timetable:
    """It follows the machine's clock, which may be set while the cycle's time runs on evenly."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._schedules = {n: g.schedule for n, g in core.model.goals.items() if g.schedule}
        self._next: dict[str, float] = {}
        self._latest: dict[str, Goal] = {}
        self._start = self.offset = 0.0

    def start(self) -> None:
        core = self._core
        self._start = core.out.now
        for name, schedule in self._schedules.items():
            earliest = self._start - (schedule.within or 0) - _JUST
            self._next[name] = schedule.after(earliest, self._start)
            if self._next[name] == math.inf:
                core.agenda.skip(name, "its time had passed before the start", core.out.input)
        self.check()

    def due(self) -> float:
        due = math.inf
        for name, instant in self._next.items():
            due = min(due, instant - self._offset(self._schedules[name]))
        return due

    def check(self) -> None:
        out = self._core.out
        for name, schedule in self._schedules.items():
            offset = self._offset(schedule)
            while (instant := self._next[name]) - offset <= out.now:
                following = schedule.after(instant, self._start)
                window = schedule.within or following - instant
                title = f"{name} {schedule.label(instant)}"
                if instant + window - offset > out.now:
                    self._raise(name, title, instant + window - offset)
                    self._next[name] = following
                else:
                    # However many were missed, one event says so.
                    self._core.agenda.skip(title, "the clock had passed its time", out.input)
                    since = max(instant, out.now + offset - window)
                    self._next[name] = schedule.after(since, self._start)

    def _offset(self, schedule: Schedule) -> float:
        """Setting the clock moves times of day, and leaves mere intervals alone."""
        return 0.0 if all(isinstance(moment, float) for moment in schedule.at) else self.offset

    def _raise(self, name: str, title: str, start_by: float) -> None:
        agenda, cause = self._core.agenda, self._core.out.input
        latest = self._latest.get(name)
        if latest and latest.status == "blocked":
            agenda.move(latest, "failed", cause, f"its next occurrence came: {latest.reason}")
        objective = self._core.model.goals[name]
        self._latest[name] = agenda.add(Proposal(title, objective, (), "schedule", cause, start_by))
