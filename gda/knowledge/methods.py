"""Reads methods, and tasks that are declared by their effects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from gda.knowledge import schema
from gda.knowledge.dependencies import has_clean_up
from gda.knowledge.document import Route
from gda.knowledge.formulas import Amount, Condition
from gda.knowledge.foundation import Foundation
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Achieve, Call, Method, Model
from gda.knowledge.parser import Parser
from gda.knowledge.steps import read_order
from gda.knowledge.syntax import (
    NUMBER,
    OBJECT,
    Const,
    Node,
    Param,
    Params,
    as_literal,
    free,
    is_simple,
)
from gda.knowledge.words import Words, require_name


class MethodReader(LineReader):
    def __init__(self, document: Mapping[str, Any], foundation: Foundation) -> None:
        self._foundation, self._included = foundation, foundation.model
        super().__init__(document, self._included.vocabulary, self._included.initial)
        self.actions, self.tasks = self._included.actions, self._included.tasks
        self._declared = dict(self.tasks)

    def annotation(self, name: str, spec: schema.TaskSpec, route: Route) -> Method:
        if name in self.actions:
            raise self.error(route, f"'{name}' is an action; give the task another name", key=True)
        if not spec.effects:
            raise self.error((*route, "effects"), "say what holds when the task is done")
        scope = self.scope(self.params(spec.params, (*route, "params")), open=True)
        effects = self.conditions(spec.effects, (*route, "effects"), scope)
        pre = self.conditions(spec.pre, (*route, "pre"), scope)
        self._declared[name] = params = scope.params
        self.tasks = {**self.tasks, name: params}
        goal = Achieve(Condition(self.vocabulary, params, effects))
        head = tuple(Param(param) for param, _ in params)
        return Method(f"{name} by its effects", goal.condition.only(*pre), (goal,), name, head)

    def methods(self, specs: Mapping[str, schema.MethodSpec]) -> dict[str, Method]:
        """Tasks have no declarations, so read the methods until their parameters' types settle."""
        self.each("methods", specs, self._announce_task)
        for _ in range(len(self.tasks) + 1):
            methods = self.each("methods", specs, partial(read_method, self))
            tasks = {name: self._task_signature(name, methods) for name in self.tasks}
            if tasks == self.tasks:
                break
            self.tasks = tasks
        self.tasks = {name: tuple((n, t or OBJECT) for n, t in ps) for name, ps in tasks.items()}
        for method in methods.values():
            _require_numbers(self, method)
        return {name: self._rebound(m) for name, m in self._included.methods.items()} | methods

    def _rebound(self, method: Method) -> Method:
        """An included method, calling its actions as the YAML has added to them."""
        steps = [
            replace(step, action=self.actions.get(step.name)) if isinstance(step, Call) else step
            for step in method.steps
        ]
        return replace(method, steps=tuple(steps))

    def _announce_task(self, _: str, spec: schema.MethodSpec, route: Route) -> None:
        if spec.task is None:
            return
        with self.at(*route, "task"):
            words = Words(spec.task)
            name = require_name(words.take())
            if self._foundation.owner("tasks", name) == "tasks" or name in self._declared:
                return
        params = tuple((word, "") for word in iter(words.take, "") if word != "-")
        if name in self.actions:
            raise self.error((*route, "task"), f"'{name}' is an action; give the task another name")
        if len(self.tasks.get(name, params)) != len(params):
            message = f"an earlier method gives '{name}' {len(self.tasks[name])} argument(s)"
            raise self.error((*route, "task"), f"{message}; use as many here")
        self.tasks = {**self.tasks, name: params}

    def _task_signature(self, task: str, methods: Mapping[str, Method]) -> Params:
        """For each argument, the narrowest type that covers every method's use; empty if none."""
        if task in self._declared:
            return self._declared[task]
        signature = []
        for i, (name, _) in enumerate(self.tasks[task]):
            types = []
            for method in (m for m in methods.values() if m.task == task):
                term = method.task_args[i]
                if isinstance(term, Param):
                    types.append(dict(method.pre.params)[term.name])
                elif isinstance(term, Const):
                    types.append(NUMBER if isinstance(term.value, float) else OBJECT)
            lines = [self.vocabulary.lineage(type_) for type_ in types]
            shared = next((t for t in lines[0] if all(t in line for line in lines)), NUMBER)
            signature.append((name, "" if shared == OBJECT else shared))
        return tuple(signature)


def read_method(reader: LineReader, name: str, spec: schema.MethodSpec, route: Route) -> Method:
    scope = reader.scope(reader.params(spec.params, (*route, "params")), open=True)
    achieves = reader.conditions(spec.achieves or (), (*route, "achieves"), scope)
    if spec.task is None and not any(map(as_literal, achieves)):
        message = "name at least one fact to achieve, as in 'at $p $to'"
        raise reader.error((*route, "achieves"), message)
    task: str | None = None
    task_args: tuple[Node, ...] = ()
    if spec.task is not None:
        task, task_args = reader.line(
            spec.task, (*route, "task"), scope, lambda parser: parser.call(reader.tasks, "task")
        )
        if not all(map(is_simple, task_args)):
            raise reader.error((*route, "task"), "only parameters and names belong here")
    pre = reader.conditions(spec.pre, (*route, "pre"), scope)
    steps = [reader.work(step, (*route, "steps", i), scope) for i, step in enumerate(spec.steps)]
    order, after = read_order(reader, spec, route)
    if spec.ensures and task is None:
        message = "'ensures' goes with 'task'; here, add these conditions to 'achieves'"
        raise reader.error((*route, "ensures"), message, key=True)
    ensures = reader.conditions(spec.ensures, (*route, "ensures"), scope)
    last = [reader.work(s, (*route, "finally", i), scope) for i, s in enumerate(spec.finally_)]
    scope.open = False
    rank = spec.order_by and reader.line(spec.order_by, (*route, "order_by"), scope, Parser.number)
    params = scope.params
    return Method(
        name,
        Condition(reader.vocabulary, params, pre),
        tuple(steps[i](params) for i in order),
        task,
        task_args,
        Condition(reader.vocabulary, params, achieves) if achieves else None,
        Amount(reader.vocabulary, params, rank) if rank else None,
        tuple(step(params) for step in last),
        after,
        Condition(reader.vocabulary, params, ensures) if ensures else None,
    )


def read_learned(reader: LineReader, name: str, spec: schema.MethodSpec, route: Route) -> Method:
    return _require_numbers(reader, read_method(reader, name, spec, route))


def with_annotations(model: Model) -> Model:
    """A task's effects are its last resort, unless that would get round a method's clean-up."""
    guarded = {
        m.task
        for m in model.methods.values()
        if m.task in model.annotations and has_clean_up(model, m)
    }
    last = {m.name: m for m in model.annotations.values() if m.task not in guarded}
    return replace(model, methods={**model.methods, **last})


def _require_numbers(reader: LineReader, method: Method) -> Method:
    head = [*method.task_args, *(method.achieves.parts if method.achieves else ())]
    reader.matchable(method.pre, free(*filter(_binds, head)), ("methods", method.name))
    return method


def _binds(node: Node) -> bool:
    return is_simple(node) or as_literal(node) is not None
