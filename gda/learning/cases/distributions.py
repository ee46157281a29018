"""What similar cases say of one fact: chances for its values, or a spread of numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from gda.knowledge.values import Value
from gda.learning.cases.nearest import Floats, Ints

EXACT = 1e-6
"""Numbers that are closer than this differ only by rounding."""
CASES_A_TERM, _MANY = 4, 16


@dataclass(frozen=True)
class Chances:
    """Of a fact that is true, false or an object."""

    counts: Mapping[Value, float]
    cases: int
    """How many similar ones it rests on; 0 if it comes from the model or from unlike states."""

    def chance(self, value: Value) -> float:
        return self.counts.get(value, 0) / sum(self.counts.values())

    @property
    def likeliest(self) -> Value:
        return max(self.counts, key=self.counts.__getitem__)

    def rarity(self, value: Value) -> float:
        """The chance of a value that is no likelier. Those seen once stand for the unseen."""
        own = max(self.counts.get(value, 0), 1)
        return sum(n for n in self.counts.values() if n <= own) / sum(self.counts.values())


@dataclass(frozen=True, eq=False)
class Spread:
    """Of a number: the values of similar cases in rising order, each adapted to this state."""

    values: Floats
    counts: Floats
    cases: int
    error: float = 0.0
    """The standard error of that adaptation."""

    @property
    def mean(self) -> float:
        return float(self.values @ self.counts / self.counts.sum())

    def quantile(self, level: float) -> float:
        below = np.cumsum(self.counts)
        return float(self.values[np.searchsorted(below[:-1], level * below[-1])])

    def rarity(self, value: float, slack: float = 0.0) -> float:
        """The chance of a value as far out on either side, or in as empty a gap.

        Each case is blurred by how far apart the cases lie around it.
        """
        values, shares = self.values, self.counts / self.counts.sum()
        reach = math.isqrt(len(values) - 1)
        widths = np.zeros(len(values))
        if reach:
            spans = values[reach:] - values[:-reach]
            widths[:-reach], widths[-reach:] = spans, spans[-reach:]
            np.minimum(widths[reach:], spans, out=widths[reach:])
            # A value that keeps coming up is a point, unless there are many that do.
            widths /= 2 * self.counts / (self.counts.min() if len(values) > _MANY else 1)
        widths += self.error / 2 + slack / 4 + EXACT
        slopes = np.tanh((value - values) / (2 * widths))
        tails = 1 - abs(slopes @ shares)
        density = (1 - slopes * slopes) / widths @ shares / 4
        gap = 4 * density * (values[-1] - values[0] + widths.max())
        return abs(round(float(min(tails, gap)), 9))


def adapt(offsets: Floats, values: Floats, counts: Floats, votes: Floats, cases: int) -> Spread:
    """Move each case to the state asked about, along a surface fitted by their `votes`.

    `offsets` has a column for each case. What is left of a case is its error when it is left out.
    """
    error, total = 0.0, votes.sum()
    if len(offsets) and values.min() < values.max():
        basis = terms(offsets, total / CASES_A_TERM)
        weighted = basis * votes
        normal = weighted @ basis.T
        # Features may be constant here, or follow from each other.
        diagonal = normal.reshape(-1)[len(basis) + 1 :: len(basis) + 1]
        diagonal += 1e-10 * (diagonal + total)
        inverse = np.linalg.inv(normal)
        fit, leverages = inverse @ (weighted @ values), ((inverse @ basis) * basis).sum(axis=0)
        errors = (values - fit @ basis) / np.maximum(1 - leverages * (votes > 0), 0.1)
        error = math.sqrt(max(inverse[0, 0] - 1 / total, 0) * (errors * errors @ votes) / total)
        values = fit[0] + errors
    order = np.argsort(values)
    return Spread(values[order], counts[order], cases, error)


def terms(points: Floats, most: float) -> Floats:
    """A row of ones; then the coordinates, and then their products, as far as there is room."""
    rows = [np.ones((1, points.shape[1]))]
    left, right = _pairs(len(points))
    if len(points) < most:
        rows.append(points)
    if len(points) + len(left) < most:
        rows.append(points[left] * points[right])
    return np.concatenate(rows)


@cache
def _pairs(count: int) -> tuple[Ints, Ints]:
    left, right = np.triu_indices(count)
    return left, right
