"""Builds the model, and reads what can be done: actions, events and methods."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from gda.knowledge import missions, schema
from gda.knowledge.additions import check_additions
from gda.knowledge.declarations import declare
from gda.knowledge.document import Route
from gda.knowledge.facts import FactSetter
from gda.knowledge.formulas import Amount, Condition, Effects
from gda.knowledge.foundation import Foundation
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Action, Call, Event, Explanation, Method, Model
from gda.knowledge.motivators import read_motivator
from gda.knowledge.parser import Parser
from gda.knowledge.schedule import read_zone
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
from gda.knowledge.tables import CsvTable
from gda.knowledge.words import Words, require_name


def build_model(
    spec: schema.KnowledgeSpec,
    document: Mapping[str, Any],
    name: str,
    foundation: Foundation,
    causes: Iterable[str] = (),
) -> Model:
    """`document` is what `spec` was validated from; it supplies the places of mistakes.

    A rule can answer an explanation, an event, or one of the `causes` that a diagnosis names.
    """
    reader = _Definitions(document, foundation)
    check_additions(reader, spec, foundation)
    with reader.at("name"):
        name = require_name(spec.name) if spec.name else name
    with reader.at("timezone"):
        zone = read_zone(spec.timezone) if spec.timezone else None
    tables = [CsvTable(reader, file, table) for file, table in spec.csv.items()]
    declare(reader, spec, tables, foundation)
    reader.actions = {**reader.actions, **reader.each("actions", spec.actions, reader.action)}
    events = reader.each("events", spec.events, reader.event)
    methods = reader.methods(spec.methods)
    explanations = reader.each(
        "explanations", spec.explanations, partial(missions.read_explanation, reader)
    )
    answerable = {
        **{name: Explanation(name, Condition(reader.vocabulary, (), ())) for name in causes},
        **{name: Explanation(name, event.pre.only()) for name, event in events.items()},
        **explanations,
    }
    rules = reader.each("rules", spec.rules, partial(missions.read_rule, reader, answerable))
    motivators = reader.each("motivators", spec.motivators, partial(read_motivator, reader, rules))
    rules |= {name: motivator.rule for name, motivator in motivators.items() if motivator.rule}
    goals = reader.each("goals", spec.goals, partial(missions.read_goal, reader, zone))
    for table in tables:
        table.add_facts(FactSetter(reader.objects))
    setter = FactSetter(reader.objects)
    setter.assume(foundation.model.initial.values, f"in {foundation.problem_file}")
    setter.read(reader, spec.initial, ("initial",))
    reader.objects.commit()
    return Model(
        name,
        reader.vocabulary,
        reader.objects,
        reader.actions,
        events,
        reader.tasks,
        methods,
        explanations,
        rules,
        {**foundation.model.goals, **goals},
        missions.read_invariants(reader, spec.always),
        missions.read_holds(reader, spec.hold_when),
        zone,
        ranks_methods=bool(spec.methods),
        motivators=tuple(motivators.values()),
        preferences=tuple(missions.read_preferences(reader, explanations, spec.prefer)),
    )


class _Definitions(LineReader):
    def __init__(self, document: Mapping[str, Any], foundation: Foundation) -> None:
        self._foundation, self._included = foundation, foundation.model
        super().__init__(document, self._included.vocabulary, self._included.initial)
        self.actions, self.tasks = self._included.actions, self._included.tasks

    def _change(
        self, spec: schema.ActionSpec | schema.EventSpec, route: Route, open: bool
    ) -> tuple[Condition, Effects]:
        scope = self.scope(self.params(spec.params, (*route, "params")), open)
        pre = self.conditions(spec.pre, (*route, "pre"), scope)
        effects = self.effects(spec.effects, (*route, "effects"), scope)
        params = scope.params
        return Condition(self.vocabulary, params, pre), Effects(self.vocabulary, params, effects)

    def action(self, name: str, spec: schema.ActionSpec, route: Route) -> Action:
        action = self._included.actions.get(name)
        action = action or Action(name, *self._change(spec, route, open=False))
        pre = action.pre
        amounts = {
            key: Amount(
                self.vocabulary,
                pre.params,
                self.line(text, (*route, key), self.scope(pre.params), read),
            )
            for key, text, read in (
                ("cost", spec.cost, Parser.number),
                ("duration", spec.duration, Parser.seconds),
            )
            if text is not None
        }
        for key, amount in amounts.items():
            if isinstance(amount.node, Const) and amount.value(self.objects, pre.names) < 0:
                raise self.error((*route, key), f"a {key} cannot be negative")
        cost = amounts.get("cost", action.cost)
        timed = replace(action, cost=cost, duration=amounts.get("duration"), timeout=spec.timeout)
        return replace(timed, repeatable=spec.repeatable)

    def event(self, name: str, spec: schema.EventSpec, route: Route) -> Event:
        pre, effects = self._change(spec, route, open=True)
        return Event(name, self.matchable(pre, (), route), effects, spec.probability)

    def methods(self, specs: Mapping[str, schema.MethodSpec]) -> dict[str, Method]:
        """Tasks have no declarations, so read the methods until their parameters' types settle."""
        self.each("methods", specs, self._announce_task)
        for _ in range(len(self.tasks) + 1):
            methods = self.each("methods", specs, self._method)
            tasks = {name: self._task_signature(name, methods) for name in self.tasks}
            if tasks == self.tasks:
                break
            self.tasks = tasks
        self.tasks = {name: tuple((n, t or OBJECT) for n, t in ps) for name, ps in tasks.items()}
        for name, method in methods.items():
            head = [*method.task_args, *(method.achieves.parts if method.achieves else ())]
            self.matchable(method.pre, free(*filter(_binds, head)), ("methods", name))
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
            if self._foundation.owner("tasks", name) == "tasks":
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
        if task in self._included.tasks:
            return self._included.tasks[task]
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

    def _method(self, name: str, spec: schema.MethodSpec, route: Route) -> Method:
        scope = self.scope(self.params(spec.params, (*route, "params")), open=True)
        achieves = self.conditions(spec.achieves or (), (*route, "achieves"), scope)
        if spec.task is None and not any(map(as_literal, achieves)):
            message = "name at least one fact to achieve, as in 'at $p $to'"
            raise self.error((*route, "achieves"), message)
        task: str | None = None
        task_args: tuple[Node, ...] = ()
        if spec.task is not None:
            task, task_args = self.line(
                spec.task, (*route, "task"), scope, lambda parser: parser.call(self.tasks, "task")
            )
            if not all(map(is_simple, task_args)):
                raise self.error((*route, "task"), "only parameters and names belong here")
        pre = self.conditions(spec.pre, (*route, "pre"), scope)
        steps = [self.work(step, (*route, "steps", i), scope) for i, step in enumerate(spec.steps)]
        order, after = read_order(self, spec, route)
        if spec.ensures and task is None:
            message = "'ensures' goes with 'task'; here, add these conditions to 'achieves'"
            raise self.error((*route, "ensures"), message, key=True)
        ensures = self.conditions(spec.ensures, (*route, "ensures"), scope)
        last = [self.work(s, (*route, "finally", i), scope) for i, s in enumerate(spec.finally_)]
        scope.open = False
        rank = spec.order_by and self.line(
            spec.order_by, (*route, "order_by"), scope, Parser.number
        )
        params = scope.params
        return Method(
            name,
            Condition(self.vocabulary, params, pre),
            tuple(steps[i](params) for i in order),
            task,
            task_args,
            Condition(self.vocabulary, params, achieves) if achieves else None,
            Amount(self.vocabulary, params, rank) if rank else None,
            tuple(step(params) for step in last),
            after,
            Condition(self.vocabulary, params, ensures) if ensures else None,
        )


def _binds(node: Node) -> bool:
    return is_simple(node) or as_literal(node) is not None
