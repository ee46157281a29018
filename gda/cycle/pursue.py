"""Act: takes the foremost goal one decision further, and books what became of its actions."""

from __future__ import annotations

import math
from dataclasses import dataclass

from gda.cycle.agenda import Agenda
from gda.cycle.beliefs import Beliefs
from gda.cycle.blocking import Blocking
from gda.cycle.deliberate import Deliberation
from gda.cycle.detect import Monitor
from gda.cycle.dispatch import Dispatcher, Flight, overdue_reason
from gda.cycle.events import ResultReceived, RetryScheduled
from gda.cycle.goals import Goal
from gda.cycle.output import Output
from gda.cycle.sensing import Sensing
from gda.cycle.settings import Limits
from gda.knowledge.evidence import support
from gda.knowledge.model import Model
from gda.knowledge.values import Fact
from gda.planners.plan import NoPlan, Plan, Step

LONGEST_BACKOFF = 60.0
_CONFIRMING = "confirming the goal"


@dataclass
class Pursuit:
    model: Model
    limits: Limits
    beliefs: Beliefs
    agenda: Agenda
    deliberation: Deliberation
    monitor: Monitor
    blocking: Blocking
    sensing: Sensing
    dispatcher: Dispatcher
    out: Output
    due: float = math.inf
    """When a back-off ends."""

    def advance(self) -> bool:
        """Make one decision. True if it changed something that the other phases should see."""
        self.due = math.inf
        goal, flights = self.agenda.choose(), self.dispatcher.flights.values()
        if goal is None or any(flight.goal is goal for flight in flights):
            return False
        if goal.uncertain:
            self._resolve(goal)
        if goal.sound_at != self.beliefs.epoch:
            return self._plan(goal)
        step = goal.step
        if flights and (step or not self.beliefs.changing.isdisjoint(self._conditions(goal))):
            # Only a goal that has a plan preempts, so a hopeless one disturbs nothing.
            if self.agenda.active is not goal:
                self.agenda.activate(goal)
            for flight in flights:
                self.dispatcher.cancel(flight, f"{goal.name} comes first", goal.cause)
            return False
        if step and self.agenda.active is not goal:
            self.agenda.activate(goal)
        if self._backing_off(goal, step):
            return goal.status in ("failed", "blocked")
        if self._sense(goal, step):
            return False
        if not self.monitor.check(goal):
            return True
        if step is None:
            self._conclude(goal)
            return True
        goal.accept_last_step()
        goal.retry_at = None
        self.dispatcher.start(goal, step)
        return False

    def book(self, flight: Flight, result: ResultReceived, seq: int) -> None:
        """An action has ended; `seq` is the event that says so."""
        goal, beliefs = flight.goal, self.beliefs
        for other in self.agenda.started:
            other.asked.clear()
            if other is not goal:
                other.accept_last_step()
                for fact in flight.effects:
                    other.expectation.release(fact)
        if goal.status == "active":
            goal.cause = seq
        if goal.sound_at is not None:
            goal.sound_at = beliefs.epoch
        if result.status == "succeeded":
            goal.done += 1
            goal.last_step, goal.last_effects = flight.step, flight.effects
            goal.expectation.advance(flight.effects)
            goal.changed |= flight.step.action.effects.writes
            return
        if flight.overdue or not flight.cancelled or result.status == "failed":
            reason = overdue_reason(flight) if flight.overdue else f"the robot said {result.status}"
            goal.fail_step(flight.step.text, result.reason or reason)
        if result.status == "unknown":
            goal.uncertain = flight.differences
        facts = [*support(flight.step.action.pre, beliefs.state, flight.step.args), *flight.effects]
        goal.asked.update(facts)
        stale = self.sensing.stale(facts, beliefs.epoch)
        self.sensing.ask(stale, f"{flight.step.text} did not succeed", seq)

    def _resolve(self, goal: Goal) -> None:
        """The robot has no record of a step. If its effects are there, it is not run twice."""
        uncertain, goal.uncertain = goal.uncertain, {}
        state = self.beliefs.state
        if goal.step and all(state.get(fact) == value for fact, value in uncertain.items()):
            goal.failures.pop(goal.step.text, None)
            goal.expectation.advance(uncertain)
            goal.done += 1

    def _plan(self, goal: Goal) -> bool:
        if goal.status == "suspended":
            self.monitor.check(goal, surprising_only=True)
            if self.monitor.has_findings:
                return True
        outcome = self.deliberation.plan(goal)
        if outcome is None:
            return False
        if isinstance(outcome, NoPlan):
            return self._no_plan(goal, outcome)
        if outcome is not goal.plan and not self._adopt(goal, outcome):
            return True
        goal.sound_at = self.beliefs.epoch
        if goal.status == "blocked":
            goal.failures.pop(_CONFIRMING, None)
            self.agenda.move(goal, "waiting", goal.cause)
        return True

    def _adopt(self, goal: Goal, plan: Plan) -> bool:
        """Take a new plan, unless the goal keeps being set back without getting any nearer."""
        if goal.plan and len(goal.plan.steps) - goal.done < goal.nearest:
            goal.nearest, goal.setbacks = len(goal.plan.steps) - goal.done, 0
        goal.setbacks += goal.status == "active"
        if goal.setbacks > self.limits.patience:
            reason = f"it was set back {goal.setbacks} times without getting any nearer"
            self.agenda.move(goal, "failed", goal.cause, reason)
            return False
        goal.accept_last_step()
        goal.plan, goal.done = plan, 0
        return True

    def _no_plan(self, goal: Goal, outcome: NoPlan) -> bool:
        informed = self.sensing.surveyed >= max(self.beliefs.epoch, goal.raised)
        if goal.status != "blocked" and not informed:
            self.sensing.survey(f"{goal.name} has no plan", goal.cause)
            return False
        self.blocking.block(goal, outcome.reason, self.deliberation.nodes)
        self.blocking.stir(self.deliberation.unseen, [goal])
        return True

    def _backing_off(self, goal: Goal, step: Step | None) -> bool:
        """Whether the next step has failed before, and must wait or has no retries left."""
        if not goal.failures or (text := step.text if step else _CONFIRMING) not in goal.failures:
            return False
        if step and not step.action.pre.admits(self.beliefs.state, step.args):
            return False
        count, reason = goal.failures[text]
        retries = self.limits.retries if goal.objective.retries is None else goal.objective.retries
        if count > retries:
            if step:
                times = "once" if count == 1 else f"{count} times"
                self.agenda.move(goal, "failed", goal.cause, f"{text} failed {times}: {reason}")
            else:
                self.blocking.block(goal, reason, awaits=self._unconfirmed(goal))
            return True
        if goal.retry_at is None:
            delay = min(self.limits.backoff * 2 ** min(count - 1, 30), LONGEST_BACKOFF)
            goal.retry_at = self.out.now + delay
            goal.cause = self.out.emit(RetryScheduled(goal.name, text, count, delay), goal.cause)
        if goal.retry_at > self.out.now:
            self.due = goal.retry_at
        return goal.retry_at > self.out.now

    def _sense(self, goal: Goal, step: Step | None) -> bool:
        """Ask for what is expected or needed and would not be heard of otherwise."""
        beliefs, expectation, state = self.beliefs, goal.expectation, self.beliefs.state
        variables, assumed = self.model.vocabulary.variables, beliefs.assumed
        if step:
            needed = support(step.action.pre, state, step.args)
            wanted = [fact for fact in needed if fact in assumed or variables[fact[0]].sense]
        else:
            needed = self._conditions(goal) if self.limits.confirm else []
            wanted = needed.copy()
        wanted += [f for f in goal.last_effects if f in assumed and expectation.covers(f)]
        wanted += expectation.facts(state, polled_only=True)
        since = max(beliefs.epoch, goal.raised)
        if not wanted or goal.asked.issuperset(self.sensing.stale(wanted, since)):
            return False
        # The round trip is being paid for anyway, so the facts that cost nothing ride along.
        wanted += [*needed, *expectation.facts(state, polled_only=False)]
        facts = [fact for fact in self.sensing.stale(wanted, since) if fact not in goal.asked]
        goal.asked.update(facts)
        return self.sensing.ask(facts, f"before {step.text}" if step else _CONFIRMING, goal.cause)

    def _conditions(self, goal: Goal) -> list[Fact]:
        """The facts behind what the goal's plan was to achieve by its end."""
        closing = [r for r in goal.plan.closing if r.goal] if goal.plan else []
        state = self.beliefs.state
        distinct = dict.fromkeys((r.condition, r.args) for r in closing)
        return [fact for condition, args in distinct for fact in support(condition, state, args)]

    def _unconfirmed(self, goal: Goal) -> list[Fact]:
        since = max(self.beliefs.epoch, goal.raised)
        return self.sensing.stale(dict.fromkeys(self._conditions(goal)), since)

    def _conclude(self, goal: Goal) -> None:
        missing = self._unconfirmed(goal) if self.limits.confirm else []
        if not missing:
            self.agenda.move(goal, "achieved", goal.cause)
            return
        keys = ", ".join(f"'{' '.join(fact)}'" for fact in missing[:5])
        advice = "have it answer `sense` for that, or mark the variable `internal: true`"
        goal.fail_step(_CONFIRMING, f"the robot does not confirm {keys}; {advice}")
        goal.asked.clear()
