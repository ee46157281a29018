"""What each option is worth, fitted to all the cases at once.

The target of a case is its reward, the worth of the best option in the next case, and a share of
the surprise in that one's own target: Q(lambda) with off-policy corrections. So a later choice that
was only exploration is not held against an earlier one, and old cases stay good.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from gda.learning.choices.cases import Case, Features
from gda.learning.choices.families import CONTEXT, families
from gda.learning.choices.questions import Array, is_background, questions_for
from gda.learning.choices.regression import Regression, Term, holds
from gda.learning.choices.returns import Horizon, Returns
from gda.planners.planner import Sliced

STRAYED = "(strayed)"
"""A feature. A worth is that of a case in which no policy strays from its best."""
_ROUNDS, _SWEEPS = 2, 12
_DRAWS = 32
_MOST_OPTIONS = 200


class Values:
    """Only options that have been tried have a worth."""

    def fit(self, cases: Sequence[Case], horizon: Horizon) -> Sliced[Self]:
        """Of one case at least, it must be known what followed."""
        times = Counter(case.chosen for case in cases if case.then != "unknown")
        tried = list(filter(dict(times.most_common(_MOST_OPTIONS)).__contains__, times))
        if len(tried) < len(times):
            cases = [c if c.chosen in tried else replace(c, then="unknown") for c in cases]
        returns, rows = Returns(cases, horizon), np.arange(len(cases))
        self.options = {option: i for i, option in enumerate(tried)}
        self.offered = np.zeros((len(cases), len(tried)), bool)
        for row, case in zip(self.offered, cases, strict=True):
            row[[self.options[option] for option in case.options if option in self.options]] = True
        features = [case.features | {CONTEXT: case.context} for case in cases]
        self.questions, self.answers = yield from questions_for(features)
        faithful = self.answers & np.array([q.feature != STRAYED for q in self.questions], bool)
        chosen = np.array([self.options.get(case.chosen, 0) for case in cases])
        picks = np.eye(len(tried), dtype=bool)
        kinds = [1] * len(tried) + [-is_background(q.feature) for q in self.questions]
        table = np.hstack([picks[chosen], self.answers])[returns.known]
        model, targets = (
            Regression(table, list(families(len(tried), self.questions)), np.array(kinds)),
            returns.plain(),
        )
        for _ in range(_ROUNDS):
            yield from model.grow(targets[returns.known])
            asked, counts = self._read(model.terms, picks)
            applied, applies = (
                np.array([holds(term, answers) for term in asked], float).T
                for answers in (self.answers, faithful)
            )
            for _ in range(_SWEEPS):
                self._weights = model.weights(targets[returns.known])[:, None] * counts
                self.worths: Array = applies @ self._weights
                taken = (applied @ self._weights)[rows, chosen]
                best = np.where(self.offered, self.worths, taken[:, None]).max(1)
                change = returns(best, taken) - targets
                targets = targets + 0.75 * change  # Undamped, it can swing for ever.
                yield len(cases)
                if change.std() < 1e-3 * targets.std():
                    break
        self._counts = counts.astype(float)
        self._draws = model.draws(targets[returns.known], _DRAWS)
        self._applies = applies.astype(bool)
        return self

    def doubts(self, usual: Array) -> Array:
        """The standard error of each worth less that of each case's `usual` option, if any."""
        telling, rows = self._needed >= 0, np.arange(len(usual))
        applies, squares = self._applies[:, telling].astype(float), np.zeros(self.worths.shape)
        draws = (self._draws - self._draws.mean(0))[:, telling]
        for batch in np.array_split(draws, 1 + len(self.options) // 7):  # To bound the memory.
            errors = np.tensordot(applies, self._counts[telling, :, None] * batch.T[:, None], 1)
            squares += ((errors - errors[rows, usual][:, None]) ** 2).sum(2)
        doubts: Array = np.sqrt(squares / _DRAWS) * (usual >= 0)[:, None]
        return doubts

    def best(self, context: str, features: Features, options: Iterable[str]) -> str | None:
        worths = self.of(context, features).tolist()
        tried = filter(self.options.__contains__, options)
        return max(tried, key=lambda option: worths[self.options[option]], default=None)

    def chances(self, context: str, features: Features, options: Iterable[str]) -> dict[str, float]:
        """Of each option's being the best of those that have been tried."""
        tried = list(filter(self.options.__contains__, options))
        if not tried:
            return {}
        terms = self._applying(context, features)
        worths = self._draws[:, terms] @ self._counts[terms]
        wins = np.bincount(worths[:, [self.options[option] for option in tried]].argmax(1))
        return dict(zip(tried, (wins / _DRAWS).tolist(), strict=False))

    def of(self, context: str, features: Features) -> Array:
        """Each option's worth, but for what all have in common."""
        worths: Array = self._applying(context, features) @ self._weights
        return worths

    def _applying(self, context: str, features: Features) -> Array:
        """The terms that tell options apart."""
        row = features | {CONTEXT: context}
        answers = np.array([self.questions[i].passes(row) for i in self._asked], float)
        applying: Array = self._signs @ answers == self._needed
        return applying

    def _read(self, terms: list[Term], picks: Array) -> tuple[list[Term], Array]:
        """What each term asks of a case, and the options for which it counts."""
        n = len(picks)
        asked = [Term((i - n, answer) for i, answer in term if i >= n) for term in terms]
        counts = np.array([holds([p for p in term if p[0] < n], picks) for term in terms])
        telling = [(row, asked[row]) for row in np.flatnonzero(~counts.all(1))]
        self._asked = sorted({i for _, term in telling for i, _ in term})
        self._signs = np.zeros((len(terms), len(self._asked)))
        self._needed = np.full(len(terms), -1)
        for row, term in telling:
            self._needed[row] = sum(answer for _, answer in term)
            for i, answer in term:
                self._signs[row, self._asked.index(i)] = 1 if answer else -1
        return asked, counts
