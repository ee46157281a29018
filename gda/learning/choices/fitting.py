"""Keeps what has been made of some cases up to date, a little in each step."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from gda.learning.choices.cases import Case, Casebook
from gda.planners.planner import Sliced

_T = TypeVar("_T")
_FEWEST = 8
_GROWTH = 0.3
_SLICE = 3000
"""Cases gone over in one step: a few milliseconds."""


class Fitting(Generic[_T]):
    def __init__(self, book: Casebook, fit: Callable[[Sequence[Case], bool], Sliced[_T]]) -> None:
        """`fit` is told whether this is for `final`."""
        self.book, self._fit = book, fit
        self.result: _T | None = None
        """What the agent acts on."""
        self._total = 0
        self._work: Sliced[_T] | None = None
        self._final: tuple[object, _T | None] = None, None

    def advance(self, allowance: float = _SLICE) -> None:
        book = self.book
        if not self._work and book.total - self._total >= max(_GROWTH * len(book.cases), _FEWEST):
            self._total, self._work = book.total, self._begin(False)
        try:
            while self._work and allowance > 0:
                allowance -= next(self._work)
        except StopIteration as end:
            self.result, self._work = end.value, None

    def prepare(self, learns: bool) -> None:
        """Before a run, when nothing waits."""
        if learns:
            self.advance(math.inf)
        else:
            self.result, self._total, self._work = self.final(), self.book.total, None

    def final(self) -> _T | None:
        """From all the cases. It leaves what the agent acts on as it is."""
        version = self.book.total, self.book.latest is None
        if self._final[0] != version:
            work, self._final = self._begin(True), (version, None)
            try:
                while work:
                    next(work)
            except StopIteration as end:
                self._final = version, end.value
        return self._final[1]

    def _begin(self, is_final: bool) -> Sliced[_T] | None:
        cases = self.book.cases
        if sum(case.then != "unknown" for case in cases) < _FEWEST:
            return None
        return self._fit([*cases[:-1], replace(cases[-1])], is_final)
