"""What saving and restoring both work on."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias, runtime_checkable

from gda.cycle.aborts import Aborts
from gda.cycle.core import Core
from gda.cycle.formulate import Formulator
from gda.cycle.goals import Origin
from gda.cycle.modes import Modes
from gda.cycle.orders import Orders
from gda.cycle.timetable import Timetable
from gda.cycle.wishes import Wishes
from gda.knowledge.model import Model, Objective
from gda.knowledge.values import Fact, Json, Value, stored_value

Rows: TypeAlias = dict[str, Json]
"""A key is a kind, then perhaps a space and which one. Among changes, `None` removes a row."""


@runtime_checkable
class Remembering(Protocol):
    """Has a state of its own, which is stored along with the beliefs."""

    def recall(self, rows: Iterable[Json]) -> None:
        """Take back what `changes` gave. From now on, keep track of what changes."""

    def changes(self) -> Rows:
        """Since the last call."""


@dataclass(frozen=True)
class Parts:
    core: Core
    orders: Orders
    modes: Modes
    aborts: Aborts
    timetable: Timetable
    formulator: Formulator
    wishes: Wishes
    remembering: dict[str, Remembering] = field(default_factory=dict)
    """By the kind of their rows, which is one word. Add to it before the run starts."""

    def __post_init__(self) -> None:
        if isinstance(self.formulator, Remembering):
            self.remembering["formulator"] = self.formulator


def origins(model: Model) -> dict[Objective, Origin]:
    """The objectives that the model holds."""
    found: dict[Objective, Origin] = {goal: ("goal", name) for name, goal in model.goals.items()}
    found |= {rule.goal: ("rule", name) for name, rule in model.rules.items() if rule.goal}
    return found | {kept.restore: ("always", kept.name) for kept in model.always}


def instant(time: float | None) -> float | None:
    """JSON has no infinity."""
    return None if time == math.inf else time


def stored_facts(pairs: Iterable[Json]) -> dict[Fact, Value]:
    return {tuple(fact): stored_value(value) for fact, value in pairs}
