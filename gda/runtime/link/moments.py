"""Which of a run of readings the agent should see, besides the last: the brief and the extreme."""

from __future__ import annotations

import math
from collections.abc import Sequence

from gda.knowledge.values import Json

_FEW_CHANGES = 8
_MOST_QUIET, _MOST_OTHERS = 1000, 100
"""What is kept delays what comes after it, so chatter and noise get little room."""
_NUMBER = object()


def is_number(value: Json) -> bool:
    return type(value) in (float, int) and -1e300 < value < 1e300


class _Course:
    """How one fact went. A stretch is where it keeps one value, or stays a number."""

    __slots__ = ("changes", "ends", "high", "kind", "last", "low", "number", "value")

    def __init__(self, kind: object) -> None:
        self.kind, self.changes, self.last = kind, 0, 0
        self.value: Json = None
        self.ends: list[tuple[object, int]] = []
        self.low, self.high = (math.inf, 0), (-math.inf, 0)
        self.number: int | None = None
        """The last reading that was a number. What follows it may be unreadable."""


def moments(run: Sequence[dict[str, Json]]) -> list[int]:
    """The readings after which the agent should look: the brief ones, quietest fact first."""
    courses: dict[str, _Course] = {}
    for index, facts in enumerate(run):
        for key, value in facts.items():
            kind = _NUMBER if is_number(value) else value
            course = courses.get(key) or courses.setdefault(key, _Course(kind))
            if kind != course.kind:
                course.changes += 1
                ends = course.ends
                # Of a fact that chatters, only a value that it has not had yet is worth a look.
                if course.changes <= _FEW_CHANGES or (
                    len(ends) < 2 * _FEW_CHANGES and all(course.kind != had for had, _ in ends)
                ):
                    ends.append((course.kind, course.last))
            course.kind, course.last, course.value = kind, index, value
            if kind is _NUMBER:
                course.number = index
                if value < course.low[0]:
                    course.low = value, index
                if value > course.high[0]:
                    course.high = value, index
    ranked: list[tuple[float, int]] = []
    for course in courses.values():
        ranked += [(course.changes, index) for _, index in course.ends]
        if course.number is not None and course.kind is not _NUMBER:
            ranked.append((course.changes, course.number))
        for extreme, index in course.low, course.high:
            if math.isfinite(extreme) and extreme != course.value:
                ranked.append((math.inf, index))
    quiet = {index for changes, index in ranked if changes <= _FEW_CHANGES}
    best = list(dict.fromkeys(index for _, index in sorted(ranked)))
    return best[: min(len(quiet), _MOST_QUIET) + _MOST_OTHERS]
