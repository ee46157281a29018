"""A vehicle's state as facts, and what is assumed of the facts that it cannot see."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping

from gda.knowledge.state import State
from gda.knowledge.values import Fact, Json, Value, to_json
from gda.runtime.devices.device import Port
from gda.runtime.vda5050.floor import Spot
from gda.runtime.vda5050.profile import Profile
from gda.runtime.vda5050.report import Report


class Facts:
    def __init__(self, profile: Profile, port: Port) -> None:
        self._profile, self._port, self._beliefs = profile, port, port.beliefs
        self._seen: dict[Fact, Value] = {}
        self._outdated: dict[Fact, Value] = {}
        """Beliefs that an action has, or may have, made wrong. They must not be confirmed."""

    def take(self, report: Report, spot: Spot) -> None:
        profile, battery, obstacles = self._profile, report.battery_state, report.obstacles()
        parts: dict[str, Value] = {
            "between": spot.between,
            "battery": battery.battery_charge,
            "reach": battery.reach,
            "charging": battery.charging,
            "loaded": None if report.loads is None else bool(report.loads),
            "driving": report.driving,
            "mode": profile.modes.get(report.operating_mode),
            "fatal": bool(report.fatal),
            "online": True,
            **{
                part: part in obstacles for part in ("paused", "estop", "field_violation", "manual")
            },
        }
        named = profile.reported
        # With nothing to qualify it, the last node would meet a goal to be there.
        is_off = spot.between and "between" not in named
        seen: dict[Fact, Value] = {(named["node"],): None if is_off else spot.node}
        seen |= {
            (named[p],): value for p, value in parts.items() if p in named and value is not None
        }
        listed = {error.error_type for error in report.errors}
        seen |= {(name,): kind in listed for kind, name in profile.spec.state.errors.items()}
        if "loads" in named and report.loads is not None:
            seen.update(self._loads(named["loads"], report))
        self._seen = seen

    def seen(self) -> dict[str, Json]:
        return {" ".join(fact): to_json(value) for fact, value in self._seen.items()}

    def state(self) -> State:
        return State(frozenset(), self._seen)

    def read(self, keys: list[str]) -> dict[str, Json]:
        """What is seen, and for the assumed facts among the keys, what is believed."""
        self.review()
        facts, beliefs = self.seen(), self._beliefs
        for key in keys:
            fact = tuple(key.split())
            if key in facts or not fact or fact in self._outdated:
                continue
            if fact[0] in self._profile.spec.assume and (value := beliefs.get(fact)) is not None:
                facts[key] = to_json(value)
        return facts

    def happened(self, effects: Mapping[Fact, Value], before: Mapping[Fact, Value]) -> bool | None:
        """Whether an action ran, by those effects that the vehicle sees. Numbers drift anyway.

        Any effect that is missing rules it out, but only a change from `before` proves it.
        """
        visible = [
            fact
            for fact, value in effects.items()
            if isinstance(value, bool | str) and self._seen.get(fact) is not None
        ]
        if any(self._seen[fact] != effects[fact] for fact in visible):
            return False
        return True if any(before[f] != effects[f] for f in visible if f in before) else None

    def assumed(self, effects: Mapping[Fact, Value]) -> list[Fact]:
        """The assumed facts that the effects would change."""
        names, beliefs = self._profile.spec.assume, self._beliefs
        return [f for f, value in effects.items() if f[0] in names and beliefs.get(f) != value]

    def outdate(self, effects: Mapping[Fact, Value]) -> None:
        self._outdated |= self._beliefs.read(self.assumed(effects))

    def review(self) -> None:
        """A belief that has changed since, by an effect or an operator's word, is good again."""
        beliefs = self._beliefs
        self._outdated = {
            fact: value
            for fact, value in self._outdated.items()
            if beliefs.get(fact) == value and beliefs.has_objects_of(fact)
        }

    def _loads(self, name: str, report: Report) -> Iterator[tuple[Fact, Value]]:
        """While a load is not identified, it could be any object."""
        beliefs, type_ = self._beliefs, self._port.model.vocabulary.variables[name].params[0][1]
        ids = [unicodedata.normalize("NFC", load.load_id) for load in report.loads or ()]
        known = [id_ for id_ in ids if beliefs.is_a(id_, type_)]
        if len(known) == len(ids):
            yield from (((name, member), False) for member in beliefs.members(type_))
        yield from (((name, id_), True) for id_ in known)
