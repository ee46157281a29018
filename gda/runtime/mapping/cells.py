"""What has been heard of each fact and of each unit, and when."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from gda.knowledge.values import Fact, Value
from gda.runtime.mapping.wiring import Family

NEVER = -math.inf


class Doubt(NamedTuple):
    """An action may be changing the fact. Until then, only its effect is final."""

    until: float
    effect: Value


@dataclass(eq=False, slots=True)
class Gate:
    """An availability topic, which several units may share."""

    online: bool | None = None
    since: float = NEVER
    is_live: bool = False
    """It said so on this connection, and not in a retained message."""
    units: list[Unit] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Unit:
    """One physical device."""

    family: Family
    title: str
    gates: list[Gate]
    cells: list[Cell] = field(default_factory=list)
    presence: Cell | None = None
    """The fact that says whether it is online."""
    is_alive: bool = False
    """It has given a sign of life since the connection was made, and since it was last offline."""
    is_mute: bool = False
    """It has given none though it was asked, whatever its retained availability says."""
    is_offline: bool = False
    stamp: float | str | None = None
    """The latest value at its family's `sequence`."""

    @property
    def absence(self) -> str:
        return f"{self.title} {'does not answer' if self.is_mute else 'is offline'}"


@dataclass(eq=False, slots=True)
class Cell:
    """One fact."""

    fact: Fact
    key: str
    unit: Unit
    max_age: float
    get: tuple[str, bytes] | None = None
    is_own: bool = False
    """It is worked out here, so it is never out of date."""
    value: Value = None
    heard: float = NEVER
    """When the device last gave it on this connection. A retained value was given `NEVER`."""
    serial: int = 0
    """The number of that message, which orders what happens at one instant."""
    stamp: float | str | None = None
    is_new: bool = True
    """The agent has been told nothing of it."""
    is_owed: bool = True
    """The agent needs the next reading, even if that is no change."""
    doubt: Doubt | None = None
    asked: float = NEVER
    is_slow: bool = False
    """It did not come when last waited for, so nothing waits for it until it has."""

    def is_fresh(self, now: float) -> bool:
        return self.is_own or (now - self.heard < self.max_age and not self.unit.is_offline)
