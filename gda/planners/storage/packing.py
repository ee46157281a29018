"""Writes one goal's plans as three tables, whose rows refer to each other by position."""

from __future__ import annotations

from collections.abc import Iterable

from gda.knowledge.model import Work
from gda.knowledge.values import Json
from gda.planners.hierarchy.networks import Threads
from gda.planners.plan import Plan
from gda.planners.steps import Branch, Decision, Reliance, Step, Todo
from gda.planners.storage.names import Names, stage_name


class Packer:
    def __init__(self, names: Names, goal: Work) -> None:
        self._names, self._goal = names, goal
        self._places: dict[Todo | Branch | Step | None, int | None] = {None: None}
        self._todos: list[Todo] = []
        self._branches: list[Branch] = []
        self._tables: dict[str, list[Json]] = {"todos": [], "branches": [], "steps": []}

    def __len__(self) -> int:
        return len(self._places)

    def plan(self, plan: Plan) -> dict[str, Json]:
        return {
            "steps": list(map(self.step, plan.steps)),
            "start": self._todo(plan.start),
            "ending": self._decisions(plan.ending),
            "closing": self._decisions(plan.closing),
            "always": [self._names.name(kept, self._goal) for kept in plan.always],
            "by": plan.by,
        }

    def step(self, step: Step) -> int | None:
        if step not in self._places:
            rows = self._tables["steps"]
            self._places[step] = len(rows)
            links = self.branch(step.parent), self._todo(step.todo), self._todo(step.rest)
            guards = self._decisions(step.guards) if step.has_own_guards else None
            rows.append((step.action.name, step.args, *links, self._decisions(step.lead), guards))
        return self._places[step]

    def branch(self, branch: Branch | None) -> int | None:
        if branch not in self._places:
            assert branch
            self._places[branch] = len(self._branches)
            self._branches.append(branch)
        return self._places[branch]

    def tables(self) -> dict[str, list[Json]]:
        """With all that has been asked for, and all that this leads to."""
        todos, branches = self._tables["todos"], self._tables["branches"]
        while len(todos) < len(self._todos) or len(branches) < len(self._branches):
            for branch in self._branches[len(branches) :]:
                method, asked = self._names.methods[branch.method], branch.visit.key[1]
                branches.append(
                    (self._todo(branch.todo), asked, method, branch.args, branch.search)
                )
            for todo in self._todos[len(todos) :]:
                links = self.branch(todo.parent), self._todo(todo.rest), self._todo(todo.before)
                todos.append((self._stage(todo), todo.args, *links))
        return self._tables

    def _todo(self, todo: Todo | None) -> int | None:
        if todo not in self._places:
            assert todo
            self._places[todo] = len(self._todos)
            self._todos.append(todo)
        return self._places[todo]

    def _stage(self, todo: Todo) -> Json:
        stage, place = todo.stage, self._todo
        if not isinstance(stage, Threads):
            return stage_name(stage)
        pool = [(place(t.todo), place(t.first), list(map(place, t.waits))) for t in stage.pool]
        return "threads", pool, stage.latest, stage.focus

    def _decisions(self, decisions: Iterable[Decision]) -> list[Json]:
        rows: list[Json] = []
        for made in decisions:
            if isinstance(made, Branch):
                rows.append(("branch", self.branch(made)))
            elif not isinstance(made, Reliance):
                rows.append(("choice", self._todo(made)))
            # A planner of the user's own may have made a condition that the model does not have.
            elif name := self._names.name(made.condition, self._goal):
                rows.append(("check", name, made.args, made.goal, self._todo(made.todo)))
        return rows
