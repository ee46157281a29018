"""The events of one run, found by number, kind, goal, time and text."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from zoneinfo import ZoneInfo

import numpy as np
import orjson
from numpy.typing import NDArray

from gda.inspector.blocks import Block, Record, key
from gda.runtime.segments import check_format

_SEQ, _TIME = itemgetter("seq"), itemgetter("time")


class Index:
    """`heading` is the first line that there is, `run-started` unless the beginning is lost.

    A new run takes the place of the last, and `runs` counts them. One thread may add events while
    others read.
    """

    def __init__(self, name: str) -> None:
        self.name, self.runs = name, 0
        self.heading: Record = {}
        self._blocks: list[Block] = []

    def refresh(self) -> bool:
        """Catch up with the source, and say whether it had more."""
        return False

    @property
    def notes(self) -> list[str]:
        """What a reader should know is missing."""
        if not self._blocks:
            return []
        first, last = self._blocks[0].first["seq"], self._blocks[-1][-1]["seq"]
        notes = [f"events before {first} are no longer there"] if first > 1 else []
        if (lost := last - first + 1 - len(self)) > 0:
            notes.append(f"{lost:,} of the events from {first} to {last} are missing")
        return notes

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    @property
    def started(self) -> float:
        start = self.heading.get("started")
        return float(self.heading.get("time", 0) if start is None else start)

    @property
    def zone(self) -> ZoneInfo | None:
        """The agent's time zone, if its knowledge names one."""
        try:
            return ZoneInfo(self.heading["settings"]["timezone"])
        except (KeyError, TypeError, ValueError, OSError):
            return None

    def get(self, seq: int | None) -> Record | None:
        blocks = self._blocks
        if seq is None or not (place := bisect_right(blocks, seq, key=lambda b: b.first["seq"])):
            return None
        block = blocks[place - 1]
        row = seq - block.first["seq"]
        if row < len(block) and (event := block[row])["seq"] == seq:
            return event
        row = bisect_left(block, seq, key=_SEQ)
        return event if row < len(block) and (event := block[row])["seq"] == seq else None

    def select(
        self,
        *kinds: str,
        goal: str | None = None,
        having: Record | None = None,
        text: str | None = None,
        word: str | None = None,
        after: int | None = None,
        before: int | None = None,
        since: float | None = None,
        until: float | None = None,
        backward: bool = False,
    ) -> Iterator[Record]:
        """Events of these kinds, or of any, parsed only as they are taken.

        `goal` is in their `goal` or `goals`, they have the fields in `having`, `word` is one of
        their keys or values, and `text` is within one. `after` and `before` are numbers, and
        exclusive; `since` and `until` are times as the trace has them, and inclusive.
        """
        having = having or {}
        needles = [_quoted(text)[1:-1]] if text else []
        needles += [
            _quoted(name) + b":" + (_quoted(value) if type(value) is str else b"%d" % value)
            for name, value in having.items()
            if type(value) in (str, int)
        ]
        needles += [_quoted(whole) for whole in (goal, word) if whole is not None]
        spans = self._spans(after, before, since, until)
        for block, rows in reversed(spans) if backward else spans:
            for event in block.select(rows, kinds, needles, backward):
                if goal is not None and goal not in (event.get("goal"), *event.get("goals", ())):
                    continue
                if not having or having.items() <= event.items():
                    yield event

    def last(
        self,
        *kinds: str,
        goal: str | None = None,
        having: Record | None = None,
        after: int | None = None,
        before: int | None = None,
    ) -> Record | None:
        found = self.select(
            *kinds, goal=goal, having=having, after=after, before=before, backward=True
        )
        return next(found, None)

    def cause(self, event: Record) -> Record | None:
        """Always an earlier event, so that following causes comes to an end."""
        return self.get(event["cause"]) if (event["cause"] or 0) < event["seq"] else None

    def effects(self, event: Record) -> Iterator[Record]:
        return self.select(having={"cause": event["seq"]}, after=event["seq"])

    def counts(self) -> Counter[str]:
        """How many events there are of each kind."""
        counts: Counter[str] = Counter()
        names: dict[int, str] = {}
        for block in self._blocks:
            keys, numbers = np.unique(block.kinds, return_counts=True)
            for kind, number in zip(keys.tolist(), numbers.tolist(), strict=True):
                if kind not in names:
                    names[kind] = block.kind(int((block.kinds == np.uint64(kind)).argmax()))
                counts[names[kind]] += number
        return counts

    def places(self, *kinds: str) -> NDArray[np.intp]:
        """Where events of these kinds stand among all that are there, from 0."""
        found = [block.kinds for block in self._blocks] or [np.zeros(0, np.uint64)]
        return np.flatnonzero(np.isin(np.concatenate(found), [key(kind) for kind in kinds]))

    def _spans(
        self, after: int | None, before: int | None, since: float | None, until: float | None
    ) -> list[tuple[Block, range]]:
        blocks = self._blocks

        def place(value: float, field: itemgetter[str], past: bool) -> tuple[int, int]:
            find = bisect_right if past else bisect_left
            number = max(find(blocks, value, key=lambda block: field(block.first)) - 1, 0)
            block = blocks[number]
            row = int(value - block.first["seq"]) if field is _SEQ else -1
            if 0 <= row < len(block) and block[row]["seq"] == value:
                return number, row + past
            return number, find(block, value, key=field)

        if not blocks:
            return []
        lows = [(after, _SEQ, True), (since, _TIME, False)]
        highs = [(before, _SEQ, False), (until, _TIME, True)]
        end = len(blocks) - 1, len(blocks[-1])
        low, start = max([(0, 0), *(place(v, f, past) for v, f, past in lows if v is not None)])
        high, stop = min([end, *(place(v, f, past) for v, f, past in highs if v is not None)])
        return [
            (blocks[n], range(start if n == low else 0, stop if n == high else len(blocks[n])))
            for n in range(low, high + 1)
        ]

    def _take(self, block: Block) -> None:
        if not len(block):
            return
        blocks, starts = self._blocks, np.flatnonzero(block.kinds == key("run-started"))
        if len(starts) or not self.heading:
            block.keep(slice(starts[-1] if len(starts) else 0, None))
            check_format(heading := block[0], self.name)
            blocks, self.heading, self.runs = [], heading, self.runs + max(len(starts), 1)
        block.keep(block.kinds != key("segment-started"))
        if len(block) and blocks and blocks[-1].adjoins(block):
            blocks, block = blocks[:-1], blocks[-1].joined(block)
        self._blocks = [*blocks, block] if len(block) else blocks


def _quoted(text: str) -> bytes:
    return orjson.dumps(text.encode(errors="replace").decode())
