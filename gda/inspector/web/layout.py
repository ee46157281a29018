"""Where to draw places that have links but no coordinates: on a grid, if they form one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]

_PIVOTS, _ROUNDS, _MOST_REFINED = 30, 60, 300


def arrange(count: int, links: Sequence[tuple[int, int]]) -> Points:
    """Linked places are about 1 apart, and the first is towards the top left."""
    around: list[list[int]] = [[] for _ in range(count)]
    for a, b in links:
        around[a].append(b)
        around[b].append(a)
    points = _upright(_spread(around), links)
    if not is_grid(_snap(points, around), links) and count <= _MOST_REFINED:
        points = _upright(_refined(points, around), links)
    if is_grid(cells := _snap(points, around), links):
        points = cells
    if np.ptp(points.imag) > np.ptp(points.real) + 1e-6:
        points = points * 1j
    x, y = (v * (1 if v[0] <= v.mean() else -1) for v in (points.real, points.imag))
    return np.asarray(x + 1j * y)


def is_grid(points: Points, links: Sequence[tuple[int, int]]) -> bool:
    """Each has a cell of its own, links join neighbours, and it is more than a few rooms."""
    steps = {complex(points[b] - points[a]) for a, b in links}
    own = len(set(points.tolist())) == len(points) and (points == points.round()).all()
    return bool(own and steps <= {1, -1, 1j, -1j} and len(points) >= 9)


def _hops(around: list[list[int]], start: int) -> list[int]:
    found, queue = {start: 0}, [start]
    for place in queue:
        for other in around[place]:
            if other not in found:
                found[other] = found[place] + 1
                queue.append(other)
    beyond = found[queue[-1]] + 1
    return [found.get(place, beyond) for place in range(len(around))]


def _upright(points: Points, links: Sequence[tuple[int, int]]) -> Points:
    steps = np.array([points[b] - points[a] for a, b in links])
    # Four times an angle is the same for all four directions of a grid.
    turn = np.exp(-1j * np.angle((steps**4).sum()) / 4)
    return np.asarray(points * turn / (abs(steps).mean() or 1))


def _spread(around: list[list[int]]) -> Points:
    """Classical scaling of the distances to a few places that lie far apart."""
    rows = [_hops(around, 0)]
    while len(rows) < min(len(around), _PIVOTS):
        rows.append(_hops(around, int(np.min(rows, axis=0).argmax())))
    squares = np.array(rows, float).T ** 2
    squares -= squares.mean(axis=0)
    axes, weights, _ = np.linalg.svd(squares - squares.mean(axis=1)[:, None], full_matrices=False)
    return np.asarray(axes[:, :2] * np.sqrt(weights[:2]) @ np.array([1, 1j]))


def _refined(points: Points, around: list[list[int]]) -> Points:
    """Stress majorisation."""
    count = len(around)
    hops = np.array([_hops(around, place) for place in range(count)], float)
    # Places with the same links would otherwise lie on each other for good.
    points = points + 1e-3 * np.exp(1j * np.arange(count))
    hops = np.maximum(hops, hops.T)
    pull = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    for _ in range(_ROUNDS):
        apart = points[:, None] - points
        wanted = points + hops * apart / (abs(apart) + 1e-12)
        points = (points + (pull * wanted).sum(axis=1) / pull.sum(axis=1)) / 2
    return np.asarray(points)


def _snap(points: Points, around: list[list[int]]) -> Points:
    """Walk the links, taking each as one step along the axis that it is nearest to."""
    cells, queue = {0: 0j}, [0]
    for place in queue:
        for other in around[place]:
            if other not in cells:
                quarters = round(np.angle(points[other] - points[place]) / (np.pi / 2))
                cells[other] = cells[place] + (1, 1j, -1, -1j)[quarters % 4]
                queue.append(other)
    return np.array([cells.get(place, 0j) for place in range(len(around))])
