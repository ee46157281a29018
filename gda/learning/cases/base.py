"""The cases of one action: what is kept, what is trusted, and what is forgotten."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from gda.learning.cases.frames import Frame, Plain, Situation
from gda.learning.cases.relevance import Column, column, relevant
from gda.learning.cases.schema import CasesSpec
from gda.learning.cases.strays import strays
from gda.learning.cases.views import Case, Row, View

WHOLE = -1
"""In place of an aspect: all those that are not numbers, together."""
_FIRST_REVIEW, _SAMPLE = 16, 3000


class CaseBase:
    def __init__(self, frame: Frame, settings: CasesSpec) -> None:
        self.frame, self.settings = frame, settings
        self.cases: dict[Case, None] = {}
        """The one that was seen longest ago comes first."""
        self._chosen: dict[int, list[int]] = {}
        """For each aspect, until the next review."""
        self.seen, self.review_at, self.forgotten = 0, _FIRST_REVIEW, 0
        self._alike: dict[tuple[Plain, ...], Case] = {}
        """Since the last doubt, so that counting never blurs what came before one and after."""
        self._views: dict[int, View] = {}
        self._discrete = [i for i, aspect in enumerate(frame.aspects) if not aspect.is_number]
        self._columns: tuple[tuple[Situation, ...], list[Column]] = (), []

    def learn(self, case: Case) -> Iterator[tuple[int | None, int, int]]:
        """Yields what follows: an aspect, with how many cases are now trusted and forgotten."""
        self.keep(case)
        self.seen += 1
        for aspect, view in self._views.items():
            if row := self._row(case, aspect):
                view.add(row)
        for aspect in list(case.doubts):
            yield from self._reconsider(case, aspect)
        if dropped := self.trim():
            yield None, 0, dropped
        if self.seen >= self.review_at:
            self.review_at = self.seen + min(self.seen, self.settings.capacity) // 2
            self._chosen.clear()
            self._views.clear()

    def keep(self, case: Case) -> None:
        if case.doubts:
            self._alike.clear()
        elif (same := self._alike.setdefault((*case.situation, *case.outcomes), case)) is not case:
            del self.cases[same]
            same.count += case.count
            case = same
        self.cases[case] = None

    def trim(self) -> int:
        """A tenth goes at once, as the views then have to be made again."""
        excess = len(self.cases) - self.settings.capacity
        if excess <= 0:
            return 0
        excess += self.settings.capacity // 10
        self.cases = dict.fromkeys(islice(self.cases, excess, None))
        self._alike = {key: case for key, case in self._alike.items() if case in self.cases}
        self._views.clear()
        self.forgotten += excess
        return excess

    def view(self, aspect: int) -> View:
        if aspect not in self._views:
            self._views[aspect] = self._make_view(aspect)
        return self._views[aspect]

    def _make_view(self, aspect: int) -> View:
        frame, is_reviewed = self.frame, aspect != WHOLE and aspect not in self._chosen
        if is_reviewed:
            self._chosen[aspect] = self._review(aspect)
        parts = self._varying() if aspect == WHOLE else [aspect]
        features = {i: frame.features[i].is_number for p in parts for i in self._chosen[p]}
        rows = [row for case in self.cases if (row := self._row(case, aspect))]
        strict = [i for part in parts for i in frame.aspects[part].given]
        is_number = aspect != WHOLE and frame.aspects[aspect].is_number
        view = View(rows, features, strict, is_number)
        cells = view.cells.values() if is_reviewed else ()
        found = [stray for cell in cells for stray in strays(cell, is_number, self.settings)]
        for case, way in found:
            case.doubts[aspect] = way
            self._alike.clear()
        return self._make_view(aspect) if found else view

    def _varying(self) -> list[int]:
        return [i for i in self._discrete if self.view(i).has_changes]

    def _row(self, case: Case, aspect: int) -> Row | None:
        outcome: Any = case.outcomes[aspect]
        if aspect == WHOLE:
            outcome = tuple([case.outcomes[i] for i in self._discrete])
        if outcome is None:
            return None
        return Row(case, outcome, case.count, aspect not in case.doubts)

    def matters(self, aspect: int) -> list[int]:
        self.view(aspect)
        return self._chosen[aspect]

    def _review(self, aspect: int) -> list[int]:
        features, (_, is_number, given) = self.frame.features, self.frame.aspects[aspect]
        if self.frame.is_named:
            return [*given, *[i for i, feature in enumerate(features) if feature.rank == 0]]
        seen = (case for case in reversed(self.cases) if case.outcomes[aspect] is not None)
        counts = Counter[tuple[Situation, Plain]]()
        for case in islice(seen, _SAMPLE):
            counts[case.situation, case.outcomes[aspect]] += case.count
        if len({outcome for _, outcome in counts}) < 2:
            return list(given)
        situations, outcomes = zip(*_sample(counts), strict=True)
        if situations != self._columns[0]:
            values = zip(zip(*situations, strict=True), features, strict=True)
            self._columns = situations, [column(v, feature.is_number) for v, feature in values]
        return relevant(features, self._columns[1], given, outcomes, is_number)

    def _reconsider(self, latest: Case, aspect: int) -> Iterator[tuple[int, int, int]]:
        """Trust a doubted outcome that keeps coming. If it has become the rule, forget the rest."""
        settings, way = self.settings, latest.doubts[aspect]
        view = self.view(aspect)
        key = view.key(latest.situation)
        if view.cells[key].doubted < settings.patience:
            return
        similar = (
            case
            for case in reversed(self.cases)
            if case.outcomes[aspect] is not None and view.key(case.situation) == key
        )
        alike, span = list[Case](), 0
        for case in similar:
            span += case.count
            if span > settings.patience / settings.improbable:
                return
            if case.doubts.get(aspect) == way:
                alike.append(case)
                if (times := sum(each.count for each in alike)) >= settings.patience:
                    break
        else:
            return
        outdated = list(similar) if span <= 2 * settings.patience else []
        for case in outdated:
            case.outcomes[aspect] = None
        for case in alike + outdated:
            case.doubts.pop(aspect, None)
        self._alike.clear()
        self._views.clear()
        yield aspect, times, sum(case.count for case in outdated)


def _sample(counts: Counter[tuple[Situation, Plain]]) -> list[tuple[Situation, Plain]]:
    """Cases in proportion to their counts, with no more copies than are evidence.

    Where a number differs in most cases, equal ones come from a rehearsal that was run again.
    """
    columns = zip(*[situation for situation, _ in counts], strict=True)
    variety = max((len({v for v in each if type(v) is float}) for each in columns), default=0)
    is_replayed = variety > max(len(counts) / 2, _FIRST_REVIEW)
    unit = max(sorted(counts.values())[len(counts) // 4] * is_replayed, counts.total() / _SAMPLE, 1)
    return [case for case, count in counts.items() for _ in range(max(round(count / unit), 1))]
