"""A learned template, and how a lesson is merged into it without the loss of a problem."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import TypeVar

from gda.errors import InputError
from gda.knowledge.model import Model
from gda.knowledge.values import Json
from gda.learning.templates.cases import Case, pruned
from gda.learning.templates.lesson import Lesson
from gda.learning.templates.precedence import Precedence, guarded
from gda.learning.templates.problems import Problem
from gda.planners.templates.program import Repeat, Template
from gda.planners.templates.reading import template_of

MOST_CASES = 100
MOST_PROBLEMS, _MOST_FACTS = 200, 50_000
_ROUNDS, _MOST_WORK = 12, 300_000
_T = TypeVar("_T")


@dataclass(eq=False)
class Draft:
    name: str
    model: Model
    cases: Sequence[Case] = ()
    precedences: Sequence[Precedence] = ()
    solved: list[Problem] | None = field(default_factory=list)
    """`None` once they are too many to keep. Then it may only grow at its end."""
    dormant: Sequence[tuple[str, int, Json]] = ()
    """Rows of its table that do not fit the model, with their places. It may change back."""

    @cached_property
    def steps(self) -> list[Case]:
        return [guarded(case, self.precedences, self.model) for case in self.cases]

    @cached_property
    def template(self) -> Template:
        return template_of(self.name, (Repeat(tuple(case.choice for case in self.steps)),))

    def keep(self, problem: Problem) -> None:
        if self.solved is None or any(
            (known.asked, known.start.values) == (problem.asked, problem.start.values)
            for known in self.solved
        ):
            return
        self.solved = [*self.solved, problem]
        facts = sum(len(known.start.values) for known in self.solved)
        if len(self.solved) > MOST_PROBLEMS or facts > _MOST_FACTS:
            self.solved = None

    def merged(self, lesson: Lesson) -> Draft | None:
        """One that solves the lesson's problem as well, if there is any."""
        cases, work = lesson.cases, 0
        for _ in range(_ROUNDS):
            failures = []
            for draft in self._arrangements(cases, lesson.precedences):
                attempt = lesson.problem.attempt(draft.template)
                if not (attempt.failure or self._loses(draft)):
                    return draft
                if (work := work + attempt.board.work) > _MOST_WORK:
                    return None
                failures += [attempt.moves] * bool(attempt.failure)
            more = lesson.cases_after(failures[0]) if failures else []
            if {case.choice for case in more} <= {case.choice for case in cases}:
                break
            cases = cases + more
        return None

    def _arrangements(self, new: list[Case], precedences: list[Precedence]) -> Iterator[Draft]:
        new = sorted(new, key=attrgetter("rank"))
        nearest = sorted([*self.cases, *new], key=attrgetter("rank"))
        # What can be done for many objects may have to be done before the chance has gone.
        eager = sorted(nearest, key=lambda case: not case.choice.loops)
        near = [precedence for precedence in precedences if precedence.column is not None]
        orders = [list(dict.fromkeys([*self.precedences, *p])) for p in (near, [], precedences)]
        options = [(cases, order) for order in orders for cases in (nearest, eager)]
        # Cases at the end run only where the others have left a goal unmet, so they lose nothing.
        last = [*self.cases, *new], list(self.precedences)
        options = [last] if self.solved is None else [*options, last]
        for i, option in enumerate(options):
            if (
                option not in options[:i]
                and len(cases := pruned(option[0], self.model)) <= MOST_CASES
            ):
                yield replace(self, cases=cases, precedences=option[1])

    def _loses(self, other: Draft) -> bool:
        """A problem that a change of the model has put out of reach is lost already."""
        lost = (known for known in self.solved or () if not known.is_solved_by(other.template))
        return any(known.is_solved_by(self.template) for known in lost)

    def table(self) -> Json:
        table: dict[str, Json] = {
            "name": self.name,
            "cases": [[case.distance, case.said] for case in self.cases],
            "precedences": list(map(list, self.precedences)),
            "solved": self.solved and [problem.table() for problem in self.solved],
        }
        for key, index, row in self.dormant:
            if table[key] is not None:
                table[key] = [*table[key][:index], row, *table[key][index:]]
        return table

    @classmethod
    def recalled(cls, table: Json, model: Model) -> Draft:
        dormant: list[tuple[str, int, Json]] = []

        def fitting(key: str, read: Callable[[Json], _T | None]) -> Iterator[_T]:
            for index, row in enumerate(table[key]):
                try:
                    item = read(row)
                except InputError:
                    item = None
                if item is None:
                    dormant.append((key, index, row))
                else:
                    yield item

        def precedence(row: Json) -> Precedence | None:
            found = Precedence._make(row)
            with suppress(LookupError):
                if all(guarded(case, [found], model) for case in cases):
                    return found
            return None

        cases = list(fitting("cases", lambda row: Case.read(row[0], row[1], model)))
        precedences = list(fitting("precedences", precedence))
        solved = table["solved"] and list(fitting("solved", partial(Problem.recalled, model=model)))
        return cls(table["name"], model, cases, precedences, solved, dormant)
