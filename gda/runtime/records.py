"""Entries as the flat objects of a trace, and back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import orjson

from gda.cycle import events
from gda.cycle.events import Entry
from gda.errors import InputError
from gda.knowledge.values import Json

KINDS = {
    kind.kind: (kind, [field.name for field in fields(kind)])  # type: ignore[arg-type]
    for kind in vars(events).values()
    if isinstance(kind, type) and issubclass(kind, events.Event) and kind is not events.Event
}
INPUTS = frozenset(name for name, (kind, _) in KINDS.items() if issubclass(kind, events.Input))


def record(entry: Entry) -> dict[str, Json]:
    """An entry as one flat object. Fields with no value are left out."""
    seq, time, cause, event = entry
    fields = {"event": event.kind, "seq": seq, "time": time, "cause": cause, **event.__dict__}
    for key in event.optional:
        if fields[key] is None:
            del fields[key]
    return fields


def encode(entries: Iterable[Entry]) -> bytearray:
    # Each line is copied and let go at once, as orjson gives even a short one kilobytes.
    lines = bytearray()
    for entry in entries:
        lines += orjson.dumps(record(entry), repr, orjson.OPT_APPEND_NEWLINE)
    return lines


def entry_of(line: Mapping[str, Any]) -> Entry | None:
    """`None` for a segment's heading, and for a kind of event that this version does not have."""
    if line["event"] not in KINDS:
        return None
    kind, names = KINDS[line["event"]]
    given = dict.fromkeys(kind.optional) | {name: line[name] for name in names if name in line}
    try:
        return Entry(line["seq"], line["time"], line["cause"], kind(**given))
    except (KeyError, TypeError) as error:
        lacking = str(error).rpartition(": ")[2]  # Both kinds of error end with the name.
        raise InputError(f"event {line.get('seq')} lacks its field {lacking}") from None
