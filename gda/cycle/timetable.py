"""Raises the file's goals: at the start, or each occurrence at its time as a goal of its own."""

from __future__ import annotations

import math
from dataclasses import dataclass

from gda.cycle.core import Core
from gda.cycle.goals import Proposal, Source
from gda.knowledge.schedule import Schedule
from gda.knowledge.values import Json

_JUST = 1e-3


@dataclass
class _Series:
    start: float
    next: float
    lead: float = 0.0
    """How far the clock of the run that began it was ahead of this run's."""


class Timetable:
    """It follows the machine's clock, which may be set while the cycle's time runs on evenly."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._schedules = {n: g.schedule for n, g in core.model.goals.items() if g.schedule}
        self._spelt = {name: repr(schedule) for name, schedule in self._schedules.items()}
        self._series: dict[str, _Series] = {}
        self.deferred: list[tuple[str, str, Source, float]] = []
        """Goals for each object wait for the robot's first answer, which may bring objects."""
        self.offset = 0.0

    def start(self, stored: Json = None, shift: float = 0.0, goes_on: bool = False) -> None:
        """`stored` is an earlier run's, whose times are `shift` behind."""
        core, now = self._core, self._core.out.now
        kept, deferred = stored if stored else (dict[str, Json](), [])
        for name, label, source, start_by in deferred if goes_on else ():
            self.deferred.append((name, label, source, (start_by or math.inf) + shift))
        for name in [] if goes_on else [n for n in core.model.goals if n not in self._schedules]:
            self._raise(name, "", "file", math.inf)
        for name, schedule in self._schedules.items():
            if name in kept and (goes_on or kept[name][0] == self._spelt[name]):
                _, start, following, lead = kept[name]
                self._series[name] = _Series(start, following or math.inf, lead - shift)
                continue
            first = schedule.after(now - (schedule.within or 0) - _JUST, now)
            self._series[name] = _Series(now, first)
            if first == math.inf:
                core.agenda.skip(name, "its time had passed before the start", core.out.input)
        self.check()

    @property
    def has_more(self) -> bool:
        return bool(self.deferred) or self.due() < math.inf

    def stored(self) -> Json:
        series = {
            name: (self._spelt[name], s.start, s.next, s.lead) for name, s in self._series.items()
        }
        return (series, self.deferred.copy()) if series or self.deferred else ()

    def release(self) -> None:
        while self.deferred:
            self._raise(*self.deferred.pop(0))

    def due(self) -> float:
        due = math.inf
        for name, series in self._series.items():
            due = min(due, series.next - self._offset(name))
        return due

    def check(self) -> None:
        out = self._core.out
        for name, series in self._series.items():
            schedule, offset = self._schedules[name], self._offset(name)
            while (instant := series.next) - offset <= out.now:
                following = schedule.after(instant, series.start)
                window = schedule.within or following - instant
                label = f" {schedule.label(instant)}"
                if instant + window - offset > out.now:
                    self._raise(name, label, "schedule", instant + window - offset)
                    series.next = following
                else:
                    # However many were missed, one event says so.
                    self._core.agenda.skip(name + label, "the clock had passed its time", out.input)
                    series.next = _catch_up(schedule, series.start, instant, out.now + offset)

    def _offset(self, name: str) -> float:
        """Setting the clock moves times of day, and leaves mere intervals alone."""
        is_interval = all(isinstance(moment, float) for moment in self._schedules[name].at)
        return self._series[name].lead if is_interval else self.offset

    def _raise(self, name: str, label: str, source: Source, start_by: float) -> None:
        core, objective = self._core, self._core.model.goals[name]
        if objective.work.params and not core.sensing.surveyed:
            self.deferred = [
                *[d for d in self.deferred if d[0] != name],
                (name, label, source, start_by),
            ]
            return
        if not any(objective.instances(name, core.beliefs.state)):
            core.agenda.skip(name + label, "there is no object for it", core.out.input)
        for earlier in [goal for goal in core.agenda.blocked if goal.objective is objective]:
            reason = f"its next occurrence came: {earlier.reason}"
            core.agenda.force(earlier, "failed", core.out.input, reason)
        for title, args in objective.instances(name, core.beliefs.state):
            core.agenda.add(
                Proposal(title + label, objective, args, source, core.out.input, start_by)
            )


def _catch_up(schedule: Schedule, start: float, missed: float, now: float) -> float:
    """The first occurrence after the missed one that can still run."""
    if schedule.within:
        return schedule.after(max(missed, now - schedule.within), start)
    # Each can run until the next is due, so look back for the latest.
    back = 1.0
    while now - back > missed and schedule.after(now - back, start) > now:
        back *= 2
    first = schedule.after(max(missed, now - back), start)
    while first <= now and (following := schedule.after(first, start)) <= now:
        first = following
    return first
