"""The nearest of many points, exactly."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]

_FAR = 100.0
_BUCKET = 128
_LOOSE = 4096
"""So many points are quicker to scan than to index."""


class Scale(NamedTuple):
    """Puts a number in standard deviations, which a few wild readings do not stretch."""

    centre: float
    unit: float

    @classmethod
    def of(cls, numbers: Floats) -> Scale | None:
        """`None` if they are all equal."""
        known = np.sort(numbers[~np.isnan(numbers)])
        if not len(known) or known[0] == known[-1]:
            return None
        low, centre, high = known[[len(known) // 10, len(known) // 2, -1 - len(known) // 10]]
        return cls(float(centre), float((high - low) / 2.56 or known.std() or 1))

    def place(self, number: Any) -> float:
        return 0.0 if number is None else max(min((number - self.centre) / self.unit, _FAR), -_FAR)


class Points:
    """The leaves of a k-d tree with their bounding boxes, and the points added since it was built.

    All boxes are measured at once, as descending a tree in Python would take far longer.
    """

    def __init__(self, dimensions: int) -> None:
        self._all, self._size, self._indexed = np.zeros((dimensions, 16)), 0, 0

    def add(self, points: Floats) -> None:
        """One in each column."""
        end = self._size + points.shape[1]
        if end > self._all.shape[1]:
            self._all = np.hstack([self._all[:, : self._size], np.zeros((len(points), end))])
        self._all[:, self._size : end], self._size = points, end

    def at(self, places: Ints) -> Floats:
        return self._all[:, places]

    def nearest(self, point: Floats, count: int) -> tuple[Ints, Floats]:
        """Their places and their squared distances, nearest first."""
        if self._size - self._indexed > _LOOSE:
            self._index()
        places = np.arange(self._indexed, self._size)
        distances = _squares(self._all[:, self._indexed : self._size] - point[:, None])
        if self._indexed:
            column = point[:, None]
            bounds = _squares(column - np.minimum(np.maximum(column, self._lows), self._highs))
            # A few close leaves give a radius, and only leaves within it can improve on them.
            few = min(4 * count // _BUCKET + 2, len(bounds))
            first = np.argpartition(bounds, few - 1)[:few]
            close = self._measure(first, point)
            radius = np.partition(close, count - 1)[count - 1] if len(close) >= count else np.inf
            bounds[first] = np.inf
            rest = np.flatnonzero(bounds < radius)
            leaves = self._places[np.concatenate([first, rest])].ravel()
            places = np.concatenate([leaves, places])
            distances = np.concatenate([close, self._measure(rest, point), distances])
            within = np.flatnonzero(distances <= radius)
            places, distances = places[within], distances[within]
        if len(places) > count:
            best = np.argpartition(distances, count - 1)[:count]
            places, distances = places[best], distances[best]
        order = np.argsort(distances)
        return places[order], distances[order]

    def _measure(self, leaves: Ints, point: Floats) -> Floats:
        gaps = self._leaves[:, leaves].reshape(len(point), -1)
        gaps -= point[:, None]
        return _squares(gaps)

    def _index(self) -> None:
        self._indexed = self._size - self._size % _BUCKET
        work, leaves = [np.arange(self._indexed)], []
        while work:
            places = work.pop()
            if len(places) == _BUCKET:
                leaves.append(places)
                continue
            points, half = self._all[:, places], len(places) // _BUCKET // 2 * _BUCKET
            order = np.argpartition(points[np.ptp(points, axis=1).argmax()], half)
            work += places[order[:half]], places[order[half:]]
        self._places = np.array(leaves)
        self._leaves = np.ascontiguousarray(self._all[:, self._places])
        self._lows, self._highs = self._leaves.min(axis=2), self._leaves.max(axis=2)


def _squares(gaps: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->j", gaps, gaps)
    return squares
