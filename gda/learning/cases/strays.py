"""Faults that got in while the cases were too few, or too coarse, to tell them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gda.learning.cases.distributions import CASES_A_TERM, EXACT, terms
from gda.learning.cases.frames import Plain
from gda.learning.cases.schema import CasesSpec
from gda.learning.cases.views import Case, Cell

MORE, LESS = "more", "less"
_FENCE = 0.75
"""Of the distance between the first decile and the last. For a normal spread, 3.2 deviations."""
_RARE, _MOST_RARE = 5, 0.1
"""Times `improbable`, and at most."""


def strays(cell: Cell, is_number: bool, settings: CasesSpec) -> Iterator[tuple[Case, Plain]]:
    """Rare outcomes that have not come up as often as a flagged one would have to."""
    if len(cell.counts[0]) < 2 or cell.weight < settings.least:
        return
    ways = _sides(cell) if is_number else [row.outcome for row in cell.rows]
    counts: dict[Plain, int] = {}
    for row, way in zip(cell.rows, ways, strict=True):
        counts[way] = counts.get(way, 0) + row.weight
    most = min(settings.patience, min(_RARE * settings.improbable, _MOST_RARE) * cell.weight)
    for row, way in zip(cell.rows, ways, strict=True):
        if row.is_trusted and way is not None and counts[way] < most:
            yield row.case, way


def _sides(cell: Cell) -> list[Plain]:
    """On which side each case lies far from a surface through the others, if it does."""
    values, weights = np.array([(row.outcome, row.weight) for row in cell.rows], float).T
    basis = terms(cell.points.at(np.arange(len(values))), len(values) / CASES_A_TERM).T
    roots, sides = np.sqrt(weights), np.zeros(len(values), int)
    for _ in range(3):
        kept = roots * (sides == 0)
        errors = values - basis @ np.linalg.lstsq(basis * kept[:, None], values * kept, 1e-9)[0]
        order = np.argsort(errors)
        below = np.cumsum(weights[order])
        low, high = errors[order[np.searchsorted(below, [0.1 * below[-1], 0.9 * below[-1]])]]
        fence = _FENCE * (high - low) + EXACT
        sides = (errors > high + fence).astype(int) - (errors < low - fence)
    return [(None, MORE, LESS)[side] for side in sides.tolist()]
