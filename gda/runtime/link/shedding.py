"""The account of what a flood cost, told at ever longer intervals so that it floods no trace."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from gda.cycle.events.operating import MessagesShed

TOLD_AT_ONCE, TOLD_A_SECOND = 100, 10
"""How many ignored messages are traced one by one."""
_EVERY = 1.0
_SLOWEST = 8
_KINDS = ("coalesced", "ignored", "refused", "lost")


class Shedding:
    def __init__(self, tell: Callable[[MessagesShed], None]) -> None:
        self._tell = tell
        self.totals = dict.fromkeys(_KINDS, 0)
        self._untold = dict.fromkeys(_KINDS, 0)
        self._timer: asyncio.TimerHandle | None = None
        self._fresh = False
        self._ticks = 0
        self._allowance, self._allowed_at = float(TOLD_AT_ONCE), time.monotonic()

    @property
    def flooded(self) -> bool:
        return self._timer is not None

    def may_tell(self) -> bool:
        """Whether one more ignored message may have an event of its own. If not, it is counted."""
        now = time.monotonic()
        earned = (now - self._allowed_at) * TOLD_A_SECOND
        self._allowance, self._allowed_at = min(self._allowance + earned, TOLD_AT_ONCE), now
        if self._allowance < 1:
            self.count("ignored")
            return False
        self._allowance -= 1
        return True

    def count(self, kind: str, number: int = 1) -> None:
        if number:
            self.totals[kind] += number
            self._untold[kind] += number
            self._fresh = True
            if self._timer is None:
                self._ticks = 0
                self._timer = asyncio.get_running_loop().call_later(0, self._tick)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def flush(self, over: bool = False) -> None:
        if over or any(self._untold.values()):
            untold, self._untold = self._untold, dict.fromkeys(_KINDS, 0)
            self._tell(MessagesShed(**untold, over=over))

    def _tick(self) -> None:
        over, self._fresh = not self._fresh, False
        self._timer = None if over else asyncio.get_running_loop().call_later(_EVERY, self._tick)
        # What was lost is asked for again only once this is told.
        if over or self._untold["lost"] or self._ticks in (1, 2, 4) or not self._ticks % _SLOWEST:
            self.flush(over)
        self._ticks += 1
