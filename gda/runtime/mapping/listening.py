"""From a message to readings. What cannot be read is traced, and costs only its own fact."""

from __future__ import annotations

from functools import partial

from gda.errors import suggest
from gda.knowledge.syntax import NUMBER, OBJECT
from gda.knowledge.values import Json
from gda.knowledge.words import is_name
from gda.runtime.mapping.conversion import TRUTHS
from gda.runtime.mapping.ledger import Ledger
from gda.runtime.mapping.payloads import MISSING, decode, find, pick, quote, word
from gda.runtime.mapping.routes import Route, Routes, Tap
from gda.runtime.mapping.stamps import is_late

MOST_DISCOVERED = 1000
_MOST_MEANINGS = 64
_PRESENCE = TRUTHS | dict.fromkeys(["online", "connected", "ready", "alert"], True)
_PRESENCE |= dict.fromkeys(["offline", "disconnected", "lost", "init", "sleeping"], False)


class Listener:
    def __init__(self, routes: Routes, ledger: Ledger) -> None:
        self._routes, self._ledger, self._objects = routes, ledger, ledger.census.state
        self._discovered: list[str] = []

    def take(self, topic: str, payload: bytes, retained: bool) -> Json:
        """Returns the message if it may be a reply to an action, and otherwise `MISSING`."""
        ledger, route = self._ledger, self._routes.get(topic)
        if topic in ledger.spoken:
            if route.taps or route.has_replies:
                self._complain(topic, route, "the agent publishes here, so it is not the device")
            return MISSING
        try:
            data = decode(payload)
        except ValueError as error:
            self._complain(topic, route, str(error))
            return MISSING
        if route.newcomers and self._discover(route, data):
            route = self._routes.get(topic)
        ledger.serial += 1
        if route.gates:
            self._announce(topic, route, data, retained)
        now = ledger.port.now()
        for tap in route.taps:
            raw = (
                find(data, tap.path) if tap.wanted is MISSING else pick(data, tap.path, tap.wanted)
            )
            if data == "" and "" not in tap.source.conversion.table:
                self._complain(topic, route, "it is empty")
            elif raw is not MISSING:
                self._read(topic, route, tap, raw, data, retained, now)
            elif type(data) is str and tap.path and not route.has_replies:
                self._complain(topic, route, f"{quote(data)} is not JSON")
        if route.is_new:
            route.is_new = False
            self._look_for_slips(topic, route, data)
        return data if route.has_replies and not retained else MISSING

    def _read(
        self, topic: str, route: Route, tap: Tap, raw: Json, data: Json, retained: bool, now: float
    ) -> None:
        ledger, cell, source = self._ledger, tap.cell, tap.source
        if retained and source.retained == "ignore":
            return
        if cell.unit.family.sequence and is_late(cell, data, now):
            self._complain(topic, route, "its 'sequence' is lower than one already heard")
            return
        is_word = type(raw) is str and source.conversion.type != NUMBER
        if is_word and raw in tap.meanings:
            value = tap.meanings[raw]
        else:
            try:
                value = source.conversion.apply(raw, cell.value, self._objects)
            except ValueError as error:
                self._complain(topic, route, f"{cell.key}: {error}", tap)
                if not retained:
                    ledger.outdate(cell, now)
                return
            if is_word and len(tap.meanings) < _MOST_MEANINGS and len(raw) < 100:
                tap.meanings[raw] = value
        if route.complaints:
            route.complaints.pop(tap, None)
            route.complaints.pop(None, None)
        if retained:
            ledger.hold(cell, value, source.retained == "trust")
            return
        ledger.hear(cell, value, now)
        if source.lasts and value:
            ledger.alarms.set((cell, "lasts"), now + source.lasts, partial(ledger.lapse, cell))

    def _announce(self, topic: str, route: Route, data: Json, retained: bool) -> None:
        for gate, entry, path in route.gates:
            # A last will is often bare though the device's other messages are JSON.
            raw = data if type(data) is str else find(data, path)
            if isinstance(raw, dict):
                raw = raw.get("state", raw.get("status", raw))
            if raw is MISSING or raw == "":
                continue
            online = word(raw) in entry.online if entry.online else _PRESENCE.get(word(raw))
            if online is None:
                advice = "list what means online under 'online'"
                advice = "choose a part of it with 'path'" if type(raw) is dict else advice
                self._complain(topic, route, f"{quote(raw)} is not online or offline; {advice}")
            else:
                self._ledger.announce(gate, online, retained, is_report=bool(route.taps))

    def _look_for_slips(self, topic: str, route: Route, data: Json) -> None:
        """Devices often leave keys out, so one is missed aloud only if another is nearly it.

        Or else if the first message of its topic has nothing at all that is mapped.
        """
        if not (route.taps or route.gates or route.has_replies):
            self._complain(topic, route, route.nothing)
        is_barren = not (route.gates or route.has_replies) and all(
            tap.wanted is MISSING and find(data, tap.path) is MISSING for tap in route.taps
        )
        used = {tap.path[:end] for tap in route.taps for end in range(1, len(tap.path) + 1)}
        slips: dict[Tap, str] = {}
        for tap in route.taps[:100]:
            for end, step in enumerate(tap.path):
                inside = find(data, tap.path[:end])
                if type(inside) is dict and step not in inside:
                    hint = suggest(step, (k for k in inside if (*tap.path[:end], k) not in used))
                    slips[tap] = f"{tap.cell.key}: it has no '{step}'{hint}"
        likely = [tap for tap, slip in slips.items() if slip.endswith("?")]
        for tap in likely or list(slips)[:is_barren]:
            self._complain(topic, route, slips[tap], tap)

    def _complain(self, topic: str, route: Route, reason: str, about: object = None) -> None:
        """A device that repeats itself is traced once."""
        if route.complaints.get(about) != reason:
            route.complaints[about] = reason
            self._ledger.port.ignore(topic[:200], reason)

    def _discover(self, route: Route, data: Json) -> bool:
        """Only a message that has a reading makes an object: others may share the topic's shape."""
        objects, port = self._objects, self._ledger.port
        for family, source, binding in route.newcomers:
            types = source.head.types
            new = {str(n): types[p] for p, n in binding.items() if not objects.is_a(n, types[p])}
            if any(objects.is_a(n, OBJECT) or not is_name(n) or len(n) > 200 for n in new):
                continue
            raw = pick(data, *source.heard.aim(family.names.spell(binding)))
            if raw is MISSING or not source.conversion.accepts(raw, objects):
                continue
            if len(self._discovered) >= MOST_DISCOVERED:
                self._discovered = [n for n in self._discovered if objects.is_a(n, OBJECT)]
            if len(self._discovered) >= MOST_DISCOVERED:
                route.nothing = f"{MOST_DISCOVERED:,} objects have been discovered already"
                return False
            for name, type_ in new.items():
                self._discovered.append(name)
                port.model.vocabulary.add_object(objects, name, type_)
                port.send("observe", {"objects": {type_: [name]}})
            return True
        return False
