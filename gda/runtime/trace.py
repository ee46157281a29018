"""The trace as JSON Lines, in segments that together stay within a limit."""

from __future__ import annotations

import contextlib
import errno
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gda.cycle.events import Entry, Input, RunEnded
from gda.errors import GdaError, InputError
from gda.knowledge.values import Json
from gda.runtime.archive import Archive
from gda.runtime.headings import Headings
from gda.runtime.records import encode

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


class TraceFile:
    """A sink. The newest lines are at the path; an `Archive` has those that came before."""

    def __init__(
        self, trace: Trace | str | Path, checkpoint: Callable[[], Json] = lambda: None
    ) -> None:
        """`checkpoint` gives the cycle's state after the last entry so far, if it can just now."""
        trace = trace if isinstance(trace, Trace) else Trace(trace)
        self._path = path = Path(trace.path)
        if str(trace.path).endswith(("/", os.sep)):
            raise InputError(f"{trace.path}: this is a folder; name a file, such as run.jsonl")
        self._archive: Archive | None = None
        self._size, self._room = 0, math.inf
        self._heading_size = 0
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
        self._headings = Headings(path, self._room, self._room * _SEGMENTS, checkpoint)

    def __call__(self, entries: Sequence[Entry]) -> None:
        lines = encode(entries)
        try:
            if self._size and self._fits(lines):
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
        if entries and not isinstance(entries[-1].event, RunEnded):
            self._headings.prepare(self._size - self._heading_size + len(lines))

    def close(self) -> None:
        self._file.close()
        if self._archive:
            self._archive.close()

    def _fits(self, lines: bytearray) -> bool:
        has_room = self._size - self._heading_size + len(lines) <= self._room
        return not lines or (has_room and not self._headings.is_ready)

    def _write_cycle(self, cycle: Sequence[Entry]) -> None:
        """An input and what followed from it are never parted."""
        if not self._size:
            self._open_with(self._headings.first(cycle[0]), encode(cycle[1:]))
        elif self._fits(lines := encode(cycle)):
            self._write(lines)
        else:
            assert self._archive
            self._file.close()
            previous = self._archive.set_aside()
            self._file = self._archive.path.open("ab", buffering=0)
            self._size = 0
            self._open_with(self._headings.next(cycle[0], previous), lines)

    def _open_with(self, heading: Entry, lines: bytearray) -> None:
        opening = encode([heading])
        self._heading_size = len(opening)
        if self._archive:
            self._archive.make_room(len(opening) + max(self._room, len(lines)))
        self._write(opening + lines)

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


def _cycles(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    start = 0
    for end in range(1, len(entries) + 1):
        if end == len(entries) or isinstance(entries[end].event, Input):
            yield entries[start:end]
            start = end
