"""Fewer observations that leave the agent believing the same, and miss no rare reading."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gda.cycle.events import MessageIgnored
from gda.cycle.events.operating import LinkWarned, MessagesShed
from gda.knowledge.values import Json
from gda.runtime.link.moments import is_number, moments
from gda.runtime.transport import Delivery, Message

_SCALARS = frozenset([bool, str, int, float, type(None)])


class Waiting(NamedTuple):
    delivery: Delivery
    size: int


class _Reading(NamedTuple):
    place: int
    payload: dict[str, Json]
    facts: dict[str, Json]


def thin(backlog: Iterable[Waiting]) -> list[Waiting]:
    """Readings merge, but never across a result, a `forget`, or a change of `boot`, `objects` or
    `old`, nor where `seq` steps back."""
    kept: list[Waiting | None] = list(backlog)
    run: list[_Reading] = []
    boot = objects = old = None
    latest = -math.inf
    for place, waiting in enumerate(kept):
        delivery = waiting and waiting.delivery
        if _is_aside(delivery):
            continue
        payload = _observation(delivery)
        seq = payload.get("seq")
        if (
            (facts := payload.get("facts"))
            and payload.get("boot") in (None, boot)
            and payload.get("objects") in (None, objects)
            and payload.get("old") is old
            and (seq is None or seq >= latest)
        ):
            run.append(_Reading(place, payload, facts))
            latest = latest if seq is None else seq
        else:
            _merge_run(run, kept)
            run, latest = [], -math.inf
            boot, objects, old = map(payload.get, ["boot", "objects", "old"])
    _merge_run(run, kept)
    return [waiting for waiting in kept if waiting]


def _is_aside(delivery: Delivery | None) -> bool:
    """Whether it makes no difference to a reading on which side of this it comes."""
    if not isinstance(delivery, Message):
        return isinstance(delivery, MessageIgnored | LinkWarned | MessagesShed) or delivery is None
    payload = delivery.payload
    brings = isinstance(payload, dict) and not payload.keys().isdisjoint(
        ["facts", "objects", "forget"]
    )
    return delivery.leaf in ("goal", "control", "reward") and not brings


def _observation(delivery: Delivery | None) -> dict[str, Json]:
    """The payload of an `observe` that the agent is sure to read and that forgets nothing."""
    if not isinstance(delivery, Message) or delivery.leaf != "observe":
        return {}
    payload = delivery.payload
    if type(payload) is not dict or type(facts := payload.get("facts")) is not dict:
        return {}
    if len(payload) > 1 and not _has_sound_header(payload):
        return {}
    return payload if _SCALARS.issuperset(map(type, facts.values())) else {}


def _has_sound_header(payload: dict[str, Json]) -> bool:
    boot, objects = payload.get("boot"), payload.get("objects")
    numbers = payload.get("seq"), payload.get("time"), None if type(boot) is str else boot
    return (
        payload.get("forget") in (None, [])
        and type(payload.get("old")) in (bool, type(None))
        and all(n is None or is_number(n) for n in numbers)
        and (type(boot) is not str or 0 < len(boot) <= 200)
        and (
            objects is None
            or (type(objects) is dict and all(map(_is_list_of_names, objects.values())))
        )
    )


def _is_list_of_names(names: Json) -> bool:
    return type(names) is list and all(type(name) is str for name in names)


def _merge_run(run: Sequence[_Reading], kept: list[Waiting | None]) -> None:
    if len(run) > 1:
        start = 0
        for end in sorted({*moments([reading.facts for reading in run]), len(run) - 1}):
            _merge(run[start : end + 1], kept)
            start = end + 1


def _merge(group: Sequence[_Reading], kept: list[Waiting | None]) -> None:
    """Into the last one's place."""
    if len(group) < 2:
        return
    seqs = [reading.payload.get("seq") for reading in group]
    if seqs.count(None) == len(seqs):
        facts: dict[str, Json] = {}
        for reading in group:
            kept[reading.place] = None
            for key, value in reading.facts.items():
                facts.pop(key, None)  # Two keys may name one fact, and the later must win.
                facts[key] = value
        size = sum(len(k) + (len(v) if type(v) is str else 8) + 6 for k, v in facts.items())
        last = group[-1]
        kept[last.place] = Waiting(Message("observe", last.payload | {"facts": facts}), size)
        return
    # Under a later `seq` a late reading would count, so these stay whole or go whole.
    seen: dict[bool, set[str]] = {True: set(), False: set()}
    for reading, seq in zip(reversed(group), reversed(seqs), strict=True):
        later = seen[seq is None]
        if later.issuperset(reading.facts):
            kept[reading.place] = None
        later.update(reading.facts)
