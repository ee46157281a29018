"""Takes readings and availability in, and decides what the agent is told, and how surely."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial

from gda.knowledge.values import Json, Value, agrees
from gda.runtime.devices.device import Port
from gda.runtime.mapping.alarms import Alarms
from gda.runtime.mapping.cells import NEVER, Cell, Doubt, Gate, Unit
from gda.runtime.mapping.census import Census

_SETTLE = 0.2
"""Retained messages come in any order, so they are held until none has come for this long."""
_RAREST_CALL = 30
"""In units of a device's `delay`."""
_MOST_SPOKEN = 20_000


class Ledger:
    def __init__(self, census: Census, port: Port) -> None:
        self.census, self.port, self.alarms = census, port, Alarms()
        self.is_connected = False
        self.serial = 0
        self.held: dict[Cell, bool] = {}
        """Retained readings, each with whether it is trusted."""
        self.stirred: set[str] = set()
        """The variables that have been heard of since whoever waits for them last looked."""
        self._sure: dict[str, Json] = {}
        self._old: dict[str, Json] = {}
        self.spoken: dict[str, None] = {}
        """The latest topics published to. What comes back on one is the agent's own voice."""

    def hear(self, cell: Cell, value: Value, now: float) -> None:
        unit = cell.unit
        if not unit.is_alive or unit.is_offline:
            self._revive(cell, now)
        is_change = value != cell.value
        if is_change:
            cell.value = value
            self.census.changed[cell] = None
        cell.heard, cell.serial, cell.is_slow = now, self.serial, False
        self.stirred.add(cell.fact[0])
        if cell.doubt and (now >= cell.doubt.until or self.shows(cell, cell.doubt.effect)):
            cell.doubt, cell.is_owed = None, True
        if not unit.is_offline and (
            is_change or cell.is_owed or value != self.port.beliefs.get(cell.fact)
        ):
            self.tell(cell, sure=not cell.doubt)

    def hold(self, cell: Cell, value: Value, trusted: bool) -> None:
        if cell.heard == NEVER:
            self._put(cell, value)
            self.held[cell] = trusted
            settle = min(_SETTLE, cell.unit.family.delay)
            self.alarms.set("retained", self.port.now() + settle, self._release)

    def outdate(self, cell: Cell, now: float) -> None:
        """The device has said something else since, so the last value confirms nothing."""
        if cell.heard > NEVER and not (cell.doubt or cell.is_own):
            cell.doubt = Doubt(now, None)

    def introduce(self, cells: list[Cell]) -> None:
        """A new object's true/false facts start as false, which nothing has shown them to be."""
        new = [cell for cell in cells if cell.is_new and cell not in self.held]
        for cell in new:
            if self.port.beliefs.get(cell.fact) is False:
                self.tell(cell, sure=True)
            cell.is_new, cell.is_owed = False, True
        self.ask(new)
        self.flush()

    def lapse(self, cell: Cell) -> None:
        """An event has lasted its time."""
        if cell.value:
            self._put(cell, False)
            self.tell(cell, sure=True)

    def tell(self, cell: Cell, sure: bool) -> None:
        (self._sure if sure else self._old)[cell.key] = cell.value
        (self._old if sure else self._sure).pop(cell.key, None)
        # A fact that ages needs every reading.
        cell.is_new, cell.is_owed = False, not sure or cell.max_age < math.inf

    def flush(self) -> None:
        if self._old:
            facts, self._old = self._old, {}
            self.port.send("observe", {"facts": facts, "old": True})
        if self._sure:
            facts, self._sure = self._sure, {}
            self.port.send("observe", {"facts": facts})

    def repeat(self, cell: Cell) -> Json:
        """The value, for an answer. That restarts the agent's count of its age, but not ours."""
        if cell.max_age < math.inf and not cell.is_own:
            self.alarms.set((cell, "age"), cell.heard + cell.max_age, partial(self._age, cell))
        cell.is_new = False
        return cell.value

    def shows(self, cell: Cell, effect: Value) -> bool:
        margin = self.port.model.vocabulary.variables[cell.fact[0]].margin
        return effect is not None and agrees(effect, cell.value, margin)

    def suspect(self, cell: Cell, doubt: Doubt) -> None:
        cell.doubt, cell.is_owed, cell.is_slow = doubt, True, False
        if doubt.until > self.port.now():
            self.alarms.set((cell, "doubt"), doubt.until, partial(self._ask_after, cell))

    def ask(self, cells: Iterable[Cell]) -> None:
        """Publish their `get` messages, each once."""
        messages: dict[tuple[str, bytes], None] = {}
        for cell in cells if self.is_connected else ():
            if cell.get:
                messages[cell.get], cell.asked = None, self.port.now()
        for topic, payload in messages:
            self.publish(topic, payload, 0)

    def publish(self, topic: str, payload: bytes, qos: int) -> None:
        self.spoken[topic] = None
        if len(self.spoken) > _MOST_SPOKEN:
            del self.spoken[next(iter(self.spoken))]
        self.port.publish(topic, payload, qos)

    def announce(self, gate: Gate, online: bool, retained: bool, is_report: bool) -> None:
        """If it `is_report`, it comes with every reading, and is no sign of a restart."""
        if retained and gate.is_live:
            return
        is_back = online and not retained and not (gate.online and gate.is_live)
        gate.online, gate.is_live, gate.since = online, not retained, self.port.now()
        for unit in gate.units:
            if is_back:
                unit.is_mute = False
                unit.is_alive |= all(other.online and other.is_live for other in unit.gates)
            if not retained and (is_back or not (online and is_report)):
                self._restart_sequence(unit)
            self.review(unit)
            if is_back and not unit.is_offline:
                self.ask(unit.cells)

    def miss(self, unit: Unit) -> None:
        """It has not answered. That may be one lost message, so it is asked until it does."""
        unit.is_mute = True
        self.review(unit)
        self._call(unit, unit.family.delay)

    def review(self, unit: Unit) -> None:
        """Draw the consequences of a change in its availability."""
        was_offline, now = unit.is_offline, self.port.now()
        unit.is_offline = unit.is_mute or any(gate.online is False for gate in unit.gates)
        unit.is_alive &= not unit.is_offline
        for cell in unit.cells if unit.is_offline != was_offline else ():
            if unit.is_offline:
                cell.heard = NEVER
                self._put(cell, None)
                self.tell(cell, sure=True)
                cell.is_owed = True
            elif cell.is_own:
                self._put(cell, False)
                self.tell(cell, sure=True)
            elif cell.value is not None:
                # Some devices give their state first, and then say that they are back.
                cell.heard = cell.heard if now - cell.heard <= unit.family.delay else NEVER
                self.tell(cell, sure=cell.heard > NEVER and not cell.doubt)
        presence = unit.is_alive or (False if unit.is_offline else None)
        if unit.presence and unit.presence.value != presence:
            self._put(unit.presence, presence)
            unit.presence.serial = self.serial
            self.tell(unit.presence, sure=True)
        self.stirred.add("")

    def lose_touch(self) -> None:
        """Anything may happen while the broker is away, so all that was heard is old."""
        self.is_connected = False
        for gate in self.census.gates.values():
            gate.online, gate.is_live = None, False
        for unit in self.census.units.values():
            unit.is_alive = unit.is_mute = False
            self._restart_sequence(unit)
            for cell in unit.cells:
                cell.heard, cell.is_owed, cell.is_slow = NEVER, True, False
            self.review(unit)

    def _call(self, unit: Unit, pause: float) -> None:
        if unit.is_mute and unit.cells:
            self.ask(unit.cells)
            longer = min(2 * pause, _RAREST_CALL * unit.family.delay)
            self.alarms.set(unit, self.port.now() + pause, partial(self._call, unit, longer))

    def _revive(self, cell: Cell, now: float) -> None:
        """A reading outweighs a last will, unless it may have been on its way by then."""
        unit = cell.unit
        for gate in unit.gates:
            if gate.online is False and gate.since < max(cell.asked, now - unit.family.delay):
                gate.online = None
                for other in gate.units:
                    self.review(other)
        unit.is_alive, unit.is_mute = True, False
        self.review(unit)

    def _restart_sequence(self, unit: Unit) -> None:
        unit.stamp = None
        for cell in unit.cells if unit.family.sequence else ():
            cell.stamp = None

    def _put(self, cell: Cell, value: Value) -> None:
        cell.value = value
        self.census.changed[cell] = None
        self.stirred.add(cell.fact[0])

    def _release(self) -> None:
        held, self.held = self.held, {}
        for cell, trusted in held.items():
            if cell.heard == NEVER and not cell.unit.is_offline:
                if trusted and self.is_connected:
                    cell.heard, cell.serial = self.port.now(), self.serial
                self.tell(cell, sure=cell.heard > NEVER and not cell.doubt)
        self.stirred.add("")

    def _age(self, cell: Cell) -> None:
        if NEVER < cell.heard <= self.port.now() - cell.max_age + 1e-6:
            self._put(cell, None)
            self.tell(cell, sure=True)

    def _ask_after(self, cell: Cell) -> None:
        if cell.doubt:
            self.ask([cell])
