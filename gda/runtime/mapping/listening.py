"""From a message to readings. What a topic is about is worked out once, and remembered."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import NamedTuple

from gda.knowledge.syntax import OBJECT
from gda.knowledge.values import Json
from gda.knowledge.words import as_number, is_name
from gda.runtime.mapping.cells import Cell, Gate
from gda.runtime.mapping.conversion import TRUTHS
from gda.runtime.mapping.ledger import Ledger
from gda.runtime.mapping.payloads import MISSING, Path, find, pick, quote, word
from gda.runtime.mapping.wiring import Availability, Binding, Family, Incoming, Source

MOST_TOPICS = 20_000
MOST_DISCOVERED = 10_000
_RESTART = 30
"""After so many times its `delay` with no news, a lower `sequence` is a restart and not late."""
_PRESENCE = TRUTHS | {"online": True, "ready": True, "alert": True, "connected": True}
_PRESENCE |= dict.fromkeys(["offline", "lost", "init", "disconnected", "sleeping"], False)


class _Tap(NamedTuple):
    cell: Cell
    source: Source
    path: Path
    wanted: Json


@dataclass(eq=False, slots=True)
class Route:
    taps: list[_Tap] = field(default_factory=list)
    gates: list[tuple[Gate, Availability, Path]] = field(default_factory=list)
    newcomers: list[tuple[Family, Source, Binding]] = field(default_factory=list)
    has_replies: bool = False
    is_used: bool = False
    """A message on it has been of use, so one that is not is about something else."""
    nothing: str = "nothing is mapped to it"
    complaints: dict[object, str] = field(default_factory=dict)


class Listener:
    def __init__(self, families: list[Family], ledger: Ledger) -> None:
        self._families, self._ledger, self._census = families, ledger, ledger.census
        self._routes: dict[str, Route] = {}
        self._turnover = self._census.state.turnover
        self._discovered = 0

    def route(self, topic: str) -> Route:
        census = self._census
        if census.turnover != self._ledger.port.beliefs.turnover:
            census.catch_up()
        if self._turnover != census.state.turnover:
            self._turnover = census.state.turnover
            self._routes.clear()
        route = self._routes.get(topic)
        if route is None:
            if len(self._routes) >= MOST_TOPICS:
                self._routes.clear()
            route = self._routes[topic] = self._find(topic)
        return route

    def take(self, topic: str, route: Route, data: Json, retained: bool) -> None:
        ledger = self._ledger
        if route.newcomers and self._discover(route, data):
            route = self.route(topic)
        now = ledger.port.now()
        for gate, entry, path in route.gates:
            if (raw := find(data, path)) is not MISSING and raw != "":
                route.is_used = True
                self._announce(topic, route, gate, entry, raw, retained)
        for cell, source, path, wanted in route.taps:
            raw = find(data, path) if wanted is MISSING else pick(data, path, wanted)
            if raw is MISSING:
                continue
            route.is_used = True
            if (retained and source.retained == "ignore") or (
                cell.unit.family.sequence and _is_late(cell, data, now)
            ):
                continue
            try:
                value = source.conversion.apply(raw, cell.value, self._census.state)
            except ValueError as error:
                self.complain(topic, route, f"{cell.key}: {error}", cell)
                continue
            if route.complaints:
                route.complaints.pop(cell, None)
            if retained:
                ledger.hold(cell, value, source.retained == "trust")
                continue
            ledger.hear(cell, value, now)
            if source.lasts and value:
                ledger.alarms.set((cell, "lasts"), now + source.lasts, partial(ledger.lapse, cell))
        if route.taps and type(data) is str and route.taps[0].path and data:
            self.complain(topic, route, f"{quote(data)} is not JSON")
        elif not (route.is_used or route.has_replies):
            self.complain(topic, route, route.nothing)

    def complain(self, topic: str, route: Route, reason: str, about: object = None) -> None:
        """A device that repeats itself is traced once."""
        if route.complaints.get(about) != reason:
            route.complaints[about] = reason
            self._ledger.port.ignore(topic, reason)

    def _announce(
        self, topic: str, route: Route, gate: Gate, entry: Availability, raw: Json, retained: bool
    ) -> None:
        if isinstance(raw, dict):
            raw = raw.get("state", raw.get("status", raw))
        online = word(raw) in entry.online if entry.online else _PRESENCE.get(word(raw))
        if online is None:
            reason = f"{quote(raw)} is neither online nor offline; list the right ones in 'online'"
            self.complain(topic, route, reason, gate)
        else:
            self._ledger.announce(gate, online, retained)

    def _find(self, topic: str) -> Route:
        route, census = Route(), self._census
        for family in self._families:
            for i, entry in enumerate(family.availability):
                if (texts := _captures(entry.heard, topic)) is not None:
                    key = family, i, entry.heard.topic.fill(texts)
                    for binding in self._bindings(family, family.params, texts, route):
                        census.unit(family, binding)
                    if key in census.gates or (
                        family.discovers and len(census.gates) < MOST_TOPICS
                    ):
                        route.gates.append((census.gate(*key), entry, entry.heard.aim(texts)[0]))
            for source in family.sources:
                if (texts := _captures(source.heard, topic)) is not None:
                    self._tap(route, family, source, texts)
            replies = [r for c in family.commands for r in (c.reply, c.failure) if r]
            route.has_replies |= any(reply.regex.fullmatch(topic) for reply in replies)
        if paths := dict.fromkeys(".".join(tap.path) for tap in route.taps[:5]):
            route.nothing = f"it has nothing that fits: looked for {', '.join(map(repr, paths))}"
        return route

    def _tap(self, route: Route, family: Family, source: Source, texts: dict[str, str]) -> None:
        heard, types = source.heard, source.head.types
        bindings = list(self._bindings(family, types, texts, route))
        for binding in bindings:
            cell = self._census.cell(source.head.fact(binding))
            if cell and cell.unit.family is family:
                route.taps.append(_Tap(cell, source, *heard.aim(family.names.spell(binding))))
        if family.discovers and not bindings and len(texts) == len(types):
            names: Binding = {
                p: next(iter(family.names.candidates(t)), "") for p, t in texts.items()
            }
            route.newcomers.append((family, source, names))

    def _bindings(
        self, family: Family, types: Mapping[str, str], texts: dict[str, str], route: Route
    ) -> Iterator[Binding]:
        """The objects that the topic names, with every choice for the other parameters."""
        state, choices = self._census.state, []
        for param, type_ in types.items():
            named = (
                family.names.candidates(texts[param]) if param in texts else state.members(type_)
            )
            choices.append([name for name in named if state.is_a(name, type_)])
            if param in texts and not choices[-1]:
                advice = "if it is one, list it under 'objects' or 'names'"
                route.nothing = f"no {type_} is called {quote(texts[param])}; {advice}"
        return (dict(zip(types, args, strict=True)) for args in product(*choices))

    def _discover(self, route: Route, data: Json) -> bool:
        """Only a message that has a reading makes an object: others may share the topic's shape."""
        state, port = self._census.state, self._ledger.port
        for family, source, binding in route.newcomers:
            texts, types = family.names.spell(binding), source.head.types
            new = {str(n): types[p] for p, n in binding.items() if not state.is_a(n, types[p])}
            raw = pick(data, *source.heard.aim(texts))
            if raw is MISSING or any(
                state.is_a(n, OBJECT) or not is_name(n) or len(n) > 200 for n in new
            ):
                continue
            if self._discovered >= MOST_DISCOVERED:
                route.nothing = f"{MOST_DISCOVERED:,} objects have been discovered already"
                return False
            with contextlib.suppress(ValueError):
                source.conversion.apply(raw, None, state)
                for name, type_ in new.items():
                    self._discovered += 1
                    port.model.vocabulary.add_object(state, name, type_)
                    port.send("observe", {"objects": {type_: [name]}})
                return True
        return False


def _captures(heard: Incoming, topic: str) -> dict[str, str] | None:
    found = heard.regex.fullmatch(topic)
    return dict(zip(heard.topic.names, found.groups(), strict=True)) if found else None


def stamp_of(family: Family, data: Json) -> float | str | None:
    raw = find(data, family.sequence) if family.sequence else None
    if type(raw) is str:
        return raw if (number := as_number(raw)) is None else number
    return raw if type(raw) in (int, float) else None


def precedes(a: Json, b: Json) -> bool:
    return a is not None and b is not None and (type(a) is str) == (type(b) is str) and a < b


def _is_late(cell: Cell, data: Json, now: float) -> bool:
    unit = cell.unit
    stamp = stamp_of(unit.family, data)
    if precedes(stamp, cell.stamp):
        if now - cell.heard < _RESTART * unit.family.delay:
            return True
        unit.stamp = None
    if stamp is not None:
        cell.stamp = stamp
        unit.stamp = unit.stamp if precedes(stamp, unit.stamp) else stamp
    return False
