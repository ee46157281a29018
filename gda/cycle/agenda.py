"""Manage: which goals are live, which comes first, and who is told when one changes."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeAlias

from gda.cycle.commands import TellStatus
from gda.cycle.events import GoalMerged, GoalRaised, RequestId
from gda.cycle.goals import LIFECYCLE, Goal, Proposal, Status
from gda.cycle.output import Output
from gda.expectations.kinds import Expectation

Selector: TypeAlias = Callable[[Iterable[Goal]], Goal | None]
"""Chooses among the goals that could go on, which come oldest first."""

REMEMBERED = 10_000
"""How many ended goals are kept for the result and for operators."""


def by_priority(goals: Iterable[Goal]) -> Goal | None:
    """The highest priority; among equals the active goal, then one under way, then the oldest."""
    return max(
        goals,
        key=lambda g: (g.priority, g.status == "active", g.status == "suspended"),
        default=None,
    )


class Agenda:
    def __init__(self, select: Selector, expect: Callable[[], Expectation], out: Output) -> None:
        self._select, self._expect, self._out = select, expect, out
        self.live: dict[str, Goal] = {}
        self.started: dict[Goal, None] = {}
        """The live goals that have had the robot, and so have expectations."""
        self.blocked: dict[Goal, None] = {}
        self.active: Goal | None = None
        self.just_ended: list[Goal] = []
        self.achieved: deque[str] = deque(maxlen=REMEMBERED)
        self.failed: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)
        self.history: dict[str, TellStatus] = {}
        """How the latest goal of each name ended."""
        self._by_identity: dict[str, list[Goal]] = {}
        self._timed: dict[Goal, None] = {}
        self._choice: Goal | None = None
        self._undecided = False

    def add(self, proposal: Proposal, request_id: RequestId = None) -> Goal:
        """Raise a goal, unless a rule asks for what a live goal already does."""
        objective, out = proposal.objective, self._out
        identity = objective.work.identity(proposal.args)
        if proposal.source == "rule" and identity in self._by_identity:
            goal = self._by_identity[identity][0]
            if objective.priority > goal.priority:
                goal.priority = objective.priority
                goal.cause = out.emit(
                    GoalMerged(goal.name, proposal.name, goal.priority), proposal.cause
                )
                self.reconsider()
        else:
            name, copies = proposal.name, 1
            while name in self.live:
                copies += 1
                name = f"{proposal.name} #{copies}"
            raised = GoalRaised(
                name, objective.work.text(proposal.args), objective.priority, proposal.source
            )
            seq = out.emit(raised, proposal.cause)
            goal = self.live[name] = Goal(
                name,
                objective,
                proposal.args,
                identity,
                objective.priority,
                self._expect(),
                out.input,
                seq,
            )
            self._by_identity.setdefault(identity, []).append(goal)
            if objective.deadline is not None:
                goal.deadline = out.now + objective.deadline
                self._timed[goal] = None
            if request_id is not None:
                goal.request_ids.append(request_id)
            if proposal.source != "rule":
                self._tell(goal, "accepted")
            self.reconsider()
        if proposal.source == "rule":
            goal.proposals[proposal.name, proposal.args] = proposal
        return goal

    def reconsider(self) -> None:
        self._undecided = True

    def choose(self) -> Goal | None:
        if self._undecided:
            self._undecided = False
            self._choice = self._select(
                [goal for goal in self.live.values() if goal.status != "blocked" or goal.woken]
            )
        return self._choice

    def activate(self, goal: Goal) -> None:
        if self.active:
            self.move(self.active, "suspended", goal.cause, f"{goal.name} comes first")
        self.move(goal, "active", goal.cause)

    def move(self, goal: Goal, status: Status, cause: int, reason: str | None = None) -> None:
        event = LIFECYCLE[goal.status, status](goal.name, reason)
        seq = self._out.emit(event, cause)
        goal.status, goal.reason, goal.woken, goal.cause = status, reason, False, seq
        self.reconsider()
        if status == "active":
            self.active, self.started[goal] = goal, None
        elif self.active is goal:
            self.active = None
        self.blocked.pop(goal, None)
        if status == "blocked":
            self.blocked[goal] = None
            self._tell(goal, status)
        elif not goal.live:
            self._end(goal)

    def expire(self) -> None:
        for goal in [goal for goal in self._timed if goal.deadline <= self._out.now]:
            why = f": {goal.reason}" if goal.status == "blocked" else ""
            self.move(goal, "failed", self._out.input, f"its deadline passed{why}")

    def due(self) -> float:
        return min([goal.deadline for goal in self._timed]) if self._timed else math.inf

    def _end(self, goal: Goal) -> None:
        del self.live[goal.name]
        self.started.pop(goal, None)
        self._timed.pop(goal, None)
        self._by_identity[goal.identity].remove(goal)
        if not self._by_identity[goal.identity]:
            del self._by_identity[goal.identity]
        if goal.status == "achieved":
            self.achieved.append(goal.name)
        elif goal.status == "failed":
            self.failed.append((goal.name, goal.reason or ""))
        self.history.pop(goal.name, None)
        self.history[goal.name] = TellStatus(goal.name, goal.status, None, goal.reason)
        if len(self.history) > REMEMBERED:
            del self.history[next(iter(self.history))]
        self.just_ended.append(goal)
        self._tell(goal, goal.status)

    def _tell(self, goal: Goal, status: str) -> None:
        for id_ in goal.request_ids or [None]:
            self._out.commands.append(TellStatus(goal.name, status, id_, goal.reason))
