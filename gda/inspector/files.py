"""The files of a trace as blocks, while they grow and however they have been saved since."""

from __future__ import annotations

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gda.errors import InputError
from gda.inspector.blocks import BLOCK, OPENING, Block, Record, Shelf, encode, parse
from gda.runtime.segments import LONGEST, check_format, follows, previous_of

# Whether it is on one line or indented over many, an event starts with a brace at the margin.
_EVENTS = re.compile(rb"(?m)^(?=\{)")


def spool(name: str) -> Shelf:
    return Shelf(tempfile.TemporaryFile(buffering=0), name)


def shelve(shelf: Shelf, lines: bytes) -> Block:
    offset = shelf.file.seek(0, os.SEEK_END)
    shelf.file.write(lines)
    return Block(shelf, offset, lines)


class Segment:
    """One file. `cut` is the number of a last line that is not whole."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.shelf = Shelf(path.open("rb"), str(path))
            self.identity = os.fstat(self.shelf.file.fileno())
            if not self.shelf.file.seekable():
                piped, self.shelf = self.shelf, spool(str(path))
                shutil.copyfileobj(piped.file, self.shelf.file)
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None
        self._offset = 3 if self.shelf.read(0, 3) == codecs.BOM_UTF8 else 0
        self._line, self.cut = 1, 0
        self._copy: Shelf | None = None
        self.heading = self._heading()
        check_format(self.heading, str(path))

    @property
    def deleted(self) -> bool:
        return not os.fstat(self.shelf.file.fileno()).st_nlink

    def earlier(self) -> Segment | None:
        """The segment before, if it is still there."""
        path = previous_of(self.path, self.heading)
        with suppress(InputError):  # A running agent may delete it just now.
            if (
                path
                and os.path.isfile(path)
                and follows(self.heading, (found := Segment(path)).heading)
            ):
                return found
        return None

    def blocks(self) -> Iterator[Block]:
        """Of what has been written since the last call."""
        while data := self._whole():
            block = Block(self.shelf, self._offset, data, self._line)
            lines = len(block)
            if not block.native or not data.endswith(b"\n"):
                self._copy = self._copy or spool(str(self.path))
                block = shelve(self._copy, b"".join(map(encode, self._events(data))))
            self._offset, self._line = self._offset + len(data), self._line + lines
            yield block

    def _heading(self) -> Record:
        start = self.shelf.read(self._offset, 4096).lstrip()
        if start.startswith(b"{"):
            first = next((text for text in _EVENTS.split(self._whole(), 2) if text.strip()), b"")
            if event := parse(first):
                return event
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            problem = "this file is in UTF-16; save it as UTF-8"
        elif start.startswith(b"\x1f\x8b"):
            problem = "this file is compressed; unpack it"
        elif not start:
            problem = "this file is empty"
        elif not start.startswith(b"{"):
            problem = "this file is not a trace, which has one JSON object on each line"
        elif self.cut == 1 and b"}\r{" in self.shelf.read(0, 1 << 20):
            problem = "its lines end in CR alone; save it with LF"
        elif self.cut == 1 and start.startswith(OPENING):
            problem = "this trace is cut off within its first line"
        else:
            problem = "this file is not a trace: line 1 is no JSON with event, seq and time"
            problem += " as a text, a whole number and a number"
        raise InputError(f"{self.path}: {problem}")

    def _whole(self) -> bytes:
        """About a block of whole events."""
        size, self.cut = BLOCK, 0
        while len(data := self.shelf.read(self._offset, size)) == size:
            if last := data.rfind(b"\n{", 1) + 1:
                return data[:last]
            if (size := size * 2) > LONGEST:
                raise InputError(f"{self.path}:{self._line}: this line is longer than 128 MB")
        last = data.rfind(b"\n{") + 1
        if not data[last:].strip() or parse(data[last:]):
            return data
        if data[last : last + 2] not in (b"{\n", b"{\r"):
            last = data.rfind(b"\n") + 1
        if last < len(data):
            self.cut = self._line + data.count(b"\n", 0, last)
        return data[:last]

    def _events(self, data: bytes) -> Iterator[Record]:
        line = self._line
        for text in _EVENTS.split(data):
            if event := parse(text):
                yield event
            elif text.strip():
                own, _, rest = text.partition(b"\n")
                line += text.count(b"\n", 0, len(text) - len(rest.lstrip())) if parse(own) else 0
                raise InputError(f"{self.path}:{line}: this line is damaged")
            line += text.count(b"\n")
