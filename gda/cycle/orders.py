"""An operator's requests: add, drop and list goals."""

from __future__ import annotations

from dataclasses import replace

from gda.cycle.agenda import REMEMBERED, Agenda
from gda.cycle.beliefs import Beliefs
from gda.cycle.commands import TellGoals, TellStatus
from gda.cycle.events import DropRequested, GoalRefused, GoalRequested, ListRequested, RequestId
from gda.cycle.goals import Goal, Proposal
from gda.cycle.output import Output
from gda.errors import GdaError, InputError, WordingError, suggest
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Model, Objective
from gda.knowledge.schema import GoalSpec
from gda.knowledge.specs import validate
from gda.knowledge.state import State
from gda.knowledge.values import Json, to_json

MAX_LIVE_GOALS = 10_000
_EPOCH_FROM = 1e9
"""A deadline above this is a Unix time; nobody means a duration of over thirty years."""


def read_objective(model: Model, objects: State, goal: dict[str, Json]) -> Objective:
    reader = LineReader.over(model, objects, goal)
    return reader.objective(validate(GoalSpec, goal), (), reader.scope())


class Orders:
    def __init__(self, model: Model, beliefs: Beliefs, agenda: Agenda, out: Output) -> None:
        self._model, self._beliefs, self._agenda, self._out = model, beliefs, agenda, out
        self.answers: dict[RequestId, list[TellStatus]] = {}
        """For each request id, its first answer and its latest."""

    def remember(self) -> None:
        """Note what this step tells operators, so that a repeated id gets the same again."""
        for command in self._out.commands:
            if isinstance(command, TellStatus) and command.id is not None:
                first, *later = self.answers.pop(command.id, [command])
                self.answers[command.id] = [first, *(later if command == first else [command])]
                while len(self.answers) > REMEMBERED + len(self._agenda.live):
                    del self.answers[next(iter(self.answers))]

    def add(self, request: GoalRequested, stopping: bool) -> None:
        if self._repeat(request.id):
            return
        if stopping:
            self.refuse(request, "the agent is stopping")
            return
        try:
            objective = self._read(request)
        except GdaError as error:
            self.refuse(request, str(error))
            return
        goal = self._agenda.live.get(request.name)
        if goal and goal.identity != objective.identity(()):
            self.refuse(
                request, f"a live goal has this name and wants '{goal.identity}'; drop it first"
            )
        elif not goal and len(self._agenda.live) >= MAX_LIVE_GOALS:
            self.refuse(request, f"the agent has {MAX_LIVE_GOALS:,} live goals already")
        elif goal:
            self._beliefs.observe(request)
            self._join(goal, request.id, objective)
        else:
            self._beliefs.observe(request)
            proposal = Proposal(request.name, objective, (), "operator", self._out.input)
            proposal.origin = "request", request.goal, request.facts
            self._agenda.add(proposal, request.id)

    def drop(self, request: DropRequested) -> None:
        if self._repeat(request.id):
            return
        goal = self._agenda.live.get(request.name)
        if goal is None:
            hint = suggest(request.name, self._agenda.live)
            self.refuse(request, f"no live goal is called '{request.name}'{hint}")
            return
        if request.id is not None:
            goal.request_ids.append(request.id)
        self._agenda.move(goal, "dropped", self._out.input)

    def tell(self, request: ListRequested, mode: str) -> None:
        agenda = self._agenda
        ended = [
            {"name": told.name, "status": told.status, "reason": told.reason}
            for told in agenda.history.values()
            if told.name not in agenda.live
        ]
        live = [
            {
                "name": goal.name,
                "status": goal.status,
                "reason": goal.reason,
                "priority": to_json(goal.priority),
                "wants": goal.objective.text(goal.args),
            }
            for goal in agenda.live.values()
        ]
        self._out.commands.append(TellGoals(request.id, [*ended, *live], mode))

    def refuse(self, request: GoalRequested | DropRequested, reason: str) -> None:
        reason = reason[:1000]
        self._out.emit(GoalRefused(request.name, reason), self._out.input)
        self._out.commands.append(TellStatus(request.name, "refused", request.id, reason))

    def _repeat(self, id_: RequestId) -> bool:
        answers = self.answers.get(id_, [])
        self._out.commands += answers
        return bool(answers)

    def _join(self, goal: Goal, id_: RequestId, objective: Objective) -> None:
        """The same goal asked for again: one goal, with one more operator to tell."""
        if id_ is not None and len(goal.request_ids) < 100:
            goal.request_ids.append(id_)
        goal.priority = max(goal.priority, objective.priority)
        self._agenda.limit(goal, objective.deadline)
        self._agenda.reconsider(goal)
        self._out.commands.append(TellStatus(goal.name, "accepted", id_))
        if goal.status in ("blocked", "maintained"):
            self._out.commands.append(TellStatus(goal.name, goal.status, id_, goal.reason))

    def _read(self, request: GoalRequested) -> Objective:
        """Read the goal as if its objects had arrived. A refused request changes nothing."""
        if request.flaw:
            raise InputError(request.flaw)
        state, vocabulary = self._beliefs.state, self._model.vocabulary
        mark = state.mark()
        try:
            for type_, names in (request.objects or {}).items():
                for name in names:
                    self._beliefs.admit(name, type_)
            for key, raw in (request.facts or {}).items():
                try:
                    vocabulary.read_value(vocabulary.read_fact(key, state), raw, state)
                except WordingError as error:
                    raise InputError(f"facts: {key}: {error}") from None
            objective = read_objective(self._model, state, request.goal)
        finally:
            state.undo(mark)
        if objective.deadline is None or objective.deadline < _EPOCH_FROM:
            return objective
        if objective.deadline <= self._out.now:
            raise InputError("deadline: that time has passed")
        return replace(objective, deadline=objective.deadline - self._out.now)
