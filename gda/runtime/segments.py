"""The files that one run's trace is split over, and reading them as one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from gda.cycle.events import TRACE_FORMAT, Event
from gda.errors import InputError
from gda.knowledge.values import Json

OPENINGS = b'{"event":"run-started"', b'{"event":"segment-started"'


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


def read_trace(path: str | Path) -> Iterator[dict[str, Any]]:
    """The events of a run, from its oldest segment that is left to the one at `path`.

    The first is `run-started`, or `segment-started` if the beginning has been deleted. A last line
    that a crash cut short, or that is being written, is left out.
    """
    with ExitStack() as stack:
        try:
            # All are opened first, since a running agent may rename or delete them meanwhile.
            files = [stack.enter_context(Path(path).open("rb"))]
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None
        if not (heading := _heading(files[0])):
            raise InputError(f"{path}: this file is not a trace")
        while isinstance(name := heading.get("previous"), str):
            earlier = Path(path).resolve().parent / Path(name).name
            if not earlier.is_file():
                break
            file = stack.enter_context(earlier.open("rb"))
            if not _follows(heading, before := _heading(file)):
                break
            heading = before
            files.append(file)
        for file in reversed(files):
            yield from _events(file, skip=file is not files[-1])


def previous_segment(path: Path) -> Path | None:
    """Of a trace that can be read."""
    with path.open("rb") as file:
        name = _heading(file).get("previous")
    return path.resolve().parent / Path(name).name if isinstance(name, str) else None


def _heading(file: BinaryIO) -> dict[str, Any]:
    line = file.readline(100)
    if line.startswith(OPENINGS) and not line.endswith(b"\n"):
        line += file.readline()
    file.seek(0)
    try:
        return dict(orjson.loads(line)) if line.startswith(OPENINGS) else {}
    except ValueError:
        return {}


def _follows(later: dict[str, Any], earlier: dict[str, Any]) -> bool:
    same = all(earlier.get(key) == later.get(key) for key in ("name", "run"))
    return bool(earlier) and same and earlier.get("segment", 1) + 1 == later.get("segment")


def _events(file: BinaryIO, skip: bool) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(file, 1):
        if line.endswith(b"\n") and not (skip and number == 1) and line.strip():
            try:
                yield orjson.loads(line)
            except ValueError:
                raise InputError(f"{file.name}:{number}: this line is damaged") from None
