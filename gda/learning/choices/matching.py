"""From cases to decision lists: for explanations, for goals, or for both at once.

An explanation earns nothing but through the goal that answers it. So with both, goals are valued
whatever explanation they answered. Then explanations and goals are fitted to each other in turns,
from a start at which no two explanations mean the same.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gda.knowledge.syntax import Params
from gda.learning.choices.cases import Case
from gda.learning.choices.features import Viewpoint
from gda.learning.choices.lists import DecisionList, Distiller, Entry, decide
from gda.learning.choices.questions import Array, questions_for
from gda.learning.choices.syllabus import ALL, NONE, Syllabus
from gda.learning.choices.values import Values
from gda.planners.planner import Sliced

OR = " or "
_TURNS = 3


@dataclass
class Lessons:
    explanations: dict[str, DecisionList] = field(default_factory=dict)
    """By the rivals."""
    goals: dict[str, DecisionList] = field(default_factory=dict)
    """By the explanation."""


def fit_lessons(syllabus: Syllabus, cases: Sequence[Case]) -> Sliced[Lessons]:
    values = yield from Values().fit(cases, syllabus.horizon)
    matching = _Matching(syllabus, cases, values)
    return (yield from matching.goals() if syllabus.goals else matching.explanations())


class _Matching:
    def __init__(self, syllabus: Syllabus, cases: Sequence[Case], values: Values) -> None:
        self._syllabus, self._cases, self._values = syllabus, cases, values
        self._rows: dict[str, list[int]] = {}
        """The cases of each set of rivals, if the model still has them."""
        known = syllabus.menus or syllabus.model.explanations
        for i, case in enumerate(cases):
            self._rows.setdefault(
                case.context if syllabus.explanations else case.explanation, []
            ).append(i)
        self._rows = {c: rows for c, rows in self._rows.items() if set(c.split(OR)) <= set(known)}

    def explanations(self) -> Sliced[Lessons]:
        lessons, values = Lessons(), self._values
        for context, rows in self._rows.items():
            names = [n for n in (ALL, *context.split(OR), NONE) if n in values.options]
            columns = [values.options[name] for name in names]
            tables = values.worths[rows][:, columns], values.offered[rows][:, columns]
            lessons.explanations[context] = yield from self._choose(context, rows, names, *tables)
        return lessons

    def goals(self) -> Sliced[Lessons]:
        contested = {context: rows for context, rows in self._rows.items() if OR in context}
        names = dict.fromkeys(name for context in self._rows for name in context.split(OR))
        self._offered = {name: self._on_offer(name) for name in names}
        lessons = Lessons({}, (yield from self._seed()) if contested else {})
        for _ in range(_TURNS if contested else 1):
            given = {name: list(self._rows.get(name, ())) for name in names}
            for context, rows in contested.items():
                rivals = context.split(OR)
                worths = np.array([self._worths(name, lessons, rows) for name in rivals]).T
                entries = yield from self._choose(context, rows, rivals, worths, ~np.isnan(worths))
                lessons.explanations[context] = entries
                for i in rows:
                    name = decide(entries, self._cases[i].features, rivals)
                    given[name or rivals[0]].append(i)
            for name, rows in given.items():
                if rows:
                    lessons.goals[name] = yield from self._answer(name, rows)
        lessons.goals = {name: entries for name, entries in lessons.goals.items() if given[name]}
        return lessons

    def _on_offer(self, name: str) -> Array:
        """What could have answered this explanation in each case, had it been given."""
        menus, values = self._syllabus.menus, self._values
        has = {
            n: [option in menu.options for option in values.options] for n, menu in menus.items()
        }
        unknown = ~np.array([has.get(case.explanation, has[name]) for case in self._cases])
        offered: Array = (values.offered | unknown) & np.array(has[name])
        return offered

    def _seed(self) -> Sliced[dict[str, DecisionList]]:
        """One goal for each explanation: always the pair that adds most to those before."""
        worths, options = self._values.worths, list(self._values.options)
        had, seeds = worths.min(1, keepdims=True), dict[str, DecisionList]()
        usable = {name: np.zeros_like(offered) for name, offered in self._offered.items()}
        for context, rows in self._rows.items():
            for name in context.split(OR):
                usable[name][rows] = self._offered[name][rows]
        while usable:
            rises = np.maximum(worths - had, 0) + 1e-9
            gains = np.array([(rises * cases).sum(0) for cases in usable.values()])
            which, option = divmod(int(gains.argmax()), len(options))
            name = list(usable)[which]
            had = np.where(usable.pop(name)[:, [option]], np.maximum(had, worths[:, [option]]), had)
            seeds[name] = [Entry((), (options[option],))]
            yield len(worths)
        return seeds

    def _worths(self, name: str, lessons: Lessons, rows: list[int]) -> list[float]:
        """Of the goal that would answer the explanation in these cases; NaN if it is untried."""
        options, worths, found = self._values.options, self._values.worths, []
        menu = [(o, options[o]) for o in self._syllabus.menus[name].options if o in options]
        for i, offered in zip(rows, self._offered[name][rows].tolist(), strict=True):
            open_ = [option for option, column in menu if offered[column]]
            goal = decide(lessons.goals[name], self._cases[i].features, open_)
            found.append(worths[i, options[goal or open_[0]]] if open_ else np.nan)
        return found

    def _answer(self, name: str, rows: list[int]) -> Sliced[DecisionList]:
        values, menu = self._values, self._syllabus.menus[name]
        options = [option for option in menu.options if option in values.options]
        columns = [values.options[option] for option in options]
        tables = values.worths[rows][:, columns], self._offered[name][rows][:, columns]
        view, params = self._syllabus.goals, menu.explanation.observed.params
        return self._distil(view, params, rows, options, *tables)

    def _choose(
        self, context: str, rows: list[int], names: list[str], worths: Array, offered: Array
    ) -> Sliced[DecisionList]:
        known = self._syllabus.model.explanations
        params = [
            p for name in context.split(OR) if name in known for p in known[name].observed.params
        ]
        return self._distil(
            self._syllabus.explanations, tuple(params), rows, names, worths, offered
        )

    def _distil(
        self,
        view: Viewpoint | None,
        params: Params,
        rows: list[int],
        options: list[str],
        worths: Array,
        offered: Array,
    ) -> Sliced[DecisionList]:
        assert view
        kept = offered.any(1)
        if not kept.any():
            return []
        features = [view.only(self._cases[i].features, params) for i in np.array(rows)[kept]]
        questions, answers = yield from questions_for(features)
        yield len(rows)
        return Distiller(options, worths[kept], offered[kept]).distil(questions, answers)
