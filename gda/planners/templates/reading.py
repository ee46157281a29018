"""Reads the `templates` section, and ties each mistake to its place."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from gda.knowledge.document import Route
from gda.knowledge.formulas import Condition, Terms
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Call, Model
from gda.knowledge.scope import Scope
from gda.knowledge.syntax import Params
from gda.planners.templates.program import Choice, Repeat, Statement, Template
from gda.planners.templates.schema import StatementSpec, TemplateSpec
from gda.planners.templates.words import extended

MOST_CONDITIONS = 100


def read_templates(
    specs: Mapping[str, TemplateSpec], document: Mapping[str, Any], model: Model
) -> tuple[Template, ...]:
    reader = _Reader(document, extended(model.vocabulary), model.initial)
    reader.actions = model.actions
    return tuple(reader.each("templates", specs, reader.template).values())


def template_of(name: str, steps: tuple[Statement, ...]) -> Template:
    return Template(name, steps, frozenset(_reads(steps)))


class _Reader(LineReader):
    def template(self, name: str, spec: TemplateSpec, route: Route) -> Template:
        return template_of(name, self._block(spec.steps, (*route, "steps"), self.scope()))

    def _block(
        self, specs: Sequence[StatementSpec], route: Route, scope: Scope
    ) -> tuple[Statement, ...]:
        """Its actions narrow the types of the scope's parameters, so they are finished last."""
        made = [self._statement(spec, (*route, i), scope) for i, spec in enumerate(specs)]
        return tuple(finish(scope.params) for finish in made)

    def _statement(
        self, spec: StatementSpec, route: Route, scope: Scope
    ) -> Callable[[Params], Statement]:
        if spec.action is not None:
            known = {name: action.params for name, action in self.actions.items()}
            name, nodes = self.line(
                spec.action, (*route, "action"), scope, lambda line: line.call(known, "action")
            )
            return lambda own: Call(name, Terms(self.vocabulary, own, nodes), self.actions[name])
        if spec.repeat:
            repeat = Repeat(self._block(spec.repeat, (*route, "repeat"), scope))
            return lambda _: repeat
        choice = self._choice(spec, route, scope)
        return lambda _: choice

    def _choice(self, spec: StatementSpec, route: Route, outer: Scope) -> Choice:
        key, given = "if" if spec.while_ is None else "while", dict(outer.params)
        declared = self.params(spec.params, (*route, "params"))
        for name in (name for name, _ in declared if name in given):
            said = f"${name} has its value from a step around this one; choose another name"
            raise self.error((*route, "params", name), said, key=True)
        scope = self.scope(outer.params + declared, open=True)
        parts = self.conditions(spec.if_ or spec.while_ or (), (*route, key), scope)
        if len(parts) > MOST_CONDITIONS:
            raise self.error((*route, key), f"at most {MOST_CONDITIONS} conditions are allowed")
        scope.open = False
        body = self._block(spec.do, (*route, "do"), scope)
        condition = Condition(self.vocabulary, scope.params, parts)
        self.matchable(condition, given, (*route, key))
        otherwise = self._block(spec.else_, (*route, "else"), outer)
        return Choice(condition, len(given), key == "while", body, otherwise)


def _reads(steps: Sequence[Statement]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Repeat):
            yield from _reads(step.options)
        elif isinstance(step, Choice):
            yield from step.condition.reads
            yield from _reads(step.body + step.otherwise)
