"""The runs that a path stands for, and the steps of each."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

from gda.errors import InputError
from gda.runtime.records import INPUTS
from gda.runtime.segments import OPENINGS, follows, previous_of, read_heading, read_segments

Record: TypeAlias = dict[str, Any]
Step: TypeAlias = list[Record]
"""An input with what followed from it, or a segment's heading, or the end of the run."""

_OPENS_A_STEP = INPUTS | {"segment-started", "run-ended"}
_LINKS = "event", "name", "run", "segment", "previous"


def last_files(path: Path, latest: bool) -> list[Path]:
    """Of each run in a folder, or at a path and set aside from it. The oldest comes first."""
    if path.is_dir():
        files = [file for file in path.glob("*.jsonl") if _is_trace(file)]
        files = [file for file in files if not latest or not is_set_aside(file)]
        if not files:
            raise InputError(f"{path}: this folder has no trace (.jsonl)")
    elif path.is_file() and not latest:
        numbered = re.compile(rf"{re.escape(path.stem)}\.\d+{re.escape(path.suffix)}")
        beside = filter(numbered.fullmatch, os.listdir(path.parent))
        files = [*filter(_is_trace, map(path.with_name, beside)), path]
    else:
        return [path]
    continued = {
        earlier
        for file, heading in zip(files, map(_heading, files), strict=True)
        if (earlier := previous_of(file, heading)) and follows(heading, _heading(earlier))
    }
    return sorted([f for f in files if f == path or f.resolve() not in continued], key=_order)


def is_set_aside(path: Path) -> bool:
    return _order(path)[1] != math.inf


def runs_in(path: Path) -> Iterator[Iterator[Step]]:
    """More than one if a stream was appended to."""
    count: int = 0

    def number(step: Step) -> int:
        nonlocal count
        count += int(step[0]["event"] == "run-started")
        return count

    return (steps for _, steps in groupby(_steps(read_segments(path)), number))


def _steps(lines: Iterable[Record]) -> Iterator[Step]:
    step: Step = []
    for line in lines:
        if step and line["event"] in _OPENS_A_STEP:
            yield step
            step = []
        step.append(line)
    yield step


def _heading(path: Path) -> Record:
    """What links a segment to others. It is empty if the file cannot be read as a trace."""
    with suppress(InputError):
        if os.path.isfile(path):
            heading = read_heading(path)
            return {key: heading[key] for key in _LINKS if key in heading}
    return {}


def _is_trace(path: Path) -> bool:
    """One that is damaged, or of a newer format, must be refused and not passed over."""
    if not os.path.isfile(path):
        return False
    with suppress(OSError), path.open("rb") as file:
        return file.read(100).startswith(OPENINGS) or bool(_heading(path))
    return True


def _order(path: Path) -> tuple[str, float]:
    stem, _, number = path.stem.rpartition(".")
    return (stem, int(number)) if stem and number.isdecimal() else (path.stem, math.inf)
