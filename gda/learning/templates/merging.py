"""A learned template, and how a lesson is merged into it without the loss of a problem."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter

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


@dataclass(eq=False)
class Draft:
    name: str
    model: Model
    cases: Sequence[Case] = ()
    precedences: Sequence[Precedence] = ()
    solved: list[Problem] | None = field(default_factory=list)
    """`None` once they are too many to keep. Then it may only grow at its end."""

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
        return {
            "name": self.name,
            "cases": [[case.distance, case.said] for case in self.cases],
            "precedences": list(map(list, self.precedences)),
            "solved": self.solved and [problem.table() for problem in self.solved],
        }

    @classmethod
    def recalled(cls, table: Json, model: Model) -> Draft:
        """Without what the model no longer has the words for."""
        cases, precedences = [], []
        for distance, said in table["cases"]:
            with suppress(InputError):
                cases.append(Case.read(distance, said, model))
        for precedence in map(Precedence._make, table["precedences"]):
            with suppress(InputError, LookupError):
                if all(guarded(case, [precedence], model) for case in cases):
                    precedences.append(precedence)
        solved = table["solved"]
        solved = solved and list(filter(None, [Problem.recalled(row, model) for row in solved]))
        return cls(table["name"], model, cases, precedences, solved)
