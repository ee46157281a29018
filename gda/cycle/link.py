"""Whether the robot can be heard, and catching up with it whenever it may have been missed."""

from __future__ import annotations

import math
from dataclasses import dataclass

from gda.cycle.agenda import Agenda
from gda.cycle.beliefs import Beliefs
from gda.cycle.blocking import Blocking
from gda.cycle.dispatch import Dispatcher
from gda.cycle.events import Connected, Disconnected, Observed, ResultReceived, RobotAnnounced
from gda.cycle.output import Output
from gda.cycle.requests import Requests
from gda.cycle.sensing import Sensing
from gda.knowledge.values import show


@dataclass
class Link:
    silence: float
    beliefs: Beliefs
    agenda: Agenda
    blocking: Blocking
    requests: Requests
    sensing: Sensing
    dispatcher: Dispatcher
    out: Output
    connected: bool = False
    silent: bool = False
    """The robot has left requests unanswered for so long that its goals are blocked."""
    _lost_at: float = math.inf
    _boot: str | None = None

    def change(self, event: Connected | Disconnected | RobotAnnounced) -> None:
        if isinstance(event, RobotAnnounced):
            # After `offline` the survey stays open, which holds dispatch until the robot is back.
            self._catch_up(f"the robot is {event.status}")
        elif isinstance(event, Connected):
            self.connected, self._lost_at = True, math.inf
            self.requests.waiting_since = math.inf
            self._catch_up("connected")
        else:
            self.connected, self._lost_at = False, self.out.now

    def hear(self, report: Observed) -> None:
        if report.boot is not None and report.boot != self._boot:
            if self._boot is not None:
                self._catch_up("the robot restarted")
            self._boot = report.boot
        if self.silent and isinstance(report, ResultReceived):
            self.silent = False
            self.requests.waiting_since = math.inf
            self._catch_up("the robot answers again")
            for goal in self.agenda.blocked:
                self.blocking.wake(goal, self.out.input)

    def due(self) -> float:
        """A robot is not called silent before it was first heard, nor in an action's timeout."""
        since = min(self.requests.waiting_since, self._lost_at)
        if self.silent or since == math.inf or not self.sensing.surveyed:
            return math.inf
        flights = self.dispatcher.flights.values()
        return max([since + self.silence, *[flight.deadline for flight in flights]])

    def check_silence(self) -> None:
        if self.due() <= self.out.now:
            self.silent = True
            who = "the robot has not answered" if self.connected else "the broker has been away"
            for goal in list(self.agenda.live.values()):
                self.blocking.block(goal, f"{who} for {show(self.silence)}s")

    def _catch_up(self, reason: str) -> None:
        self.beliefs.restart_sequence()
        for flight in self.dispatcher.flights.values():
            self.dispatcher.query(flight, self.out.input)
        self.sensing.survey(reason, self.out.input)
