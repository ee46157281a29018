"""The rows that an earlier run left, by kind, with their times on the present run's clock."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cached_property

from gda.cycle.memory.parts import Rows, stored_facts
from gda.knowledge.values import Fact, Json, Value

OVER = "achieved", "failed", "dropped"


class Stored:
    def __init__(self, rows: Rows, now: float) -> None:
        self._rows = rows
        self.all: defaultdict[str, dict[str, Json]] = defaultdict(dict)
        for key, row in rows.items():
            kind, _, which = key.partition(" ")
            self.all[kind][which] = row
        saved, offset = rows["time"]
        # A machine with no battery for its clock may wake in the past. Then no time has passed.
        self.away: float = max(now - saved - offset, 0.0)
        self.shift: float = now - self.away - saved

    def __getitem__(self, key: str) -> Json:
        return self._rows.get(key)

    def time(self, stored: float | None) -> float:
        return math.inf if stored is None else stored + self.shift

    @property
    def facts(self) -> dict[Fact, Value]:
        return stored_facts(self.all["fact"].values())

    @cached_property
    def goals(self) -> dict[int, Rows]:
        """By their serials, oldest first."""
        return dict(sorted((int(serial), row) for serial, row in self.all["goal"].items()))
