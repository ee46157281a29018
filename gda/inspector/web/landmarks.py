"""Where in a whole trace the surprises, failures, goals and commands are."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import ArrayLike

from gda.inspector.blocks import Record
from gda.inspector.history import BIRTHS
from gda.inspector.index import Index

_BINS = 240
_KINDS = {
    "surprise": ("discrepancy-detected",),
    "goal": BIRTHS,
    "command": ("action-dispatched",),
}
_FAILURES = ("goal-failed", "action-timed-out", "aborted", "invariant-broken", "sense-failed")
_GROUPS = {
    kind: group for group, kinds in (_KINDS | {"failure": _FAILURES}).items() for kind in kinds
}


def group_of(event: Record) -> str | None:
    failed = event["event"] == "action-ended" and event.get("status") == "failed"
    return "failure" if failed else _GROUPS.get(event["event"])


def spread(places: ArrayLike, first: int, last: int) -> list[int]:
    return list(np.histogram(places, _BINS, (first, max(last, first + 1)))[0].tolist())


class Landmarks:
    def __init__(self, index: Index) -> None:
        self._index, self._failures, self._seen = index, list[int](), 0
        """A failed action is known only by a field, so failures are searched for, and kept."""

    def overview(self, first: int, last: int) -> dict[str, list[int]]:
        """How many of each fall in equal parts of the trace."""
        index = self._index
        found = {g: spread(index.places(*kinds), 0, len(index) - 1) for g, kinds in _KINDS.items()}
        return found | {"failure": spread(self._failed(last), first, last)}

    def beyond(self, first: int, last: int) -> dict[str, list[int | None]]:
        """Of each, the nearest before `first` and after `last`."""
        index, failures = self._index, self._failures
        found = {
            group: [
                event["seq"] if event else None
                for event in (
                    index.last(*kinds, before=first),
                    next(index.select(*kinds, after=last), None),
                )
            ]
            for group, kinds in _KINDS.items()
        }
        places = bisect_left(failures, first) - 1, bisect_right(failures, last)
        return found | {
            "failure": [failures[n] if 0 <= n < len(failures) else None for n in places]
        }

    def _failed(self, last: int) -> list[int]:
        select, after, before = self._index.select, self._seen, last + 1
        found = [
            *select(*_FAILURES, after=after, before=before),
            *select("action-ended", having={"status": "failed"}, after=after, before=before),
        ]
        self._failures += sorted(event["seq"] for event in found)
        self._seen = last
        return self._failures
