"""Where an index gets its events: from a trace's files, or one by one from a live agent."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gda.errors import InputError
from gda.inspector.blocks import Record, encode, is_event
from gda.inspector.files import Segment, shelve, spool
from gda.inspector.index import Index


class TraceIndex(Index):
    """The run whose newest segment is at `path`, back to its oldest that is left."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(str(path))
        self._path = Path(path)
        self._segments: list[Segment] = []
        self._turn_to(Segment(self._path))
        self._runs_in_file = self.runs

    def refresh(self) -> bool:
        before = self.runs, self._blocks
        # Looked at first, so that all that was written before a rotation is then read.
        newest = self._replacement()
        self._read(self._segments[-1])
        if newest:
            self._turn_to(newest)
            # An open file keeps its room on the disk, which the trace's limit has to free.
            while len(self._segments) > 1 and self._segments[0].deleted:
                gone = self._segments.pop(0).shelf
                self._blocks = [block for block in self._blocks if block.shelf is not gone]
        return (self.runs, self._blocks) != before

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        if self._runs_in_file > 1:
            notes.append(f"the file holds {self._runs_in_file} runs, and this is the last")
        if cut := self._segments[-1].cut:
            notes.append(f"line {cut} is cut off, so the trace is read up to there")
        return notes

    def run_before(self) -> TraceIndex | None:
        """This agent's last run before this one, if its trace was set aside and is still there."""
        oldest = self._segments[0].path
        own = re.fullmatch(r"(.*)\.([0-9]+)", oldest.stem)
        stem, limit = (own[1], int(own[2])) if own else (oldest.stem, math.inf)
        pattern = re.compile(rf"{re.escape(stem)}\.([0-9]+){re.escape(oldest.suffix)}")
        with suppress(OSError, InputError):
            names = filter(None, map(pattern.fullmatch, os.listdir(oldest.parent)))
            earlier = [(int(name[1]), name[0]) for name in names if int(name[1]) < limit]
            run = TraceIndex(oldest.with_name(max(earlier)[1])) if earlier else None
            if run and run.heading.get("name") == self.heading.get("name"):
                return run
        return None

    def _replacement(self) -> Segment | None:
        try:
            same = os.path.samestat(self._path.stat(), self._segments[-1].identity)
            return None if same else Segment(self._path)
        except (OSError, InputError):
            return None  # Between the renaming of a segment and the first line of the next.

    def _turn_to(self, newest: Segment) -> None:
        known = self._segments[-1].identity if self._segments else None
        # All are opened first, since a running agent may rename or delete them meanwhile.
        fresh = [newest]
        while earlier := fresh[0].earlier():
            if known and os.path.samestat(earlier.identity, known):
                break
            fresh.insert(0, earlier)
        else:
            self._segments, self.heading = [], {}
        for segment in fresh:
            self._segments.append(segment)
            self._read(segment)

    def _read(self, segment: Segment) -> None:
        for block in segment.blocks():
            self._take(block)


class LiveIndex(Index):
    """Events as they arrive. The newest `limit` bytes at most are kept, in temporary files."""

    def __init__(self, name: str, limit: int = 200_000_000) -> None:
        super().__init__(name)
        self._limit, self._shelf, self._seq = limit, spool(name), 0

    def add(self, events: Iterable[Record]) -> None:
        """What is no event, or repeats the last, is passed over."""
        lines: list[bytes] = []
        for event in filter(is_event, events):
            if event["seq"] < self._seq or event["event"] == "run-started":
                # The numbers start again with a new run, whose first lines may have been lost.
                lines, self.heading = [], {}
            elif event["seq"] == self._seq:
                continue
            lines.append(encode(event))
            self._seq = event["seq"] - (event["event"] == "segment-started")
        if self._shelf.file.tell() > self._limit // 2:
            self._blocks = [block for block in self._blocks if block.shelf is self._shelf]
            self._shelf = spool(self.name)
        self._take(shelve(self._shelf, b"".join(lines)))
