"""One learner for explanations, goals and policies, since they share a reward and each other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gda.cycle import events
from gda.cycle.core import Core
from gda.cycle.settings import Phases
from gda.errors import InputError
from gda.knowledge.state import State
from gda.knowledge.syntax import render
from gda.knowledge.values import Json
from gda.learning.choices import scoring
from gda.learning.choices.cases import Case, Casebook, case_of
from gda.learning.choices.dice import Dice
from gda.learning.choices.fitting import Fitting
from gda.learning.choices.matching import Lessons, fit_lessons
from gda.learning.choices.piloting import Pilot
from gda.learning.choices.policies import NEWS, Policy
from gda.learning.choices.responding import Responder
from gda.learning.choices.rewards import Gauge
from gda.learning.choices.syllabus import Syllabus
from gda.learning.choices.values import STRAYED
from gda.learning.choices.writing import sections
from gda.learning.episodes import Episode, Recording
from gda.learning.learner import Learner, Terms
from gda.planners.planner import Sliced


class Choices(Learner):
    name = "choices"

    def __init__(self, syllabus: Syllabus) -> None:
        self._syllabus, horizon = syllabus, syllabus.horizon
        self._what = "goal" if syllabus.goals else "explanation" if syllabus.explanations else ""
        self._reward = render(syllabus.reward.node, {}) if syllabus.reward else None
        self.fitting = Fitting(Casebook(horizon.discount), self._fit)
        self.policies = {n: Policy(c, syllabus.model, horizon) for n, c in syllabus.courses.items()}
        self._fittings: list[Fitting[Any]] = [
            self.fitting,
            *[policy.fitting for policy in self.policies.values()],
        ]
        self._unused: dict[str, Json] = {}
        """The stored tables of what is switched off."""
        self._core: Core | None = None
        self._raised = {}

    def plug(self, phases: Phases, terms: Terms) -> Phases:
        syllabus, self._terms = self._syllabus, terms
        for fitting in self._fittings:
            fitting.prepare(terms.learns)
        self._responder = responder = Responder(syllabus, self.fitting, self.policies, phases)
        gauges = [partial(Gauge, syllabus.reward)] if syllabus.reward else []
        return replace(
            phases,
            explainer=responder.explain if syllabus.explanations else phases.explainer,
            formulator=responder if syllabus.goals else phases.formulator,
            followers=[*phases.followers, *gauges],
        )

    def attach(self, core: Core) -> None:
        experience = sum(fitting.book.total for fitting in self._fittings)
        dice = Dice(core.out, self._syllabus.exploration * self._terms.explores, experience)
        self._core, self._responder.core, self._responder.dice = core, core, dice
        if self.policies:
            core.deliberation.pilot = Pilot(core, self.policies, dice, self._syllabus)

    def hear(self, entries: Sequence[events.Entry], beliefs: State) -> None:
        book, is_later, heard = self.fitting.book, True, [entry.event for entry in entries]
        # What is chosen in a step comes after all that the step has brought.
        for event in heard:
            if isinstance(event, events.RewardEarned | events.RewardReceived):
                for fitting in self._fittings:
                    fitting.book.earn(event.amount)
        answers = {}
        for _, _, cause, event in entries:
            if isinstance(event, events.ActionEnded):
                for fitting in self._fittings:
                    fitting.book.tick()
            elif isinstance(event, events.OptionChosen) and event.what == self._what:
                answers[cause] = case = case_of(event)
                book.add(case, is_later)
                is_later = False
            elif isinstance(event, events.GoalRaised) and cause in answers:
                self._raised[event.goal] = answers[cause]
            elif (
                isinstance(event, events.OptionChosen)
                and event.policy
                and event.subject in self._raised
            ):
                c = case_of(event)
                self._raised[event.subject].pursuit.append(
                    (event.policy, c.context, c.features, c.options, c.chosen)
                )
            elif isinstance(event, events.RunStarted | events.RunEnded):
                book.close(isinstance(event, events.RunEnded))
                for policy in self.policies.values():
                    policy.close(isinstance(event, events.RunEnded))
            if self.policies and isinstance(event, NEWS):
                self._tell_policies(event, beliefs)
        if self._core and self._core.out.entries is entries:
            for fitting in self._fittings:
                fitting.advance()

    def _tell_policies(self, event: events.Event, beliefs: State) -> None:
        for name, policy in self.policies.items():
            before = policy.goal if isinstance(event, events.GoalChanged) else None
            policy.hear(event, beliefs)
            if self._core and before is not None and (goal := policy.goal) != before:
                told = events.PolicyGoalLearned(
                    name, list(goal), policy.goals[goal], policy.goals.total()
                )
                self._core.out.emit(told, self._core.out.input)

    def _fit(self, cases: Sequence[Case], is_final: bool) -> Sliced[Lessons]:
        """A goal is not to blame for what its policy did then, and would not do now."""
        fittings = {name: policy.fitting for name, policy in self.policies.items()}
        values = {name: f.final() if is_final else f.result for name, f in fittings.items()}
        marked = []
        for case in cases:
            for name, context, features, options, chosen in case.pursuit:
                known = values.get(name)
                if known and known.best(context, features, options) != chosen:
                    case = replace(case, features=case.features | {STRAYED: True})
                    break
            marked.append(case)
            yield 10 * len(case.pursuit)
        return (yield from fit_lessons(self._syllabus, marked))

    def table(self) -> Json:
        tables = {f"policy {name}": policy.table() for name, policy in self.policies.items()}
        own = {self._what: self.fitting.book.table()} if self._what else {}
        return self._unused | own | tables | {"reward": self._reward}

    def recall(self, table: Json) -> None:
        self._unused = unused = dict(table)
        if unused["reward"] != self._reward:
            was = f"'{unused['reward']}'" if unused["reward"] else "messages alone"
            raise InputError(f"the store has learned with a reward of {was}; name another store")
        self.fitting.book.recall(unused.pop(self._what, []))
        for name, policy in self.policies.items():
            if stored := unused.pop(f"policy {name}", None):
                policy.recall(stored)

    def knowledge(self) -> dict[str, Json]:
        aims = {name: policy.aim for name, policy in self.policies.items()}
        return dict(sections(self._syllabus, self.fitting.final() or Lessons(), aims))

    def holdings(self) -> dict[str, int]:
        held = {f"{self._what}s chosen": len(self.fitting.book.cases)} if self._what else {}
        held |= {key: len(section) for key, section in self.knowledge().items()}
        for name, policy in self.policies.items():
            held[f"actions chosen for {name}"] = len(policy.book.cases)
            held[f"goals of {name}"] = len(policy.goals)
        return held

    def score(self, episodes: Sequence[Episode]) -> dict[str, float]:
        other, horizon = Choices(self._syllabus), self._syllabus.horizon
        for episode in episodes:
            for moment in episode.moments() if isinstance(episode, Recording) else ():
                other.hear(*moment)
        judged = {
            f"each {self._what}": (other.fitting.book, scoring.by_lessons(self.fitting.final()))
        }
        for name, policy in self.policies.items():
            agrees = scoring.by_values(policy.fitting.final())
            judged[f"each action for {name}"] = other.policies[name].book, agrees
        return {
            f"reward after {what}{how}": score
            for what, (held_out, agrees) in judged.items()
            for how, score in scoring.scores(held_out.cases, agrees, horizon)
        }
