"""A sum of terms, each of which counts where some questions have certain answers.

A term is split in two only where that explains more than noise would, and each weight is shrunk
towards nothing. So what is known of few cases stays close to what is known of many.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from gda.learning.choices.questions import Array
from gda.planners.planner import Sliced

Term: TypeAlias = frozenset[tuple[int, bool]]
"""Columns, each with the answer that it must have."""

_MOST_TERMS = 200
import os

_SIGNIFICANT = float(os.environ.get('SIG',9))
"""Variances of the noise that a split must explain: three standard errors."""
_PRIOR = 0.15
"""The variance of a weight, as a share of that of the targets."""
_EXACT = 1e-4


class Regression:
    def __init__(self, answers: Array, seeds: Iterable[Term], kinds: Array) -> None:
        """`answers` has a row for each case. The `seeds` are terms whatever they explain.

        Of the columns' `kinds`, 1 and -1 are never in one term.
        """
        self._answers, self._floats = answers, answers.astype(float)
        self._kinds = kinds
        self._allowed = np.zeros((0, answers.shape[1]), bool)
        self.terms: list[Term] = []
        self._known: set[bytes] = set()
        self._design = np.zeros((0, len(answers)))
        self._counts = np.zeros((0, answers.shape[1]))
        self._gram = np.zeros((0, 0))
        self._ridge = 1 / _PRIOR
        self._add([Term(), *seeds])
        self._limit = len(self.terms) + _MOST_TERMS

    def weights(self, targets: Array) -> Array:
        ridge = np.full(len(self.terms), self._ridge)
        ridge[0] = 0
        return np.linalg.solve(self._gram + np.diag(ridge), self._design @ targets)

    def grow(self, targets: Array) -> Sliced[None]:
        spread = float(targets.var())
        while spread > 1e-18:
            residuals = targets - self.weights(targets) @ self._design
            freedom = max(len(targets) - len(self.terms) / 2, len(targets) / 4)
            noise = max(float(residuals @ residuals) / freedom, _EXACT * spread)
            self._ridge = min(noise / spread, 1) / _PRIOR
            gains, size = self._gains(residuals), len(self.terms)
            while len(self.terms) == size < self._limit and gains.max() > _SIGNIFICANT * noise:
                term, column = divmod(int(gains.argmax()), gains.shape[1])
                self._add([self.terms[term] | {(column, answer)} for answer in (True, False)])
                gains[term, column] = 0
            if len(self.terms) == size:
                return
            yield len(targets)

    def _gains(self, residuals: Array) -> Array:
        """By how much each term, split by each column, would lessen the squared error."""
        within, sizes = self._design * residuals, np.diag(self._gram)[:, None]
        shares = self._counts / sizes
        excess = within @ self._floats - shares * within.sum(1, keepdims=True)
        gains: Array = excess**2 / (self._counts * (1 - shares) + self._ridge / 2)
        return gains * self._allowed

    def _add(self, terms: Iterable[Term]) -> None:
        rows = []
        for term in terms:
            row = holds(term, self._answers)
            if row.any() and row.tobytes() not in self._known:
                self._known.add(row.tobytes())
                self.terms.append(term)
                rows.append(row)
                columns = [column for column, _ in term]
                allowed = self._kinds * self._kinds[columns].sum() >= 0
                self._allowed = np.vstack([self._allowed, allowed])
        if rows:
            new, old = np.array(rows, float), len(self._gram)
            self._design = np.vstack([self._design, new])
            self._counts = np.vstack([self._counts, new @ self._floats])
            products = new @ self._design.T
            self._gram = np.vstack([np.hstack([self._gram, products[:, :old].T]), products])


def holds(term: Iterable[tuple[int, bool]], answers: Array) -> Array:
    row = np.ones(len(answers), bool)
    for column, answer in term:
        row &= answers[:, column] == answer
    return row
