"""A trace's events one to a line, and following a trace as it grows."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator

import orjson

from gda.cycle import events
from gda.errors import InputError, suggest
from gda.inspector import wording
from gda.inspector.answers import plain
from gda.inspector.index import Index
from gda.inspector.subjects import View

_PAUSE = 0.1
_KINDS = [kind.kind for kind in vars(events).values() if hasattr(kind, "kind")]


def check_kinds(index: Index, kinds: Collection[str]) -> None:
    for kind in kinds:
        if kind not in _KINDS and kind not in (present := index.counts()):
            raise InputError(plain(f"no event is a '{kind}'{suggest(kind, [*present, *_KINDS])}"))


def listed(view: View, kinds: Collection[str], routine: bool, as_json: bool) -> Iterator[str]:
    clock = wording.clock(view.index.started, view.index.zone)
    for event in view.index.select(*kinds, goal=view.goal, after=view.after, before=view.before):
        told = wording.line(event)
        if told.routine and not (routine or kinds):
            continue
        if as_json:
            yield orjson.dumps(event).decode()
        else:
            place = f"{event['seq']:>7}  {clock(event['time']):>8}"
            yield plain(f"{place}  {told.label:<9} {told.text}".rstrip())


def growth(index: Index) -> Iterator[None]:
    """Yields at once, and then whenever the trace has grown, for ever."""
    while True:
        yield
        while not index.refresh():
            time.sleep(_PAUSE)
