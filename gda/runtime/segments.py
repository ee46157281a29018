"""The files that one run's trace is split over, and reading them as one."""

from __future__ import annotations

import codecs
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from gda.cycle.events import TRACE_FORMAT, Event
from gda.errors import InputError
from gda.knowledge.values import Json

OPENINGS = b'{"event":"run-started"', b'{"event":"segment-started"'
LONGEST = 1 << 27

_HEADINGS = "run-started", "segment-started"
_SIGNS = {
    (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "is compressed; unpack it",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is in UTF-16; save it as UTF-8",
    (b"{\n", b"{\r"): "is not a trace, which has an event a line; 'jq -c .' would make it so",
}

_log = logging.getLogger("gda")


class SegmentStarted(Event):
    """The first line of each segment but a run's first. It has the `seq` of the line after it."""

    name: str
    run: str
    segment: int
    previous: str | None
    """The file that holds the segment before, in the same folder."""
    started: float
    knowledge: str
    settings: dict[str, Json]
    format: int = TRACE_FORMAT
    sources: dict[str, Json] | None = None
    checkpoint: dict[str, Json] | None = None


def read_trace(path: str | Path) -> Iterator[dict[str, Any]]:
    """The events of a run, from its oldest segment that is left to the one at `path`.

    The first is `run-started`, or `segment-started` if the beginning has been deleted. A last line
    that a crash cut short is left out, with a warning.
    """
    for number, line in enumerate(read_segments(path)):
        if not number or line["event"] != "segment-started":
            yield line


def read_segments(path: str | Path) -> Iterator[dict[str, Any]]:
    """The same with the heading of every segment."""
    with ExitStack() as stack:
        # All are opened first, since a running agent may rename or delete them meanwhile.
        files = [stack.enter_context(_open(Path(path)))]
        headings = [_heading(files[0])]
        while (earlier := previous_of(Path(path), headings[-1])) and os.path.isfile(earlier):
            file = stack.enter_context(_open(earlier))
            try:
                before = _heading(file)
            except InputError:
                break
            if not follows(headings[-1], before):
                break
            files.append(file)
            headings.append(before)
        for heading, file in zip(headings[::-1], files[::-1], strict=True):
            yield heading
            yield from _events(file)


def read_heading(path: Path) -> dict[str, Any]:
    """Of this file alone."""
    with _open(path) as file:
        return _heading(file)


def previous_of(path: Path, heading: Mapping[str, Any]) -> Path | None:
    name = heading.get("previous")
    return path.resolve().parent / Path(name).name if isinstance(name, str) else None


def follows(later: Mapping[str, Any], earlier: Mapping[str, Any]) -> bool:
    """Whether two headings are those of one run's consecutive segments."""
    same = all(earlier.get(key) == later.get(key) for key in ("name", "run"))
    number = earlier.get("segment", 1)
    return same and isinstance(number, int) and number + 1 == later.get("segment")


def check_format(heading: Mapping[str, Any], name: str) -> None:
    if (found := heading.get("format", 1)) not in range(1, TRACE_FORMAT + 1):
        raise InputError(
            f"{name}: this trace has format {found!r:.20}, and this gda reads up to format "
            f"{TRACE_FORMAT}; upgrade gda"
        )


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def _heading(file: BinaryIO) -> dict[str, Any]:
    line = file.readline(LONGEST).removeprefix(codecs.BOM_UTF8)
    if (event := _parse(line)) is not None:
        check_format(event, file.name)
        if event["event"] in _HEADINGS:
            return event
        raise InputError(f"{file.name}: this trace lacks its first line, {_HEADINGS[0]}")
    if line.startswith(OPENINGS):
        flaw = "damaged" if line.endswith(b"\n") else "cut off"
        raise InputError(f"{file.name}: this trace is {flaw} within its first line")
    causes = [cause for signs, cause in _SIGNS.items() if line.startswith(signs)]
    problem = causes[0] if causes else "is not a trace" if line else "is empty"
    raise InputError(f"{file.name}: this file {problem}")


def _events(file: BinaryIO) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(file, 2):
        if (event := _parse(line)) is not None:
            if event["event"] in _HEADINGS:
                check_format(event, file.name)
            yield event
        elif line.strip() and line.endswith(b"\n"):
            raise InputError(f"{file.name}:{number}: this line is damaged")
        elif line.strip():
            _log.warning("%s:%d: the trace is cut off within this line", file.name, number)
            return  # The rest of it may be written by now.


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        event = orjson.loads(line)
    except ValueError:
        return None
    return event if type(event) is dict and type(event.get("event")) is str else None
