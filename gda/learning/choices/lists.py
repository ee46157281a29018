"""From the worth of each option in each case, to a short list that people can read."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from gda.learning.choices.cases import Features
from gda.learning.choices.questions import Array, Question

_DEEPEST = 6
_WORTHWHILE = 0.01
"""A split must earn this share of what the best options earn over the average ones."""


class Entry(NamedTuple):
    when: tuple[Question, ...]
    ranking: tuple[str, ...]


DecisionList: TypeAlias = list[Entry]
"""The first entry counts that has all its questions answered yes, and an option on offer."""


def decide(entries: DecisionList, features: Features, options: Collection[str]) -> str | None:
    for when, ranking in entries:
        if all(question.passes(features) for question in when):
            for option in ranking:
                if option in options:
                    return option
    return None


class Table(NamedTuple):
    """Rows are cases, and columns options."""

    options: list[str]
    worths: Array
    offered: Array

    def follow(self, entries: DecisionList, questions: list[Question], answers: Array) -> Array:
        """The column that `decide` gives in each case, or -1."""
        picks = np.full(len(answers), -1)
        for when, ranking in entries[::-1]:
            applies = answers[:, [questions.index(question) for question in when]].all(1)
            for column in map(self.options.index, ranking[::-1]):
                picks[applies & self.offered[:, column]] = column
        return picks


class Distiller:
    """Of options that are worth the same, the earlier is taken."""

    def __init__(self, table: Table) -> None:
        self._options, worths, offered = table
        self._offered = offered
        best = np.where(offered, worths, -np.inf).max(1, keepdims=True)
        self._regrets = np.where(offered, best - worths, 0.0).round(9)
        self._least = _WORTHWHILE * float((self._regrets.sum(1) / offered.sum(1)).sum()) + 1e-9

    def distil(self, questions: Sequence[Question], answers: Array) -> DecisionList:
        self._questions, self._answers = questions, answers
        return self._grow(np.arange(len(answers)), _DEEPEST)[0]

    def _grow(self, rows: Array, depth: int) -> tuple[DecisionList, float]:
        """The entries for these cases, and the regret that is left."""
        ranking, regret = self._rank(rows)
        column = self._split(rows) if depth and regret > self._least else None
        if column is not None:
            passed = self._answers[rows, column]
            (yes, lost), (no, more) = (self._grow(rows[p], depth - 1) for p in (passed, ~passed))
            if lost + more < regret - self._least:
                asked = self._questions[column]
                return [Entry(_with(asked, when), best) for when, best in yes] + no, lost + more
        return [Entry((), ranking)], regret

    def _rank(self, rows: Array) -> tuple[tuple[str, ...], float]:
        """Each option is the best for the cases in which none before it was on offer."""
        ranking, lost = [], 0.0
        while len(rows):
            regrets, counts = self._regrets[rows].sum(0), self._offered[rows].sum(0)
            best = int(np.where(counts > 0, regrets / np.maximum(counts, 1), np.inf).argmin())
            ranking.append(self._options[best])
            lost += float(regrets[best])
            rows = rows[~self._offered[rows, best]]
        return tuple(ranking), lost

    def _split(self, rows: Array) -> int | None:
        """The question that leaves the least regret, or that at least sets unlike cases apart."""
        answers, regrets = self._answers[rows].astype(float), self._regrets[rows]
        sizes, whole = answers.sum(0), regrets.sum(0)
        useful = np.flatnonzero((sizes > 0) & (sizes < len(rows)))
        if not len(useful):
            return None
        yes, sizes = answers[:, useful].T @ regrets, sizes[useful]
        no = whole - yes
        apart = (yes**2).sum(1) / sizes + (no**2).sum(1) / (len(rows) - sizes)
        always = self._offered[rows].all(0)
        if always.any():
            left = yes[:, always].min(1) + no[:, always].min(1)
            if left.min() < 0.8 * whole[always].min():
                apart = -left
        return int(useful[apart.argmax()])


def _with(asked: Question, when: tuple[Question, ...]) -> tuple[Question, ...]:
    """A later question about the same number asks for more."""
    return when if any(other.feature == asked.feature for other in when) else (asked, *when)
