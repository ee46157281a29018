"""What followed each of a row of cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gda.learning.choices.cases import Case
from gda.learning.choices.questions import Array


@dataclass(frozen=True)
class Horizon:
    discount: float
    credit: float


class Returns:
    def __init__(self, cases: Sequence[Case], horizon: Horizon) -> None:
        self.known = np.array([case.then != "unknown" for case in cases], bool)
        self._rewards = np.array([case.reward for case in cases])
        actions = np.array([case.actions for case in cases])
        self._discounts = horizon.discount**actions * [case.then == "next" for case in cases]
        self._credits = horizon.credit**actions * self._discounts

    def plain(self) -> Array:
        """The rewards alone."""
        zeros = np.zeros(len(self.known))
        return self(zeros, zeros)

    def __call__(self, best: Array, taken: Array) -> Array:
        """Given the worth in each case of the best option, and of the one that was taken."""
        ahead = self._discounts * np.roll(best, -1) - self._credits * np.roll(taken, -1)
        sums, shares, reach = np.where(self.known, self._rewards + ahead, taken), self._credits, 1
        # Each sum takes in a share of the next, and each turn doubles how far that has gone.
        while reach < len(sums) and shares.max() > 1e-9:
            sums[:-reach] += shares[:-reach] * sums[reach:]
            shares, reach = shares * np.roll(shares, -reach), 2 * reach
        return sums
