"""One input in; events and commands out. The phases run in the order of the GDA model."""

from __future__ import annotations

import math
from functools import partial

from gda.cycle import events
from gda.cycle.agenda import Agenda
from gda.cycle.beliefs import Beliefs
from gda.cycle.blocking import Blocking
from gda.cycle.commands import Command
from gda.cycle.deliberate import Deliberation
from gda.cycle.detect import Monitor
from gda.cycle.dispatch import Dispatcher
from gda.cycle.goals import Proposal
from gda.cycle.link import Link
from gda.cycle.orders import Orders
from gda.cycle.output import Output
from gda.cycle.pursue import Pursuit
from gda.cycle.requests import Requests
from gda.cycle.sensing import Sensing
from gda.cycle.settings import Limits, Phases
from gda.knowledge.model import Model
from gda.knowledge.values import to_json


class Cycle:
    def __init__(self, model: Model, phases: Phases, limits: Limits) -> None:
        self.model, self._phases = model, phases
        self._out = out = Output()
        self.beliefs = beliefs = Beliefs(model, out)
        self.agenda = agenda = Agenda(phases.selector, partial(phases.expectations, model), out)
        self._requests = requests = Requests(out)
        self._sensing = sensing = Sensing(model, beliefs, requests, out)
        self._dispatcher = dispatcher = Dispatcher(beliefs, requests, out)
        self._monitor = monitor = Monitor(beliefs, agenda, out)
        self._deliberation = Deliberation(phases.planner, limits.budget, beliefs, out)
        self._blocking = blocking = Blocking(model, beliefs, agenda, sensing, out)
        self._orders = Orders(model, beliefs, agenda, out)
        self._link = Link(
            limits.silence, beliefs, agenda, blocking, requests, sensing, dispatcher, out
        )
        self._pursuit = Pursuit(
            model,
            limits,
            beliefs,
            agenda,
            self._deliberation,
            monitor,
            blocking,
            sensing,
            dispatcher,
            out,
        )
        self._steps = 0
        self._stepped = self._rules_armed = self.stopping = False
        self.due = math.inf
        """When it next needs `TimePassed`, if nothing else comes first."""

    def step(self, event: events.Input, now: float) -> tuple[list[Command], list[events.Entry]]:
        out = self._out
        out.begin(event, now, self._answered(event))
        self._steps += 1
        self._deliberation.begin_step()
        self._observe(event)
        if now >= self.due:
            self._keep_time()
        self._reason()
        while self._may_act and self._pursuit.advance():
            self._reason()
        if self._robot_is_idle:
            self._blocking.look()
        self._orders.remember()
        self.due = self._next_due()
        return out.commands, out.entries

    @property
    def quiet(self) -> bool:
        """No action is in flight."""
        return not self._dispatcher.flights

    @property
    def done(self) -> bool:
        """No goal can progress."""
        return self._link.silent or (
            self._robot_is_idle and self._blocking.settled and self.agenda.choose() is None
        )

    def finish(self, now: float, live_goals_fail: bool) -> events.Entry:
        """The result of the run, as the last entry of its trace."""
        agenda = self.agenda
        self._deliberation.abandon()
        failed = list(agenda.failed)
        for goal in agenda.live.values() if live_goals_fail else ():
            reason = goal.reason if goal.status == "blocked" else None
            failed.append((goal.name, reason or "the agent was stopped first"))
        ended = events.RunEnded(
            achieved=list(agenda.achieved),
            failed=[name for name, _ in failed],
            actions=self._dispatcher.count,
            discrepancies=self._monitor.count,
            sensing_cost=to_json(round(self._sensing.cost, 9)),
            cycles=self._steps,
            reasons=dict(failed),
            unfinished=[] if live_goals_fail else list(agenda.live),
        )
        self._out.begin(ended, now, self._out.seq)
        return self._out.entries[0]

    @property
    def _may_act(self) -> bool:
        return self._link.connected and not (self._sensing.open or self.stopping)

    @property
    def _robot_is_idle(self) -> bool:
        return self._may_act and not self._dispatcher.flights

    def _answered(self, event: events.Input) -> int | None:
        """The `seq` of the command that a result answers."""
        if not isinstance(event, events.ResultReceived):
            return None
        request = self._dispatcher.flights.get(event.id) or self._sensing.open.get(event.id)
        return request.seq if request else None

    def _observe(self, event: events.Input) -> None:
        out = self._out
        match event:
            case events.ResultReceived():
                self._link.hear(event)
                self._take_result(event)
            case events.Observed():
                self._link.hear(event)
                self.beliefs.observe(event)
            case events.GoalRequested() if self.stopping:
                self._orders.refuse(event, "the agent is stopping")
            case events.GoalRequested():
                self._orders.add(event)
            case events.DropRequested():
                self._orders.drop(event)
            case events.ListRequested():
                self._orders.tell(event)
            case events.Connected() | events.Disconnected() | events.RobotAnnounced():
                self._link.change(event)
            case events.RunStarted():
                out.run = event.run
                for name, objective in self.model.goals.items():
                    self.agenda.add(Proposal(name, objective, (), "file", out.input))
            case events.StopRequested():
                self.stopping = True
                for flight in self._dispatcher.flights.values():
                    self._dispatcher.cancel(flight, "the agent is stopping", out.input)
        if self.stopping:
            self._sensing.abandon()

    def _take_result(self, result: events.ResultReceived) -> None:
        if flight := self._dispatcher.flights.get(result.id):
            if (seq := self._dispatcher.answer(result)) is not None:
                self._stepped = True
                self._pursuit.book(flight, result, seq)
        elif result.id in self._sensing.open:
            self._sensing.answer(result)
        else:
            self._out.emit(events.ResultIgnored(result.id), self._out.input)

    def _keep_time(self) -> None:
        if self._link.connected:
            self._requests.repeat()
        self._dispatcher.check_time()
        self._link.check_silence()
        self.agenda.expire()

    def _reason(self) -> None:
        """Detect, explain, formulate, manage."""
        out, state, agenda = self._out, self.beliefs.state, self.agenda
        formulator = self._phases.formulator
        changes = state.commit()
        changed = [fact for fact, _, _ in changes]
        self._deliberation.note(changes)
        proposals: list[Proposal] = []

        discrepancy = self._monitor.detect(self._stepped)
        self._stepped = False
        for cause in self._phases.explainer(discrepancy, state) if discrepancy else ():
            assert discrepancy
            explained = events.Explained(cause.name, [to_json(arg) for arg in cause.args])
            proposals += formulator.explained(cause, state, out.emit(explained, discrepancy.seq))

        # Standing rules wait for the first survey: until then the beliefs are only `initial`.
        if self._rules_armed and changed:
            proposals += formulator.changed(changed, state, out.input)
        elif not self._rules_armed and self._sensing.surveyed:
            self._rules_armed = True
            proposals += formulator.changed(None, state, out.input)

        while agenda.just_ended:
            goal = agenda.just_ended.pop(0)
            proposals += formulator.ended(goal, state)
            for flight in self._dispatcher.flights.values():
                if flight.goal is goal:
                    self._dispatcher.cancel(flight, f"its goal is {goal.status}", goal.cause)
        for proposal in proposals:
            agenda.add(proposal)
        if agenda.blocked or not self._blocking.settled:
            self._blocking.stir(changed)
            self._blocking.rouse()

    def _next_due(self) -> float:
        if self._deliberation.unfinished:
            return self._out.now
        return min(
            self._requests.due() if self._link.connected else math.inf,
            self._dispatcher.due(),
            self._link.due(),
            self.agenda.due(),
            self._pursuit.due if self._may_act else math.inf,
            self._blocking.due(self._robot_is_idle),
        )
