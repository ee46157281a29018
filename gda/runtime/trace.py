"""The trace as JSON Lines, in segments that together stay within a limit."""

from __future__ import annotations

import contextlib
import errno
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from gda.cycle.events import Entry, Input, RunStarted
from gda.errors import GdaError, InputError
from gda.knowledge.values import Json
from gda.runtime.archive import Archive
from gda.runtime.segments import SegmentStarted

DEFAULT_LIMIT = 10**9
LEAST_LIMIT = 10**4
_SEGMENTS = 10
_STREAMS = ("/dev", "/dev/fd", "/proc/self/fd")


@dataclass(frozen=True)
class Trace:
    """Where a trace goes, and how many bytes it may take with the earlier ones; `None` for any."""

    path: str | Path
    limit: int | None = DEFAULT_LIMIT

    def __post_init__(self) -> None:
        if self.limit is not None and not self.limit >= LEAST_LIMIT:
            raise InputError(f"{self.path}: a trace's limit must be at least 10 kB")


def record(entry: Entry) -> dict[str, Json]:
    """An entry as one flat object. Fields with no value are left out."""
    seq, time, cause, event = entry
    fields = {"event": event.kind, "seq": seq, "time": time, "cause": cause, **event.__dict__}
    for key in event.optional:
        if fields[key] is None:
            del fields[key]
    return fields


class TraceFile:
    """A sink. The newest lines are at the path; an `Archive` has those that came before."""

    def __init__(self, trace: Trace | str | Path) -> None:
        trace = trace if isinstance(trace, Trace) else Trace(trace)
        self._path = path = Path(trace.path)
        if str(trace.path).endswith(("/", os.sep)):
            raise InputError(f"{trace.path}: this is a folder; name a file, such as run.jsonl")
        self._archive: Archive | None = None
        self._started: Entry | None = None
        self._segment, self._size, self._room = 1, 0, math.inf
        try:
            with contextlib.ExitStack() as undo:
                if not _is_stream(path):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    self._archive = Archive(path, trace.limit)
                    undo.callback(self._archive.close)
                    self._room = trace.limit // _SEGMENTS if trace.limit else math.inf
                    self._archive.inherit()
                self._file = (self._archive.path if self._archive else path).open("ab", buffering=0)
                undo.pop_all()
        except OSError as error:
            # A full disk is no mistake of the user's, and a service should try again.
            kind = GdaError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
            raise kind(f"{path}: cannot write the trace: {error.strerror}") from None

    def __call__(self, entries: Sequence[Entry]) -> None:
        lines = _encode(entries)
        try:
            if self._started and self._size + len(lines) <= self._room:
                self._write(lines)
            else:
                for cycle in _cycles(entries):
                    self._write_cycle(cycle)
        except OSError as error:
            with contextlib.suppress(OSError):
                if self._archive and not self._file.closed:
                    self._file.truncate(self._size)  # A full disk may have taken half a line.
            message = f"{self._path}: cannot write the trace, so the agent stopped"
            raise GdaError(f"{message}: {error.strerror}") from None
        except InputError as error:
            raise GdaError(f"the agent stopped, as it cannot write its trace: {error}") from None

    def close(self) -> None:
        self._file.close()
        if self._archive:
            self._archive.close()

    def _write_cycle(self, cycle: Sequence[Entry]) -> None:
        """An input and what followed from it are never parted."""
        lines, archive = _encode(cycle), self._archive
        if archive and self._started and self._size + len(lines) > self._room:
            self._file.close()
            previous = archive.set_aside()
            self._file = archive.path.open("ab", buffering=0)
            self._segment, self._size = self._segment + 1, 0
            lines = _encode([self._heading(self._started, cycle[0], previous)]) + lines
        if archive and not self._size:
            archive.make_room(max(self._room, len(lines)))
        self._started = self._started or cycle[0]
        self._write(lines)

    def _heading(self, started: Entry, first: Entry, previous: str | None) -> Entry:
        run = started.event
        assert isinstance(run, RunStarted)
        heading = SegmentStarted(
            run.name, run.run, self._segment, previous, started.time, run.knowledge, run.settings
        )
        return Entry(first.seq, first.time, None, heading)

    def _write(self, lines: bytearray) -> None:
        pending = memoryview(lines)
        while pending:
            pending = pending[self._file.write(pending) :]
        self._size += len(lines)


def _is_stream(path: Path) -> bool:
    """A pipe or a device. `/dev/stdout` is one even if the shell has sent it to a file."""
    return os.path.dirname(os.path.abspath(path)) in _STREAMS or (
        path.exists() and not path.is_file()
    )


def _encode(entries: Iterable[Entry]) -> bytearray:
    # Each line is copied and let go at once, as orjson gives even a short one kilobytes.
    lines = bytearray()
    for entry in entries:
        lines += orjson.dumps(record(entry), repr, orjson.OPT_APPEND_NEWLINE)
    return lines


def _cycles(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    start = 0
    for end in range(1, len(entries) + 1):
        if end == len(entries) or isinstance(entries[end].event, Input):
            yield entries[start:end]
            start = end
