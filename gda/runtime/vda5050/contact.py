"""The vehicle's latest state, and how far it can be trusted."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable

from gda.runtime.vda5050.channel import Channel
from gda.runtime.vda5050.report import Report

HEARTBEAT = 30.0
"""The standard has a vehicle send its state at least this often."""
_FRESH = 1.0
_ASK_APART = 0.25
_CROWDED = 50


class Contact:
    """Nothing is acknowledged, and any message may be lost. But a state that lists one of our
    `stateRequest`s was made after that request, and so after whatever we had sent before it."""

    def __init__(self, channel: Channel, patience: float, now: Callable[[], float]) -> None:
        self._channel, self._patience, self._now = channel, patience, now
        self.report: Report | None = None
        self.heard_at = -math.inf
        self.as_of = -math.inf
        """The latest report was made after this time."""
        self.present = False
        """A state has come since the vehicle, or the broker, was last away."""
        self.restarts = 0
        """How often the vehicle has shown a sign of restarting."""
        self.gaps = 0
        """How often a state has, or may have, gone missing."""
        self._asked: deque[tuple[str, float]] = deque(maxlen=16)
        self._asked_since: deque[str] = deque(maxlen=16)
        self._asked_at = -math.inf
        self._lists_requests = False

    @property
    def fresh(self) -> bool:
        return self.present and self._now() - self.heard_at <= _FRESH

    @property
    def suffices(self) -> bool:
        """For a `sense`. A vehicle may list every request until its next order, which can be days
        away; so once that list is long, its own regular states have to do."""
        is_crowded = self.report is not None and len(self.report.action_states) >= _CROWDED
        age = HEARTBEAT + self._patience if is_crowded else _FRESH
        return self.present and self._now() - self.heard_at <= age

    def ask(self) -> None:
        if (now := self._now()) - self._asked_at >= min(_ASK_APART, self._patience / 2):
            self._asked_at = now
            self._asked.append((id_ := self._channel.request("stateRequest"), now))
            self._asked_since.append(id_)

    def reconnect(self) -> None:
        """A request in the wrong version is refused, so a retained `connection` gets a moment to
        give the right one. One that came while the link was still opening had no request follow."""
        self._asked_at = -math.inf if self._channel.version else self._now()

    def lose(self, restarting: bool) -> None:
        self.present, self._asked_at = False, -math.inf
        self.restarts += restarting
        self.gaps += 1

    def is_late(self, report: Report) -> bool:
        last = self.report
        if not last or self._now() - self.heard_at > 2 * HEARTBEAT:
            return False
        # Whatever its header says, it is newer if it lists what was asked after the last one came.
        if any(report.action(id_) for id_ in self._asked_since):
            return False
        advance, elapsed = report.header_id - last.header_id, _elapsed(last, report)
        # The very next one counts though the vehicle's clock was set back.
        is_old = elapsed < 0 if advance > 1 else advance < 1 and elapsed <= 0
        # Back from a restart with its clock set back, it has no other way to be heard.
        return is_old and (self.present or self._lists_requests)

    def take(self, report: Report) -> bool:
        """Returns whether the vehicle has started counting again."""
        last, now = self.report, self._now()
        restarted = last is not None and report.header_id < last.header_id
        self.restarts += restarted
        self.gaps += last is None or report.header_id != last.header_id + 1
        self.report, self.heard_at, self.present = report, now, True
        self._asked_since.clear()
        if answered := self._answered(report):
            self.as_of, self._lists_requests = max(self.as_of, answered[-1]), True
            while self._asked and self._asked[0][1] <= answered[-1]:
                self._asked.popleft()
        elif not self._lists_requests:
            # With no better sign, a state is taken to be no longer on its way than an order.
            self.as_of = now - self._patience
        return restarted

    def _answered(self, report: Report) -> list[float]:
        """When the requests were made that it is the first to list."""
        if not self._asked:
            return []
        listed = {action.action_id for action in report.action_states}
        return [time for id_, time in self._asked if id_ in listed]


def _elapsed(first: Report, second: Report) -> float:
    a, b = first.timestamp, second.timestamp
    return (b - a).total_seconds() if a and b and (a.tzinfo is None) == (b.tzinfo is None) else 0.0
