"""An action's cases as one outcome sees them: by the features that matter to it."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gda.learning.cases.frames import SAME, Plain, Situation
from gda.learning.cases.nearest import Floats, Points, Scale

_MOST_NEAR = 256
_CLOSE = 1.0
"""A state is unlike all cases if none is within so many standard deviations of it."""
_WILD = 100.0
"""The square of a distance beyond which a case would only bend the fit."""
_FEW = 4
"""With fewer cases than this, a cell borrows the answer of the most similar one."""


@dataclass(eq=False, slots=True)
class Case:
    situation: Situation
    outcomes: list[Plain]
    """One for each aspect; `None` where it was not seen, or has been forgotten."""
    count: int = 1
    doubts: dict[int, Plain] = field(default_factory=dict)
    """The aspects that were improbable, each with the way in which it was."""


class Row(NamedTuple):
    case: Case
    outcome: Any
    weight: int
    is_trusted: bool


class Near(NamedTuple):
    outcomes: Sequence[Any]
    counts: Sequence[float]
    offsets: Floats
    """From the state asked about, with a column for each outcome."""
    cases: int
    trusted: Sequence[bool] = ()
    """Which are, if some are not."""


Key: TypeAlias = tuple[Hashable, ...]


class Cell:
    """The cases that are equal in every discrete feature that matters."""

    def __init__(self, dimensions: int) -> None:
        self.rows: list[Row] = []
        self.points = Points(dimensions)
        self.counts: tuple[Counter[Any], Counter[Any]] = Counter(), Counter()
        """Of each outcome: among all, and among those that are trusted."""
        self.weight = self.doubted = 0


class View:
    def __init__(
        self, rows: Sequence[Row], features: dict[int, bool], strict: Iterable[int], is_number: bool
    ) -> None:
        """`features` says of each whether it is a number. No answer crosses a `strict` one."""
        self._is_number, self._unmoved = is_number, 0.0 if is_number else SAME
        self._scales: dict[int, Scale] = {}
        for i in [i for i, is_numeric in features.items() if is_numeric]:
            if scale := Scale.of(np.array([row.case.situation[i] for row in rows], float)):
                self._scales[i] = scale
        self._exact = [i for i in features if i not in self._scales]
        self._strict = [self._exact.index(i) for i in strict if not features[i]]
        self.cells: dict[Key, Cell] = {}
        self.has_changes = False
        groups = defaultdict[Key, list[Row]](list)
        for row in rows:
            groups[self.key(row.case.situation)].append(row)
        for key, group in groups.items():
            self._extend(key, group)

    def key(self, situation: Situation) -> Key:
        return *[situation[i] for i in self._exact], *[situation[i] is None for i in self._scales]

    def add(self, row: Row) -> None:
        self._extend(self.key(row.case.situation), [row])

    def near(self, situation: Situation, least: int, trusted: bool) -> Near | None:
        """The most similar cases. Without `trusted`, unlike ones make do where there are none."""
        key = self.key(situation)
        own = cell = self.cells.get(key)
        if not trusted and (cell is None or cell.weight < _FEW):
            cell = self._most_like(key)
        if cell is None:
            return None
        counts, is_close = cell.counts[trusted], cell is own
        is_small = not self._is_number or len(counts) <= _MOST_NEAR
        if (not self._scales and is_small) or (len(cell.counts[0]) == 1 and not self._is_number):
            return Near([*counts], [*counts.values()], _NOWHERE, counts.total() * is_close)
        offsets = _NOWHERE
        if self._scales:
            # More cases allow a closer look and a larger sample, so both errors go to zero.
            wanted = max(min(6 * math.isqrt(cell.weight), _MOST_NEAR), 2 * least)
            point = self._points([situation])
            places, distances = cell.points.nearest(point[:, 0], wanted)
            is_close &= bool(distances[0] <= _CLOSE)
            places = places[distances <= _WILD + 4 * distances[0]]
            rows = [cell.rows[place] for place in places.tolist()]
            offsets = cell.points.at(places) - point
        else:
            rows = cell.rows[-max(_MOST_NEAR, 2 * least) :]
        _, outcomes, weights, are_trusted = zip(*rows, strict=True)
        if trusted and not all(are_trusted):
            offsets = offsets[:, are_trusted] if self._scales else offsets
            outcomes = tuple([row.outcome for row in rows if row.is_trusted])
            weights = tuple([row.weight for row in rows if row.is_trusted])
        mixed = () if trusted or len(set(are_trusted)) == 1 else are_trusted
        return Near(outcomes, weights, offsets, sum(weights) * is_close, mixed)

    def _most_like(self, key: Key) -> Cell | None:
        def unlikeness(other: Key) -> tuple[bool, int, int]:
            weight = self.cells[other].weight
            return weight < _FEW, sum(a != b for a, b in zip(key, other, strict=True)), -weight

        keys = [other for other in self.cells if all(key[i] == other[i] for i in self._strict)]
        return self.cells[min(keys, key=unlikeness)] if keys else None

    def _points(self, situations: Sequence[Any]) -> Floats:
        coordinates = [[each.place(s[i]) for s in situations] for i, each in self._scales.items()]
        return np.array(coordinates, ndmin=2) if coordinates else np.zeros((0, len(situations)))

    def _extend(self, key: Key, rows: Sequence[Row]) -> None:
        cell = self.cells.get(key) or self.cells.setdefault(key, Cell(len(self._scales)))
        cell.rows += rows
        cell.points.add(self._points([row.case.situation for row in rows]))
        every, trusted = cell.counts
        for _, outcome, weight, is_trusted in rows:
            cell.weight += weight
            every[outcome] = every.get(outcome, 0) + weight
            if is_trusted:
                trusted[outcome] = trusted.get(outcome, 0) + weight
            else:
                cell.doubted += weight
            self.has_changes |= outcome != self._unmoved


_NOWHERE: Floats = np.zeros((0, 0))
