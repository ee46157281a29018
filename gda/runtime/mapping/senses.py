"""Answers `sense` with what is fresh. It asks where it can, and waits a little for the rest."""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import partial

from gda.knowledge.values import Fact, Json
from gda.runtime.mapping.cells import NEVER, Cell
from gda.runtime.mapping.ledger import Ledger


@dataclass
class _Sense:
    cells: list[Cell]
    serial: int
    awaited: list[Cell]


class Senses:
    def __init__(self, ledger: Ledger, presumed: Set[Fact], answer: Callable[..., None]) -> None:
        self._ledger, self._presumed, self._answer = ledger, presumed, answer
        self.open: dict[str, _Sense] = {}
        self.connected_at = NEVER

    def begin(self, id_: str, keys: list[str]) -> None:
        if id_ in self.open:
            return
        ledger, now = self._ledger, self._ledger.port.now()
        census = ledger.census
        census.catch_up()
        named = filter(None, [census.cell(tuple(key.split())) for key in keys])
        cells = list(named if keys else census.all_cells())
        limits = {cell: limit for cell in cells if (limit := self._limit(cell, now)) > now}
        self.open[id_] = _Sense(cells, ledger.serial, list(limits))
        ledger.alarms.set(id_, max(limits.values(), default=now), partial(self._give_up, id_))
        ledger.ask(cells)
        self.look()

    def look(self) -> None:
        for id_, sense in list(self.open.items()):
            awaited = sense.awaited
            while awaited and (awaited[-1].unit.is_offline or self._is_sure(awaited[-1], sense)):
                awaited.pop()
            if not (awaited or self._ledger.held):
                self._finish(id_)

    def _limit(self, cell: Cell, now: float) -> float:
        """How long it is worth waiting for."""
        delay, doubt = cell.unit.family.delay, cell.doubt
        if cell.is_slow or (doubt and doubt.until > now):
            return NEVER
        if cell.get:
            return now + delay
        return max(self.connected_at, doubt.until if doubt else NEVER) + delay

    def _is_sure(self, cell: Cell, sense: _Sense) -> bool:
        if cell is cell.unit.presence:
            return cell.value is not None
        is_current = not cell.get or cell.serial > sense.serial
        return is_current and not cell.doubt and cell.is_fresh(self._ledger.port.now())

    def _give_up(self, id_: str) -> None:
        sense = self.open[id_]
        for cell in [cell for cell in sense.awaited if not self._is_sure(cell, sense)]:
            unit, cell.is_slow = cell.unit, True
            was_asked = cell.asked >= self.connected_at and self._ledger.is_connected
            if was_asked and unit.gates and not (unit.is_alive or unit.is_offline):
                self._ledger.miss(unit)
        sense.awaited.clear()
        self.look()

    def _finish(self, id_: str) -> None:
        """What is left out stays believed, but unconfirmed."""
        ledger, sense, facts = self._ledger, self.open.pop(id_), dict[str, Json]()
        for cell in sense.cells:
            if cell.unit.is_offline and cell is not cell.unit.presence:
                facts[cell.key], cell.is_new = None, False
            elif self._is_sure(cell, sense):
                facts[cell.key] = ledger.repeat(cell)
            else:
                if cell.is_new and not self._has_grounds(cell):
                    facts[cell.key] = None  # Unknown is not false.
                cell.is_new, cell.is_owed = False, True
        ledger.alarms.clear(id_)
        ledger.flush()
        self._answer(id_, facts=facts)

    def _has_grounds(self, cell: Cell) -> bool:
        """Whether the agent's belief rests on the file, or on an action's effect."""
        model, fact = self._ledger.port.model, cell.fact
        is_given = fact in model.initial.values or fact in self._presumed
        return bool(is_given or cell.doubt or model.vocabulary.variables[fact[0]].hidden)
