"""Beliefs and the cost of sensing all through a run, worked out once and kept packed."""

from __future__ import annotations

import zlib
from bisect import bisect_right
from typing import Any, NamedTuple

import orjson

from gda.cycle import events
from gda.cycle.events import Entry
from gda.errors import InputError
from gda.inspector.index import Index
from gda.inspector.web.minds import Mind
from gda.knowledge.values import Json
from gda.runtime.records import entry_of

_PAGE = 1000
_SLICE = 500
"""Events taken at a time, which is how long a request may have to wait."""

Facts = dict[str, tuple[int, Json]]
"""Each with the input that last changed it, and its value."""


class _Page(NamedTuple):
    after: int
    sensed: tuple[int, float]
    snapshot: bytes | None
    """The facts before it. One is kept once the changes since the last outnumber the facts."""


class Ledger:
    def __init__(self, index: Index, mind: Mind) -> None:
        self._index, self._mind = index, mind
        self._facts: Facts = {key: (0, value) for key, value in mind.opening.items()}
        self._pages = [_Page(0, (0, 0), _pack(self._facts))]
        self._packed: list[bytes] = []
        self._changes: list[Any] = []
        self._expected: dict[str, Json] = {}
        self._senses, self._cost, self._unsaved = 0, 0.0, 0
        self.done = 0
        self.trouble: str | None = None

    def advance(self) -> bool:
        """Take in a few more events, and say whether there were any."""
        if self.trouble:
            return False
        before, last, step = self.done, self.done, list[Entry]()
        try:
            for count, record in enumerate(self._index.select(after=self.done)):
                entry = entry_of(record)
                if entry and step and isinstance(entry.event, events.Input):
                    self._take(step, record["seq"] - 1)
                    step = []
                    if count >= _SLICE:
                        return True
                step += [entry] if entry else []
                last = record["seq"]
            if step:
                self._take(step, last)
            self.done = last
        except (InputError, LookupError, TypeError, ValueError, AttributeError) as error:
            reason = error if isinstance(error, InputError) else "an event is malformed"
            self.trouble = f"beliefs cannot be worked out past event {self.done}: {reason}"
        return self.done > before

    def between(self, first: int, last: int) -> dict[str, Any]:
        """The changes from `first` to `last`, after one for each fact as it stood before."""
        pages = self._pages
        start, end = (
            bisect_right(pages, seq - 1, key=lambda p: p.after) - 1 for seq in (first, last)
        )
        base = next(n for n in range(start, -1, -1) if pages[n].snapshot)
        facts: Facts = _unpack(pages[base].snapshot or b"")
        changes, expected = list[Any](), dict[str, Json]()
        for number in range(base, end + 1):
            is_open = number == len(self._packed)
            rows, foreseen = (
                (self._changes, self._expected) if is_open else _unpack(self._packed[number])
            )
            expected |= {seq: effects for seq, effects in foreseen.items() if int(seq) <= last}
            for row in rows:
                if row[0] < first:
                    _apply(facts, row)
                elif row[0] <= last:
                    changes.append(row)
        senses, cost = pages[start].sensed
        for event in self._index.select("sensed", after=pages[start].after, before=first):
            senses, cost = senses + 1, cost + event["cost"]
        opening = [(seq, key, value) for key, (seq, value) in facts.items()]
        return {"changes": opening + changes, "expected": expected, "sensed": (senses, cost)}

    def _take(self, step: list[Entry], until: int) -> None:
        for change in self._mind.take(step):
            self._changes.append(row := (step[0].seq, *change))
            _apply(self._facts, row)
        for seq, _, _, event in step:
            if type(event) is events.ActionDispatched:
                self._expected[str(seq)] = self._mind.foresee(event)
            elif type(event) is events.Sensed:
                self._senses, self._cost = self._senses + 1, self._cost + event.cost
        self.done = until
        if until - self._pages[-1].after >= _PAGE:
            self._packed.append(_pack([self._changes, self._expected]))
            self._unsaved += len(self._changes) + _PAGE // 10
            self._changes, self._expected, snapshot = [], {}, None
            if self._unsaved > len(self._facts):
                snapshot, self._unsaved = _pack(self._facts), 0
            self._pages.append(_Page(until, (self._senses, self._cost), snapshot))


def _apply(facts: Facts, change: Any) -> None:
    if len(change) > 2:
        facts[change[1]] = change[0], change[2]
    else:
        facts.pop(change[1], None)


def _pack(data: object) -> bytes:
    return zlib.compress(orjson.dumps(data), 1)


def _unpack(packed: bytes) -> Any:
    return orjson.loads(zlib.decompress(packed))
