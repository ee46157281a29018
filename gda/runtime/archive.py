"""The earlier traces of one path: set aside under numbers, and deleted oldest first.

A trace does not say where it was written, so a hidden list beside it names the files that were set
aside, each with its size and time. Nothing else is ever deleted. The list is also the path's lock.
"""

from __future__ import annotations

import contextlib
import logging
import os
import re
from itertools import count
from pathlib import Path
from typing import BinaryIO

from gda.errors import InputError
from gda.runtime.locks import try_lock
from gda.runtime.segments import OPENINGS

MOST_FILES = 10_000
_UNLIMITED = b"unlimited\n"
_LISTED = re.compile(rb"^(\d{1,18}) (\d{1,18}) (-?\d{1,20})\n", re.MULTILINE)
_BLOCK = 2**16

_log = logging.getLogger("gda")


class Archive:
    def __init__(self, path: Path, limit: int | None) -> None:
        self.path = Path(os.path.realpath(path))
        self._shown, self._limit, self._has_warned = path, limit, False
        self._list_path = self.path.with_name(f".{self.path.name}.list")
        self._was_listed = self._list_path.exists()
        self._list = self._lock()
        text = self._list.read()
        self._unlimited = _UNLIMITED in text
        """The trace at the path was written with no limit, so it is meant to be kept."""
        self._files = {int(n): (int(size), int(time)) for n, size, time in _LISTED.findall(text)}
        self._last = max(self._files, default=0)

    def inherit(self) -> None:
        """Clear the path of what an earlier run left there."""
        size = self.path.stat().st_size if self.path.exists() else 0
        too_big = self._limit is not None and size > self._limit and not self._unlimited
        name = self.set_aside(listed=not (self._unlimited or too_big))
        if name and too_big:
            _log.warning("%s: the last trace is over the limit, and kept as %s", self._shown, name)
        self._unlimited = self._limit is None
        self._save()

    def set_aside(self, listed: bool = True) -> str | None:
        """Give the trace at the path the next number. Its new name, if there was one."""
        if not self.path.exists():
            return None
        with self.path.open("rb") as file:
            head = file.read(max(map(len, OPENINGS)))
        cut_short = self._was_listed and any(opening.startswith(head) for opening in OPENINGS)
        if head.startswith(OPENINGS) or cut_short or not head:
            if not _mend(self.path):
                return None
        elif self._was_listed and not head.strip(b"\0"):
            listed = False  # A power cut can leave zeros for lines, but so can much else.
        else:
            raise InputError(f"{self._shown}: this file exists and is not a trace; name another")
        self._last = next(n for n in count(self._last + 1) if not os.path.lexists(self._named(n)))
        if listed:
            self._files[self._last] = _mark(self.path)
            self._save()  # Before the renaming, so that no crash can leave a file uncounted.
        return self.path.rename(self._named(self._last)).name

    def make_room(self, size: float) -> None:
        """Delete the oldest files, until the rest and `size` more bytes are within the limit."""
        if self._limit is None or not self._files:
            return
        # A file that was moved, replaced or edited is somebody else's now.
        files = {n: mark for n, mark in self._files.items() if _mark(self._named(n)) == mark}
        total = size + sum(length for length, _ in files.values())
        for number in sorted(files):
            if total <= self._limit and len(files) <= MOST_FILES:
                break
            self._named(number).unlink(missing_ok=True)
            total -= files.pop(number)[0]
            if not self._has_warned:
                self._has_warned = True
                said = "%s: the traces have reached their limit; deleting the oldest, from %s on"
                _log.warning(said, self._shown, self._named(number).name)
        self._files = files
        self._save()

    def close(self) -> None:
        if not (self._list.closed or self._files or self._unlimited):
            with contextlib.suppress(OSError):
                self._list_path.unlink()
        self._list.close()

    def _named(self, number: int) -> Path:
        return self.path.with_name(f"{self.path.stem}.{number}{self.path.suffix}")

    def _lock(self) -> BinaryIO:
        while True:
            handle = os.open(self._list_path, os.O_RDWR | os.O_CREAT, 0o666)
            file = os.fdopen(handle, "r+b", buffering=0)
            if not try_lock(handle):
                file.close()
                raise InputError(f"{self._shown}: another agent is writing here; name another")
            if os.fstat(handle).st_nlink:
                return file
            file.close()  # Its last holder has just removed it.

    def _save(self) -> None:
        lines = [b"%d %d %d\n" % (number, *mark) for number, mark in self._files.items()]
        self._list.seek(0)
        self._list.write(b"".join(lines) + _UNLIMITED * self._unlimited)
        self._list.truncate()


def _mend(path: Path) -> int:
    """Cut off the half line that a crash may have left. How many bytes remain."""
    with path.open("rb") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(end - _BLOCK, 0))
            end = start + file.read(end - start).rfind(b"\n") + 1
            if end > start:
                break
    if end < size:
        os.truncate(path, end)
    return end


def _mark(path: Path) -> tuple[int, int]:
    try:
        status = path.lstat()
    except FileNotFoundError:
        return -1, -1
    return status.st_size, status.st_mtime_ns
