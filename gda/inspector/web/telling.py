"""Events and links as the page has them."""

from __future__ import annotations

from typing import Any

from gda.cycle import events
from gda.inspector import history, wording
from gda.inspector.blocks import Record
from gda.inspector.chains import Link
from gda.inspector.web.landmarks import group_of

_UNLISTED = {"event", "seq", "time", "cause", *wording.BULKY}
INPUTS = {
    kind.kind
    for kind in vars(events).values()
    if type(kind) is type and issubclass(kind, events.Input)
}


def tell_event(record: Record) -> dict[str, Any]:
    kind = record["event"]
    return {
        "seq": record["seq"],
        "time": record["time"],
        "cause": record["cause"],
        "kind": kind,
        **wording.line(record)._asdict(),
        "group": group_of(record),
        "status": history.status(record) if kind in history.CHANGES else None,
        "isInput": kind in INPUTS,
        "fields": {key: value for key, value in record.items() if key not in _UNLISTED},
    }


def tell_link(link: Link) -> dict[str, Any]:
    """Only a surprise keeps its fields, which the page sets out even if it is from long before."""
    told = tell_event(link.event) | wording.tell(link)._asdict()
    return told | {
        "details": list(wording.details(link)),
        "trace": link.trace,
        "fields": told["fields"] if told["group"] == "surprise" else None,
    }


def sentence(note: str) -> str:
    return f"{note[0].upper()}{note[1:]}."
