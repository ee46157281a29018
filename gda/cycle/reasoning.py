"""Detect, explain, formulate and manage: all that follows from what has just changed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from operator import itemgetter

from gda.cycle import cleanup, doubts
from gda.cycle.aborts import Aborts
from gda.cycle.conflicts import Conflicts
from gda.cycle.core import Core
from gda.cycle.deference import is_optional
from gda.cycle.explaining import Explaining
from gda.cycle.formulate import Response
from gda.cycle.goals import PROPOSED, Abort, Goal, Proposal, Status
from gda.cycle.invariants import Invariants
from gda.cycle.maintenance import Maintenance
from gda.cycle.modes import Modes
from gda.cycle.settings import Phases
from gda.cycle.wishes import Wishes
from gda.knowledge.state import Change
from gda.knowledge.syntax import OBJECT
from gda.knowledge.values import Fact

_FACT = itemgetter(0)


class Reasoning:
    def __init__(self, core: Core, phases: Phases, modes: Modes, aborts: Aborts) -> None:
        self._core, self._modes, self._aborts = core, modes, aborts
        self._explain = Explaining(core, phases.explainer, phases.inquiries)
        self._formulator = phases.formulator
        self._invariants, self._maintenance = Invariants(core), Maintenance(core)
        self._conflicts, self.wishes = Conflicts(core), Wishes(core)
        self._weighs = bool(core.model.motivators)
        self._is_rich = bool(core.model.always) or self._weighs
        """There is more to see to than plain goals: once true, it stays so."""
        self._has_finally = cleanup.has_finally(core.model)
        self._armed = False
        self.stepped = False
        """An action has just ended."""

    def run(self, stopping: bool) -> None:
        core, agenda = self._core, self._core.agenda
        if not (self.stepped or core.beliefs.state.trail or self._has_business()):
            return
        changes = core.beliefs.state.commit()
        changed = list(map(_FACT, changes))
        core.deliberation.note(changes)
        responses = self._detect_and_explain(changes)
        if core.beliefs.state.trail:  # An explainer has inferred something.
            inferred = core.beliefs.state.commit()
            core.deliberation.note(inferred)
            changes += inferred
            changed += [fact for fact, _, _ in inferred]
        responses += self._formulate(changed)
        stepped, self.stepped = self.stepped, False
        if self._weighs:
            self.wishes.check(changed)
        ended, agenda.just_ended = agenda.just_ended, []
        for goal in ended:
            responses += self._formulator.ended(goal, core.beliefs.state)
            self._conflicts.forget(goal)
            if self._is_rich:
                self._invariants.ended(goal)
                self._maintenance.watch.discard(goal)
                self.wishes.discard(goal)
            cleanup.stop_waits(core, goal)
            core.dispatcher.interrupt(f"its goal is {goal.status}", goal.cause, goal)
        aborted = False
        for response in responses:
            if isinstance(response, Abort):
                aborted, reason = True, self._aborts.begin(response).reason
                if response.rule.halts:
                    self._modes.halt(response, reason)
                elif core.limits.damping:
                    self._conflicts.aborted(response, changes, stepped)
            elif not (stopping or (response.objective.optional and self._is_live(response))):
                latest = core.out.seq
                goal = agenda.add(response)
                if goal.source == "motivator":
                    self.wishes.add(goal)
                if goal.serial > latest and changes and core.limits.damping:
                    self._conflicts.called_for(goal, changes, stepped, broken=False)
        if self._is_rich or agenda.to_maintain or agenda.lineup.dated.rows or agenda.blocked:
            self._manage(changes, changed, stepped, stopping)
        if self._has_finally:
            self._clean_up(stopping or aborted)
        if agenda.blocked:
            core.blocking.stir(changed)
        core.blocking.rouse(busy=bool(core.dispatcher.flights or core.owing))

    def _is_live(self, proposal: Proposal) -> bool:
        """An optional goal lends its priority to no other."""
        identity = proposal.objective.identity(proposal.args)
        live = self._core.agenda.live.values()
        return any(goal.identity == identity and not is_optional(goal) for goal in live)

    def _has_business(self) -> bool:
        """Whether there may be anything to see to, though no belief has changed."""
        core, agenda = self._core, self._core.agenda
        return bool(
            agenda.just_ended
            or core.monitor.has_news
            or self._explain.inquiries
            or not self._armed
            or self._is_rich
            or agenda.to_maintain
            or agenda.lineup.dated.rows
            or agenda.blocked
            or agenda.cleaning
            or core.owing
        )

    def due(self) -> float:
        if not self._is_rich:
            return math.inf
        return min(
            self._invariants.due(), self._maintenance.watch.due, self._core.chooser.deadlines.due
        )

    def forget(self) -> None:
        self._core.beliefs.forget()
        self._end_orphans(self._core.agenda.live.values())

    def _manage(
        self, changes: list[Change], changed: list[Fact], stepped: bool, stopping: bool
    ) -> None:
        """Maintain goals, conflicts, motivators and deadlines."""
        core, agenda, maintenance = self._core, self._core.agenda, self._maintenance
        self._is_rich |= bool(agenda.to_maintain or agenda.lineup.dated.rows)
        if agenda.to_maintain:
            maintenance.take_on()
        if self._armed and maintenance.watch.conditions:
            for goal in maintenance.check(changed, stepped):
                if core.limits.damping:
                    self._conflicts.called_for(goal, changes, stepped, broken=True)
            maintenance.watch.poll(stopping)
        if self._armed and core.model.always:
            self._invariants.watch.poll(stopping)
        if self._conflicts.resting:
            self._conflicts.review(changes, stepped)
        if changes:
            core.sketches.note(changes)
        if self._weighs or agenda.lineup.dated.rows or core.sketches.copy:
            core.chooser.note(changed, stepped)

    def _end_orphans(self, goals: Iterable[Goal]) -> None:
        """A goal ends when an object that it names has left."""
        core = self._core
        for goal in list(goals):
            if left := sorted(n for n in goal.objects if not core.beliefs.state.is_a(n, OBJECT)):
                status: Status = "dropped" if goal.source in PROPOSED else "failed"
                core.agenda.force(goal, status, core.out.input, f"{left[0]} has left")

    def _detect_and_explain(self, changes: list[Change]) -> list[Response]:
        core, state = self._core, self._core.beliefs.state
        discrepancy = core.monitor.detect(self.stepped, changes)
        responses: list[Response] = []
        if discrepancy or self._explain.inquiries:
            for cause, seq in self._explain(discrepancy):
                responses += self._formulator.explained(cause, state, seq)
        return responses

    def _formulate(self, changed: list[Fact]) -> list[Response]:
        core, state, seq = self._core, self._core.beliefs.state, self._core.out.input
        # Until the first survey is answered, the beliefs are little more than `initial`.
        if not core.sensing.surveyed:
            return list(self._formulator.alarmed(changed, state, seq))
        news = changed if self._armed else None
        self._armed = True
        responses: list[Response] = []
        if news is None or news:
            self._modes.watch(news)
            responses += self._formulator.changed(news, state, seq)
        if core.model.always:
            responses += self._invariants.check(changed, self.stepped)
        return responses

    def _clean_up(self, interrupted: bool) -> None:
        """A goal that has lost the robot owes the `finally` steps of its methods under way."""
        core = self._core
        for goal in core.agenda.started:
            if (
                goal.failures
                and goal.step
                and goal.step.text in goal.failures
                and cleanup.is_final(goal.step)
            ):
                cleanup.enter(core, goal, goal.step)  # Its success was denied, so it is owed again.
        for goal in list(core.owing):
            cut_short = interrupted and goal.source != "clean-up"
            core.owing[goal] |= cut_short or goal.status != "active"
            if core.owing[goal] and goal.uncertain:
                if core.sensing.open and not core.requests.overdue:
                    continue  # What is owed depends on whether its last step ran.
                doubts.resolve(core, goal)
            if goal.scopes and core.owing[goal] and not cleanup.is_closing(goal):
                cleanup.unwind(core, goal, goal.reason or "the agent is stopping")
            if not goal.scopes:
                del core.owing[goal]
        if core.agenda.cleaning:
            self._end_orphans(core.agenda.cleaning)
