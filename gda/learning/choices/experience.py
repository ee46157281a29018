"""Turns the events of runs into cases, and keeps what is made of those up to date."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gda.cycle import events
from gda.knowledge.state import State
from gda.learning.choices.cases import Case, Casebook, case_of
from gda.learning.choices.fitting import Fitting
from gda.learning.choices.matching import Lessons, fit_lessons
from gda.learning.choices.policies import NEWS, Policy
from gda.learning.choices.syllabus import Syllabus
from gda.learning.choices.values import STRAYED
from gda.planners.planner import Sliced

_MOST_DEEDS, _MOST_RAISED = 3, 100


class Experience:
    def __init__(self, syllabus: Syllabus) -> None:
        self._syllabus, horizon = syllabus, syllabus.horizon
        self.what = "goal" if syllabus.goals else "explanation" if syllabus.explanations else ""
        """The choices that `book` holds. The case of a goal tells of its explanation too."""
        self.book = Casebook(horizon.discount)
        self.lessons = Fitting(self.book, self._fit)
        self.policies = {n: Policy(c, syllabus.model, horizon) for n, c in syllabus.courses.items()}
        self.fittings: list[Fitting[Any]] = [
            *[p.fitting for p in self.policies.values()],
            self.lessons,
        ]
        self._raised: dict[str, Case] = {}
        """The latest goals that came of a choice."""
        self.is_running = False

    def hear(self, entries: Sequence[events.Entry], beliefs: State) -> None:
        # What is chosen in a step comes after all that the step has brought.
        for *_, event in entries:
            if isinstance(event, events.RewardEarned | events.RewardReceived):
                for fitting in self.fittings:
                    fitting.book.earn(event.amount)
        made: dict[int | None, Case] = {}
        for _, _, cause, event in entries:
            if isinstance(event, events.ActionEnded):
                for fitting in self.fittings:
                    fitting.book.tick()
            elif isinstance(event, events.OptionChosen):
                self._chosen(event, cause, made)
            elif isinstance(event, events.GoalRaised):
                self._raise(event.goal, made.get(cause))
            elif isinstance(event, events.RunStarted | events.RunEnded):
                self._close(isinstance(event, events.RunEnded))
            for policy in self.policies.values() if isinstance(event, NEWS) else ():
                policy.hear(event, beliefs)

    def _chosen(
        self, choice: events.OptionChosen, cause: int | None, made: dict[int | None, Case]
    ) -> None:
        if choice.what == self.what:
            case = case_of(choice)
            self.book.add(case, is_later=not made)
            made[cause] = case
        elif choice.policy and (origin := self._raised.get(choice.subject)):
            case = case_of(choice)
            if len(origin.pursuit) < _MOST_DEEDS:
                deed = choice.policy, case.context, case.features, case.options, case.chosen
                origin.pursuit.append(deed)

    def _raise(self, goal: str, case: Case | None) -> None:
        self._raised.pop(goal, None)
        if case and self.policies:
            self._raised[goal] = case
            if len(self._raised) > _MOST_RAISED:
                del self._raised[next(iter(self._raised))]

    def _close(self, is_over: bool) -> None:
        self.is_running = not is_over
        self._raised.clear()
        self.book.close(is_over)
        for policy in self.policies.values():
            policy.close(is_over)

    def _fit(self, cases: Sequence[Case], is_final: bool) -> Sliced[Lessons]:
        """A goal is not to blame for what its policy did then, and would not do now."""
        fittings = {name: policy.fitting for name, policy in self.policies.items()}
        values = {name: f.final() if is_final else f.result for name, f in fittings.items()}
        marked = []
        for case in cases:
            has_strayed = any(
                (known := values.get(name)) and known.best(context, features, options) != chosen
                for name, context, features, options, chosen in case.pursuit
            )
            marked.append(
                replace(case, features=case.features | {STRAYED: True}) if has_strayed else case
            )
            yield 20 * len(case.pursuit)
        return (yield from fit_lessons(self._syllabus, marked))
