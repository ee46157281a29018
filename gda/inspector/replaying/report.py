"""What a replay came to, as values and in words."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import orjson

from gda.errors import GdaError
from gda.inspector import wording
from gda.inspector.replaying.runs import Record
from gda.runtime.story import printable

_WIDTH = 200


@dataclass(frozen=True)
class Divergence:
    """The events are as in a trace. A side that has `None` decided nothing more."""

    input: Record
    recorded: Record | None
    replayed: Record | None
    fields: list[str]
    """Those that differ, if both sides have an event of one kind."""
    error: str | None = None
    """What the cycle raised, if it did."""


@dataclass(frozen=True)
class Replayed:
    """One run. It was replayed from the event `first`, which is 1 unless its start is gone."""

    file: str
    name: str
    run: str
    started: float
    first: int
    inputs: int
    decisions: int
    ended: bool
    divergence: Divergence | None

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        title = f"{self.file}: {self.name}, run {self.run}"
        if self.first > 1:
            title += f", from event {self.first} as its start is gone"
        if (found := self.divergence) is None:
            cut = "" if self.ended else "; the trace stops before the run's end"
            yield f"{title}: matches (inputs: {self.inputs}, decisions: {self.decisions}){cut}"
            return
        at = found.recorded or found.input
        when = wording.clock(self.started)(min(found.input["time"], (found.replayed or at)["time"]))
        yield f"{title}: diverges at event {at.get('seq')}, at {when}"
        yield f"  after     {_told(found.input)}"
        yield f"  recorded  {_told(found.recorded)}"
        yield f"  replayed  {f'fails with {found.error}' if found.error else _told(found.replayed)}"
        old, new = found.recorded or {}, found.replayed or {}
        for key in found.fields[:3] if _told(old) == _told(new) else ():
            yield f"  {key} was {_shown(old.get(key))}, and is now {_shown(new.get(key))}"
        if old.get("seq") == found.input.get("seq") and "seq" in found.fields:
            yield "  lines have been added to the trace or removed from it just before"


@dataclass(frozen=True)
class Replay:
    """It is true if every run matches."""

    runs: list[Replayed]

    def __bool__(self) -> bool:
        return not any(run.divergence for run in self.runs)

    def __str__(self) -> str:
        return "\n".join(map(str, self.runs))


def _told(event: Record | None) -> str:
    if not event:
        return "nothing more"
    with suppress(GdaError, LookupError, TypeError, ValueError, AttributeError):
        told = wording.line(event)
        return _cut(f"{told.label}: {told.text}".removeprefix("note: ").removesuffix(": "))
    return _shown(event)  # It has been edited out of shape.


def _shown(value: object) -> str:
    return _cut(orjson.dumps(value).decode())


def _cut(text: str) -> str:
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."
