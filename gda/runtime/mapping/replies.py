"""Replies that carry no id: when one could pass for that of another action."""

from __future__ import annotations

import math
from collections import deque
from itertools import takewhile

from gda.knowledge.values import Json
from gda.runtime.mapping.job import Job

_MOST_RECENT = 256


class Replies:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, str, Json]] = deque(maxlen=_MOST_RECENT)
        """The latest comes first."""
        self._owed: list[Job] = []
        """Actions that were given up but could not be stopped, so their replies are to come."""

    def note(self, now: float, topic: str, data: Json) -> None:
        self._recent.appendleft((now, topic, data))
        if self._owed:
            self._owed = [job for job in self._owed if not job.would_hear(topic, data)]

    def expect(self, job: Job, now: float) -> None:
        self._owed = [other for other in [*self._owed, job] if other.runs_until > now]

    def owed_until(self, job: Job) -> float:
        """How long the reply to an earlier action may still come, and pass for this one's."""
        alike = [other.runs_until for other in self._owed if other.awaits == job.awaits]
        return max(alike, default=-math.inf)

    def echoes_until(self, job: Job, now: float) -> float:
        """The same, of a second copy of a reply that has come."""
        recent = takewhile(lambda said: said[0] + job.delay > now, self._recent)
        return next((time + job.delay for time, *said in recent if job.would_hear(*said)), now)
