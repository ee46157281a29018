"""A stretch of a trace on disk: where its lines start, and their kinds. Nothing else is parsed."""

from __future__ import annotations

import copy
import re
import weakref
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache, reduce
from operator import or_
from os import pread
from typing import IO, Any

import numpy as np
import orjson
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gda.errors import InputError

Record = dict[str, Any]
"""An event as the trace has it."""

BLOCK = 1 << 20
OPENING = b'{"event":"'
_WIDTH = 32
_MANY = 1000
"""Past so many lines, one search through them all is quicker than one in each."""
_MIX = np.array([1, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_MASKS = np.tril(np.full((_WIDTH, _WIDTH), 255, np.uint8), -1).view(np.uint64)


class Shelf:
    """An open file that lasts as long as a block needs it. Mapping it would count as memory."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.file, self.name = file, name
        self.close = weakref.finalize(self, file.close)

    def read(self, offset: int, size: int) -> bytes:
        return pread(self.file.fileno(), size, offset)


class Block:
    """Whole lines, as gda writes them if `native`. The first is line `line` of the shelf."""

    def __init__(self, shelf: Shelf, offset: int, data: bytes, line: int = 1) -> None:
        self.shelf, self.offset, self.size, self.line = shelf, offset, len(data), line
        text = np.frombuffer(data + bytes(len(OPENING) + _WIDTH), np.uint8)
        self.ends = (np.flatnonzero(text == 10) + 1).astype(np.int32)
        self.starts = np.append(np.int32(0), self.ends)[:-1]
        openings = sliding_window_view(text, len(OPENING))[self.starts]
        closings = self.ends - 2 - (text[self.ends - 2] == ord("\r"))
        self.native = (
            openings.tobytes() == OPENING * len(openings)
            and bool((text[closings] == ord("}")).all())
            and not (b"\\" in data and b"\\u" in data)
        )
        self.kinds = _keys(sliding_window_view(text, _WIDTH)[self.starts + len(OPENING)])

    def __len__(self) -> int:
        return len(self.starts)

    def keep(self, rows: NDArray[np.bool_] | slice) -> None:
        self.starts, self.ends, self.kinds = self.starts[rows], self.ends[rows], self.kinds[rows]

    def adjoins(self, later: Block) -> bool:
        """Whether the two are better as one: a trace that is followed arrives in small pieces."""
        touching = later.shelf is self.shelf and later.offset == self.offset + self.size
        return touching and self.size + later.size <= BLOCK

    def joined(self, later: Block) -> Block:
        both = copy.copy(self)
        both.starts = np.append(self.starts, later.starts + self.size)
        both.ends = np.append(self.ends, later.ends + self.size)
        both.kinds, both.size = np.append(self.kinds, later.kinds), self.size + later.size
        return both

    @cached_property
    def first(self) -> Record:
        return self[0]

    def __getitem__(self, row: int) -> Record:
        start, end = self.starts.item(row), self.ends.item(row)
        return self._parse(self.shelf.read(self.offset + start, end - start), start)

    def select(
        self, rows: range, kinds: Collection[str], needles: Collection[bytes], backward: bool
    ) -> Iterator[Record]:
        """Those of `rows` that have one of the kinds, if any is given, and all the needles."""
        if kinds:
            keys = self.kinds[rows.start : rows.stop]
            chosen = np.flatnonzero(reduce(or_, (keys == key(kind) for kind in kinds))) + rows.start
        else:
            chosen = np.arange(rows.start, rows.stop)
        # Most searches end within a few lines, so the rest is read only if they go on.
        near, far = (chosen[-8:], chosen[:-8]) if backward else (chosen[:8], chosen[8:])
        step = -1 if backward else 1
        for start, end in zip(
            self.starts[near].tolist()[::step], self.ends[near].tolist()[::step], strict=True
        ):
            line = self.shelf.read(self.offset + start, end - start)
            if all(map(line.__contains__, needles)):
                yield self._parse(line, start)
        if not len(far):
            return
        starts, ends = self.starts[far], self.ends[far]
        base = starts.item(0)
        data = self.shelf.read(self.offset + base, ends.item(-1) - base)
        if not all(map(data.__contains__, needles)):
            return
        starts, ends = starts - base, ends - base
        for needle in needles:
            if len(starts) <= _MANY:
                break
            hits = np.array([found.start() for found in re.finditer(re.escape(needle), data)])
            has_it = hits.searchsorted(starts) < hits.searchsorted(ends)
            starts, ends = starts[has_it], ends[has_it]
        for start, end in zip(starts.tolist()[::step], ends.tolist()[::step], strict=True):
            line = data[start:end]
            if not needles or all(map(line.__contains__, needles)):
                yield self._parse(line, base + start)

    def kind(self, row: int) -> str:
        name = self.shelf.read(self.offset + self.starts.item(row) + len(OPENING), 100)
        return name.partition(b'"')[0].decode(errors="replace")

    def _parse(self, line: bytes, start: int) -> Record:
        if event := parse(line):
            return event
        number = self.line + self.shelf.read(self.offset, start).count(b"\n")
        raise InputError(f"{self.shelf.name}:{number}: this line is damaged")


def parse(line: bytes) -> Record | None:
    try:
        event = orjson.loads(line)
    except ValueError:
        return None
    return event if is_event(event) else None


def is_event(event: Any) -> bool:
    return (
        type(event) is dict
        and type(event.get("event")) is str
        and type(event.get("seq")) is int
        and type(event.get("time")) in (float, int)
        and type(event.setdefault("cause", None)) in (int, type(None))
    )


def encode(event: Record) -> bytes:
    return orjson.dumps({"event": event["event"], **event}, option=orjson.OPT_APPEND_NEWLINE)


@lru_cache(256)
def key(kind: str) -> np.uint64:
    name = (kind.encode(errors="replace") + b'"').ljust(_WIDTH)[:_WIDTH]
    return np.uint64(_keys(np.frombuffer(name, np.uint8).reshape(1, _WIDTH))[0])


def _keys(names: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """A number for each row's text up to its closing quote."""
    lengths = (names == ord('"')).argmax(axis=1)
    return np.asarray((names.view(np.uint64) & _MASKS[lengths]) @ _MIX)
