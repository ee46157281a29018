"""What each option is worth, fitted to all the cases at once.

The target of a case is its reward, the worth of the best option in the next case, and a share of
the surprise in that one's own target: Q(lambda) with off-policy corrections. So a later choice that
was only exploration is not held against an earlier one, and old cases stay good.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from gda.learning.choices.cases import Case, Features
from gda.learning.choices.questions import Array, questions_for
from gda.learning.choices.regression import Regression, Term, holds
from gda.learning.choices.returns import Horizon, Returns
from gda.planners.planner import Sliced

CONTEXT, STRAYED = "(context)", "(strayed)"
"""Features. A worth is that of a case in which no policy strays from its best."""
_ROUNDS, _SWEEPS = 3, 12
_MOST_PAIRS = 200


class Values:
    """Only options that have been tried have a worth."""

    def fit(self, cases: Sequence[Case], horizon: Horizon) -> Sliced[Self]:
        """Of one case at least, it must be known what followed."""
        returns, rows = Returns(cases, horizon), np.arange(len(cases))
        tried = dict.fromkeys(case.chosen for case in cases if case.then != "unknown")
        self.options = {option: i for i, option in enumerate(tried)}
        self.offered = np.array([[option in case.options for option in tried] for case in cases])
        features = [case.features | {CONTEXT: case.context} for case in cases]
        self.questions, self.answers = yield from questions_for(features)
        faithful = self.answers & np.array([q.feature != STRAYED for q in self.questions], bool)
        chosen = np.array([self.options.get(case.chosen, 0) for case in cases])
        picks = np.eye(len(tried), dtype=bool)
        kinds = [1] * len(tried) + [-question.is_background for question in self.questions]
        table = np.hstack([picks[chosen], self.answers])[returns.known]
        model, targets = Regression(table, self._seeds(), np.array(kinds)), returns.plain()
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
        return self

    def best(self, context: str, features: Features, options: Iterable[str]) -> str | None:
        worths = self.of(context, features).tolist()
        tried = filter(self.options.__contains__, options)
        return max(tried, key=lambda option: worths[self.options[option]], default=None)

    def of(self, context: str, features: Features) -> Array:
        row = features | {CONTEXT: context}
        answers = np.array([self.questions[i].passes(row) for i in self._asked], float)
        worths: Array = (self._signs @ answers == self._needed) @ self._weights
        return worths

    def _seeds(self) -> list[Term]:
        options = [Term({(i, True)}) for i in self.options.values()]
        contexts = [
            Term({(i, True)})
            for i, question in enumerate(self.questions, len(options))
            if question.feature == CONTEXT
        ]
        pairs = [option | context for context in contexts for option in options]
        return [*options, *contexts, *pairs[:_MOST_PAIRS]]

    def _read(self, terms: list[Term], picks: Array) -> tuple[list[Term], Array]:
        """What each term asks of a case, and the options for which it counts."""
        n = len(picks)
        asked = [Term((i - n, answer) for i, answer in term if i >= n) for term in terms]
        self._asked = sorted({i for term in asked for i, _ in term})
        self._signs = np.zeros((len(terms), len(self._asked)))
        for row, term in zip(self._signs, asked, strict=True):
            for i, answer in term:
                row[self._asked.index(i)] = 1 if answer else -1
        self._needed = (self._signs > 0).sum(1)
        counts = [holds([part for part in term if part[0] < n], picks) for term in terms]
        return asked, np.array(counts)
