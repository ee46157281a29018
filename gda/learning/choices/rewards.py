"""Puts each rise of the `reward` expression into the trace."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gda.cycle.core import Core
from gda.cycle.events import Entry, RewardEarned
from gda.knowledge.formulas import Amount
from gda.knowledge.state import State
from gda.knowledge.values import middle

_WILD = 1e15
"""A greater leap is a sensor's way to say that it has failed, and would overflow a fit."""


class Gauge:
    """What the robot first reports is no rise. While it is unknown, the last value stands."""

    def __init__(self, reward: Amount, core: Core) -> None:
        self._reward, self._core = reward, core
        self._last: float | None = None

    def __call__(self, entries: Sequence[Entry], beliefs: State) -> None:
        now, last, out = middle(self._reward.value(beliefs, ())), self._last, self._core.out
        if now == last or not (math.isfinite(now) and self._core.sensing.surveyed):
            return
        self._last = now
        if last is not None and abs(now - last) <= _WILD:
            out.emit(RewardEarned(round(now - last, 9)), out.input)
