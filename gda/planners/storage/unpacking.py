"""Reads what `packing` wrote back into plans that can be monitored and repaired."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

from gda.knowledge.model import Method, Work
from gda.knowledge.state import State
from gda.knowledge.values import Json, stored_args
from gda.planners.hierarchy.cookbook import Cookbook
from gda.planners.hierarchy.networks import Thread, Threads
from gda.planners.hierarchy.stages import Act, Bind, Fork, prepare
from gda.planners.plan import Plan
from gda.planners.steps import Branch, Decision, Reliance, Stage, Step, Todo, Visit
from gda.planners.storage.names import Name, Names, stage_name


class Unpacker:
    """If a method is now prepared otherwise than it was, the plan runs but is planned anew where
    it would have been repaired."""

    def __init__(
        self, names: Names, goal: Work, state: State, tables: Mapping[str, list[Json]]
    ) -> None:
        self._names, self._goal, self._state, self._model = names, goal, state, names.model
        is_interleaved = any(row[0][0] == "threads" for row in tables["todos"])
        self._cookbook = Cookbook(names.model, state, is_interleaved)
        self._stages = cache(self._stages_of)
        self._is_whole = True
        self._todos = [Todo(Stage(), stored_args(row[1])) for row in tables["todos"]]
        self.branches = [self._branch(*row) for row in tables["branches"]]
        for todo, row in zip(self._todos, tables["todos"], strict=True):
            self._link(todo, *row)
        self.steps = [self._step(*row) for row in tables["steps"]]

    def plan(self, row: Mapping[str, Json], done: int = 0) -> Plan:
        steps, goal = tuple(self.steps[i] for i in row["steps"]), self._goal
        closing = self._reliances(row["closing"])
        always = tuple(self._names.find(tuple(name), goal) for name in row["always"])
        start = self._todo(row["start"]) if self._is_whole else None
        self._foresee(steps, done)
        cost = sum([step.cost for step in steps])
        return Plan(steps, closing, start, cost, always, self._decisions(row["ending"]), row["by"])

    def _foresee(self, steps: Sequence[Step], done: int) -> None:
        """Of the steps that are done, only which facts they changed can still be told."""
        state, mark = self._state, self._state.mark()
        for position, step in enumerate(steps):
            step.changes = step.action.effects.changes(state, step.args)
            step.cost = step.action.price(state, step.args)
            if position >= done:
                state.update(step.changes)
        state.undo(mark)

    def _todo(self, place: int | None) -> Todo | None:
        return None if place is None else self._todos[place]

    def _branch(self, todo: int, asked: Json, method: str | None, args: Json, by: str) -> Branch:
        chosen = self._model.methods[method] if method else None
        visit = Visit(("", stored_args(asked), 0))
        return Branch(self._todos[todo], visit, chosen, stored_args(args), by)

    def _link(
        self, todo: Todo, stage: Json, _: Json, parent: int | None, rest: int, before: int
    ) -> None:
        todo.parent = None if parent is None else self.branches[parent]
        todo.rest, todo.before = self._todo(rest), self._todo(before)
        if stage[0] == "threads":
            todos = self._todos
            pool = [
                Thread(self._todo(head), todos[first], frozenset(todos[i] for i in waits))
                for head, first, waits in stage[1]
            ]
            todo.stage = Threads(tuple(pool), *stage[2:])
        elif todo.parent is None:
            todo.stage = prepare(self._goal)
        elif todo.parent.method and (found := self._stage(todo.parent.method, tuple(stage))):
            todo.stage = found
        else:
            self._is_whole = False

    def _stage(self, method: Method, name: Name) -> Stage | None:
        stages = self._stages(method)
        if name[0] != "order":
            return stages.get(name)
        fork = next(stage for stage in stages.values() if isinstance(stage, Fork))
        return Fork(fork.steps, fork.after, sum(1 << int(i) for i in name[1:]), fork.others)

    def _stages_of(self, method: Method) -> dict[Name, Stage]:
        stages = list(self._cookbook.recipe(method).stages)
        for stage in stages:
            stages += stage.steps if isinstance(stage, Fork) else []
            stages += [stage.step] if isinstance(stage, Bind) else []
        return {stage_name(stage): stage for stage in stages}

    def _step(
        self, name: str, args: Json, parent: int | None, entry: int, rest: int, *leads: Json
    ) -> Step:
        todo = self._todo(entry)
        # The entry's action may be the built-in `wait`, or a clean-up's without its preconditions.
        stage = todo.stage if todo else None
        action = stage.action if isinstance(stage, Act) else self._model.actions[name]
        branch = None if parent is None else self.branches[parent]
        remainder = self._todo(rest) if self._is_whole else None
        step = Step(action, stored_args(args), branch, todo, remainder)
        step.lead = self._decisions(leads[0])
        if leads[1] is not None:
            step.guards = self._reliances(leads[1])
        return step

    def _decisions(self, rows: Sequence[Json]) -> tuple[Decision, ...]:
        tables: dict[str, Sequence[Decision]] = {"branch": self.branches, "choice": self._todos}
        return tuple(tables[r[0]][r[1]] if r[0] in tables else self._reliance(r) for r in rows)

    def _reliances(self, rows: Sequence[Json]) -> tuple[Reliance, ...]:
        return tuple(map(self._reliance, rows))

    def _reliance(self, row: Json) -> Reliance:
        _, name, args, is_goal, todo = row
        condition = self._names.find(tuple(name), self._goal)
        return Reliance(condition, stored_args(args), is_goal, self._todo(todo))
