"""`sequence`: the counter or time by which a late message is known."""

from __future__ import annotations

from gda.knowledge.values import Json
from gda.knowledge.words import as_number
from gda.runtime.mapping.cells import Cell, Unit
from gda.runtime.mapping.payloads import find
from gda.runtime.mapping.wiring import Family

_RESTART = 30
"""After so many times its `delay` with no news, a lower stamp is a restart and not late."""


def stamp_of(family: Family, data: Json) -> float | str | None:
    raw = find(data, family.sequence) if family.sequence else None
    if type(raw) is str:
        return raw if (number := as_number(raw)) is None else number
    return raw if type(raw) in (int, float) else None


def precedes(a: Json, b: Json) -> bool:
    return a is not None and b is not None and (type(a) is str) == (type(b) is str) and a < b


def is_news(stamp: float | str | None, latest: float | str | None) -> bool:
    """A counter has to have risen. A clock that counts whole seconds need not have ticked."""
    if stamp is None or stamp != latest:
        return not precedes(stamp, latest)
    return "." not in stamp if isinstance(stamp, str) else 1e9 < stamp < 1e10 and stamp % 1 == 0


def advance(unit: Unit, data: Json) -> None:
    stamp = stamp_of(unit.family, data)
    if stamp is not None and not precedes(stamp, unit.stamp):
        unit.stamp = stamp


def is_late(cell: Cell, data: Json, now: float) -> bool:
    """If it is not, its stamp is the one to beat from now on."""
    unit = cell.unit
    stamp = stamp_of(unit.family, data)
    if precedes(stamp, cell.stamp):
        if now - cell.heard < _RESTART * unit.family.delay:
            return True
        unit.stamp = None
    if stamp is not None:
        cell.stamp = stamp
        advance(unit, data)
    return False
