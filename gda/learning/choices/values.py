"""What each option is worth, fitted to all the cases at once.

The target of a case is its reward, the worth of the best option in the next case, and a share of
the surprise in that one's own target: Q*(lambda). So a later choice that was only exploration is
not held against an earlier one, and old cases stay good as the policy changes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gda.learning.choices.cases import Case, Features
from gda.learning.choices.questions import Array, questions_for
from gda.learning.choices.regression import Regression, Term, holds
from gda.planners.planner import Sliced

CONTEXT, STRAYED = "(context)", "(strayed)"
_ROUNDS, _SWEEPS = 3, 12


@dataclass(frozen=True)
class Horizon:
    discount: float
    credit: float


class Values:
    """Only options that have been tried have a worth."""

    def fit(self, cases: Sequence[Case], horizon: Horizon) -> Sliced[Self]:
        """Of one case at least, it must be known what followed."""
        known = np.array([case.then != "unknown" for case in cases])
        tried = dict.fromkeys(case.chosen for case in cases if case.then != "unknown")
        self.options = {option: i for i, option in enumerate(tried)}
        rows = [case.features | {CONTEXT: case.context} for case in cases]
        self._questions, answers = yield from questions_for(rows)
        chosen = np.array([self.options.get(case.chosen, 0) for case in cases])
        self.offered = np.array([[option in case.options for option in tried] for case in cases])
        faithful = (
            answers & [question.feature != STRAYED for question in self._questions]
            if answers.size
            else answers
        )
        picks = np.eye(len(tried), dtype=bool)
        model = Regression(np.hstack([picks[chosen], answers])[known], self._seeds())
        self.worths: Array = np.zeros(self.offered.shape)
        """For each case and option."""
        targets = returns(cases, horizon, np.zeros(len(cases)), np.zeros(len(cases)))
        for _ in range(_ROUNDS):
            yield from model.grow(targets[known])
            asked, counts = self._read(model.terms, picks)
            applied, applies = (
                np.array([holds(term, table) for term in asked], float).T
                for table in (answers, faithful)
            )
            for _ in range(_SWEEPS):
                self._weights = model.weights(targets[known])[:, None] * counts
                self.worths = applies @ self._weights
                taken = (applied @ self._weights)[np.arange(len(cases)), chosen]
                best = np.where(self.offered, self.worths, taken[:, None]).max(1)
                targets = (targets + 3 * returns(cases, horizon, best, taken)) / 4
                yield len(cases)
        return self

    def best(self, context: str, features: Features, options: Iterable[str]) -> str | None:
        worths = self.of(context, features)
        tried = filter(self.options.__contains__, options)
        return max(tried, key=lambda option: worths[self.options[option]], default=None)

    def of(self, context: str, features: Features) -> Array:
        row = features | {CONTEXT: context}
        answers = np.array([self._questions[i].passes(row) for i in self._asked], float)
        worths: Array = (self._signs @ answers == self._needed) @ self._weights
        return worths

    def _seeds(self) -> list[Term]:
        options = [Term({(i, True)}) for i in self.options.values()]
        contexts = [
            Term({(i, True)})
            for i, question in enumerate(self._questions, len(options))
            if question.feature == CONTEXT
        ]
        both = [option | context for option in options for context in contexts]
        return [*options, *contexts, *both[:200]]

    def _read(self, terms: list[Term], picks: Array) -> tuple[list[list[tuple[int, bool]]], Array]:
        """What each term asks of a case, and the options for which it counts."""
        n = len(picks)
        asked = [[(i - n, answer) for i, answer in term if i >= n] for term in terms]
        self._asked = sorted({i for term in asked for i, _ in term})
        self._signs = np.zeros((len(terms), len(self._asked)))
        for row, term in zip(self._signs, asked, strict=True):
            for i, answer in term:
                row[self._asked.index(i)] = 1 if answer else -1
        self._needed = (self._signs > 0).sum(1)
        counts = [holds([part for part in term if part[0] < n], picks) for term in terms]
        return asked, np.array(counts)


def returns(cases: Sequence[Case], horizon: Horizon, best: Array, taken: Array) -> Array:
    """Given the worth in each case of the best option, and of the one that was taken."""
    discount, credit, targets = horizon.discount, horizon.credit, []
    ahead = surprise = 0.0
    for case, most, worth in zip(
        cases[::-1], best[::-1].tolist(), taken[::-1].tolist(), strict=True
    ):
        target = worth if case.then == "unknown" else case.reward
        if case.then == "next":
            target += discount**case.actions * (ahead + credit**case.actions * surprise)
        targets.append(target)
        ahead, surprise = most, target - worth
    return np.array(targets[::-1])
