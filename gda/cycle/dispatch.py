"""Actions in flight: from the command to one final status, with timeouts and cancels."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from gda.cycle.beliefs import Beliefs
from gda.cycle.commands import Cancel, Query, Start
from gda.cycle.events import (
    ActionDispatched,
    ActionEnded,
    ActionTimedOut,
    CancelSent,
    QuerySent,
    ResultReceived,
)
from gda.cycle.goals import Goal
from gda.cycle.output import Output
from gda.cycle.requests import Requests
from gda.knowledge.values import Fact, Value, show, to_json
from gda.planners.plan import Step

START_WINDOW = 2.0, 60.0
"""A command expires after its timeout, but within these bounds: clocks are never quite equal."""
_QUERIES_BEFORE_CANCEL = 2


@dataclass(eq=False)
class Flight:
    id: str
    goal: Goal
    step: Step
    effects: dict[Fact, Value]
    """Computed from the beliefs at dispatch."""
    differences: Mapping[Fact, Value]
    """The effects, numbers apart, that would show that it ran."""
    seq: int
    deadline: float
    overdue: bool = False
    cancelled: bool = False


class Dispatcher:
    def __init__(self, beliefs: Beliefs, requests: Requests, out: Output) -> None:
        self._beliefs, self._requests, self._out = beliefs, requests, out
        self.flights: dict[str, Flight] = {}
        self.count = 0

    def start(self, goal: Goal, step: Step) -> None:
        out, action = self._out, step.action
        args = [to_json(arg) for arg in step.args]
        within = min(max(action.timeout, START_WINDOW[0]), START_WINDOW[1])
        command = Start(out.new_id(), action.name, args, within)
        seq = out.emit(ActionDispatched(command.id, goal.name, action.name, args), goal.cause)
        state = self._beliefs.state
        effects = action.effects.changes(state, step.args)
        visible = {
            f: v for f, v in effects.items() if isinstance(v, bool | str) and v != state.get(f)
        }
        deadline = out.now + action.timeout
        self.flights[command.id] = Flight(command.id, goal, step, effects, visible, seq, deadline)
        self._beliefs.changing.update(effects)
        self.count += 1
        out.commands.append(command)

    def cancel(self, flight: Flight, reason: str, cause: int) -> None:
        """The action stays in flight until the robot gives a final status."""
        if not flight.cancelled:
            flight.cancelled = True
            seq = self._out.emit(CancelSent(flight.id, flight.step.text, reason), cause)
            self._requests.send(Cancel(flight.id), seq)

    def query(self, flight: Flight, cause: int) -> None:
        if flight.cancelled:
            self._requests.send(Cancel(flight.id), cause)
        else:
            self._requests.send(Query(flight.id), self._out.emit(QuerySent(flight.id), cause))

    def answer(self, result: ResultReceived) -> int | None:
        """Take a result for an action in flight. If it is final, returns the `seq` of its end."""
        flight, out = self.flights[result.id], self._out
        if result.status == "running":
            self._beliefs.observe(result)
            if not flight.cancelled:
                self._requests.close(flight.id)
                if flight.overdue:
                    self._cancel_overdue(flight)
            return None
        del self.flights[flight.id]
        self._requests.close(flight.id)
        seq = out.emit(
            ActionEnded(flight.id, flight.step.text, result.status, result.reason), out.input
        )
        if result.status == "succeeded":
            self._beliefs.succeed(flight.effects, flight.seq, result.robot_seq)
        else:
            self._beliefs.interrupt(flight.effects)
        self._beliefs.observe(result)
        return seq

    def due(self) -> float:
        return min([f.deadline for f in self.flights.values() if not f.overdue], default=math.inf)

    def check_time(self) -> None:
        for flight in self.flights.values():
            pending = self._requests.get(flight.id)
            if not flight.overdue and flight.deadline <= self._out.now:
                flight.overdue = True
                self.query(
                    flight, self._out.emit(ActionTimedOut(flight.id, flight.step.text), flight.seq)
                )
            elif flight.overdue and pending and pending.attempts > _QUERIES_BEFORE_CANCEL:
                self._cancel_overdue(flight)

    def _cancel_overdue(self, flight: Flight) -> None:
        self.cancel(flight, overdue_reason(flight), self._out.input)


def overdue_reason(flight: Flight) -> str:
    return f"it took longer than its timeout of {show(flight.step.action.timeout)}s"
