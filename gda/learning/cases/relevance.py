"""Which features an outcome depends on.

A feature is taken if cases that are alike in it are also alike in what the features so far leave
unexplained. The test is Zheng's, which does not take the noise to be the same everywhere.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gda.learning.cases.distributions import EXACT, terms
from gda.learning.cases.frames import Feature, Plain
from gda.learning.cases.nearest import Floats, Ints, Scale

_SIGNIFICANT = 5.0
"""In standard deviations. Dozens of features are tried, and again at every review."""
_WORTH = 0.01
"""Of what is unexplained. Each feature leaves fewer cases that are similar."""
_MOST_FEATURES, _MOST_NUMBERS, _MOST_OUTCOMES = 8, 4, 8
_BINS = 0.25, 0.5, 0.75
_CASES_A_TERM, _WIDEST = 6, 10


class Column(NamedTuple):
    groups: Ints
    """Equal values, or for a number, quartiles."""
    exact: Ints
    """What similar cases must share: the value, or whether a number is known."""
    numbers: Floats | None


def column(values: Sequence[Plain], is_number: bool) -> Column:
    if not is_number:
        known = {value: code for code, value in enumerate(dict.fromkeys(values))}
        codes = np.fromiter(map(known.__getitem__, values), np.intp, len(values))
        return Column(codes, codes, None)
    numbers = np.array(values, float)
    unknown = np.isnan(numbers)
    if (scale := Scale.of(numbers)) is None:
        return Column(unknown.astype(np.intp), unknown.astype(np.intp), None)
    rest = np.sort(numbers[~unknown])
    edges = rest[(np.array(_BINS) * len(rest)).astype(int)]
    groups = np.searchsorted(edges, numbers)
    if edges[0] == edges[-1]:  # Most are equal, so tell those from the ones on either side.
        groups += np.searchsorted(edges, numbers, "right")
    scaled = np.where(unknown, 0, (numbers - scale.centre) / scale.unit).clip(-_WIDEST, _WIDEST)
    return Column(np.where(unknown, 0, groups + 1), unknown.astype(np.intp), scaled)


def relevant(
    features: Sequence[Feature],
    columns: Sequence[Column],
    given: Sequence[int],
    outcomes: Sequence[Plain],
    is_number: bool,
) -> list[int]:
    """The given features, and those that help."""
    if is_number:
        targets = np.array([outcomes], float)
    else:
        codes = column(outcomes, False).groups
        targets = (np.argsort(-np.bincount(codes))[:_MOST_OUTCOMES, None] == codes).astype(float)
        targets = targets[:1] if len(targets) == 2 else targets
    chosen = list(given)
    untried = [i for i, c in enumerate(columns) if i not in given and np.ptp(c.groups)]
    while len(chosen) - len(given) < _MOST_FEATURES:
        cells, errors = _unexplained([columns[i] for i in chosen], targets, is_number)
        has_room = sum(columns[i].numbers is not None for i in chosen) < _MOST_NUMBERS
        for rank in 0, 1:
            gains = {
                i: gain
                for i in untried
                if features[i].rank == rank
                and (has_room or columns[i].numbers is None)
                and (gain := _gain(columns[i], cells, errors))
            }
            if gains:
                break
        else:
            break
        chosen.append(max(gains, key=gains.__getitem__))
        untried.remove(chosen[-1])
    # An early choice may only have stood in for later ones.
    for i in chosen[len(given) : -1]:
        others = [columns[j] for j in chosen if j != i]
        if not _gain(columns[i], *_unexplained(others, targets, is_number)):
            chosen.remove(i)
    return chosen


def _unexplained(
    columns: Sequence[Column], targets: Floats, is_number: bool
) -> tuple[Ints, Floats]:
    """Each case's cell, and its distance from a surface that is fitted to that cell."""
    cells = np.zeros(targets.shape[1], np.intp)
    for each in columns:
        cells = _cross(cells, each.exact)
    numbers = [each.numbers for each in columns if each.numbers is not None]
    points, surfaces = np.reshape(numbers, (len(numbers), len(cells))), []
    for rows in np.split(np.argsort(cells), np.cumsum(np.bincount(cells))[:-1]):
        basis = terms(points[:, rows], len(rows) / _CASES_A_TERM)
        if len(basis) > 1:
            surfaces.append((rows, basis, np.linalg.pinv(basis @ basis.T, 1e-12, True) @ basis))

    def less_surfaces(values: Floats) -> Floats:
        errors = values - [(np.bincount(cells, row) / np.bincount(cells))[cells] for row in values]
        for rows, basis, inverse in surfaces:
            errors[:, rows] -= errors[:, rows] @ inverse.T @ basis
        return errors

    errors = less_surfaces(targets)
    # A few gross faults would drown everything else.
    low, high = np.sort(errors[0])[[len(cells) // 10, -1 - len(cells) // 10]]
    if is_number and high - low > EXACT:
        errors = less_surfaces(errors.clip(2 * low - high, 2 * high - low))
    errors[np.abs(errors) < EXACT] = 0
    return cells, errors


def _gain(candidate: Column, cells: Ints, errors: Floats) -> float:
    """How much of the errors it explains, over all cells or within each; 0 if that may be luck."""
    crossed = _cross(cells, candidate.groups)
    gains = [_likeness(errors, g, np.bincount(g)) for g in (candidate.groups, crossed)]
    if (numbers := candidate.numbers) is not None:
        # A steady trend shows sooner than differences between quartiles.
        offsets = numbers - (np.bincount(cells, numbers) / np.bincount(cells))[cells]
        gains.append(_likeness(errors * offsets, cells, np.bincount(cells, offsets * offsets)))
    return max(gains) if max(gains) > _WORTH * (errors * errors).sum() else 0.0


def _likeness(errors: Floats, groups: Ints, sizes: Floats | Ints) -> float:
    weights, gain, variance = 1 / np.maximum(sizes, 1e-3), 0.0, 0.0
    for row in errors:
        square = row * row
        sums, squares, fourths = (np.bincount(groups, x) for x in (row, square, square * square))
        gain += float((sums * sums - squares) @ weights)
        variance += 2 * float((squares * squares - fourths) @ (weights * weights))
    return gain if variance > 0 and gain > _SIGNIFICANT * variance**0.5 else 0.0


def _cross(first: Ints, second: Ints) -> Ints:
    """A small number for each pair of values."""
    pairs = first * (second.max() + 1) + second
    codes: Ints = (np.cumsum(np.bincount(pairs) > 0) - 1)[pairs]
    return codes
