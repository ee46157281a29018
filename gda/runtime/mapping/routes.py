"""What each topic is about. That is worked out once, and remembered until the objects change."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

from gda.knowledge.values import Json, Value
from gda.runtime.mapping.cells import Cell, Gate
from gda.runtime.mapping.census import Census
from gda.runtime.mapping.payloads import Path, quote
from gda.runtime.mapping.wiring import Availability, Binding, Family, Incoming, Source

MOST_TOPICS = 20_000
_LONGEST_TOPIC = 1000


@dataclass(eq=False, slots=True)
class Tap:
    """Where a fact is in the messages of one topic."""

    cell: Cell
    source: Source
    path: Path
    wanted: Json
    meanings: dict[str, Value] = field(default_factory=dict)
    """Of the words that have come so far."""


@dataclass(eq=False, slots=True)
class Route:
    taps: list[Tap] = field(default_factory=list)
    gates: list[tuple[Gate, Availability, Path]] = field(default_factory=list)
    newcomers: list[tuple[Family, Source, Binding]] = field(default_factory=list)
    has_replies: bool = False
    is_new: bool = True
    nothing: str = "nothing is mapped to it"
    """Why it has no taps."""
    complaints: dict[object, str] = field(default_factory=dict)


class Routes:
    def __init__(self, families: list[Family], census: Census) -> None:
        self._families, self._census = families, census
        self._known: dict[str, Route] = {}
        self._turnover = census.state.turnover

    def get(self, topic: str) -> Route:
        census = self._census
        if census.turnover != census.beliefs.turnover:
            census.catch_up()
        if self._turnover != census.state.turnover:
            self._turnover = census.state.turnover
            self._known.clear()
        route = self._known.get(topic)
        if route is None:
            if len(topic) > _LONGEST_TOPIC:
                return Route(nothing=f"it is longer than {_LONGEST_TOPIC:,} characters")
            if len(self._known) >= MOST_TOPICS:
                self._known.clear()
            route = self._known[topic] = Route()
            for family in self._families:
                self._fill(route, family, topic)
        return route

    def _fill(self, route: Route, family: Family, topic: str) -> None:
        census = self._census
        for i, entry in enumerate(family.availability):
            if (texts := _captures(entry.heard, topic)) is not None:
                key = family, i, entry.heard.topic.fill(texts)
                for binding in self._bindings(family, family.params, texts, route):
                    census.unit(family, binding)
                if key in census.gates or (family.discovers and len(census.gates) < MOST_TOPICS):
                    route.gates.append((census.gate(*key), entry, entry.heard.aim(texts)[0]))
        for source in family.sources:
            if (texts := _captures(source.heard, topic)) is not None:
                self._tap(route, family, source, texts)
        replies = [reply for c in family.commands for reply in (c.reply, c.failure) if reply]
        route.has_replies |= any(reply.regex.fullmatch(topic) for reply in replies)

    def _tap(self, route: Route, family: Family, source: Source, texts: dict[str, str]) -> None:
        names, types = family.names, source.head.types
        bindings = self._bindings(family, types, texts, route)
        for binding in bindings:
            for cell in self._census.with_mirror(source.head.fact(binding)):
                if cell.unit.family is family:
                    route.taps.append(Tap(cell, source, *source.heard.aim(names.spell(binding))))
                else:
                    route.nothing = f"'{cell.key}' is mapped already, by {cell.unit.family.name}"
        if family.discovers and not bindings and len(texts) == len(types):
            new: Binding = {p: next(iter(names.candidates(t)), "") for p, t in texts.items()}
            route.newcomers.append((family, source, new))

    def _bindings(
        self, family: Family, types: Mapping[str, str], texts: dict[str, str], route: Route
    ) -> list[Binding]:
        """The objects that the topic names, with every choice for the other parameters."""
        state, choices = self._census.state, []
        for param, type_ in types.items():
            if param not in texts:
                choices.append(state.members(type_))
                continue
            choices.append(
                [n for n in family.names.candidates(texts[param]) if state.is_a(n, type_)]
            )
            if not choices[-1]:
                advice = "if it is one, list it under 'objects' or 'names'"
                route.nothing = f"no {type_} is called {quote(texts[param])}; {advice}"
        return [dict(zip(types, args, strict=True)) for args in product(*choices)]


def _captures(heard: Incoming, topic: str) -> dict[str, str] | None:
    found = heard.regex.fullmatch(topic)
    return dict(zip(heard.topic.names, found.groups(), strict=True)) if found else None
