"""Reads the sections that say what the agent wants: rules, goals, invariants and holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import tzinfo

from gda.errors import suggest
from gda.knowledge import schema
from gda.knowledge.document import Route
from gda.knowledge.formulas import Condition
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Achieve, Call, Explanation, Invariant, Objective, Preference, Rule
from gda.knowledge.schedule import Schedule, read_day, read_moment
from gda.knowledge.syntax import NUMBER, Const, Node, Op, Quantified, Ref, free
from gda.knowledge.vocabulary import Vocabulary


def read_explanation(
    reader: LineReader, name: str, spec: schema.ExplanationSpec, route: Route
) -> Explanation:
    scope = reader.scope(reader.params(spec.params, (*route, "params")), open=True)
    parts = reader.conditions(spec.observed, (*route, "observed"), scope)
    observed = Condition(reader.vocabulary, scope.params, parts)
    return Explanation(name, reader.matchable(observed, (), route))


def read_rule(
    reader: LineReader,
    explanations: Mapping[str, Explanation],
    name: str,
    spec: schema.RuleSpec,
    route: Route,
) -> Rule:
    explanation = explanations.get(spec.explanation or "")
    if spec.explanation and explanation is None:
        hint = suggest(spec.explanation, explanations) or "; add it under explanations"
        message = f"no explanation is called '{spec.explanation}'{hint}"
        raise reader.error((*route, "explanation"), message)
    if not (explanation or spec.when or spec.params):
        raise reader.error(route, "say when the rule fires, with 'explanation' or 'when'", True)
    given = explanation.observed.params if explanation else ()
    scope = reader.scope((*given, *reader.params(spec.params, (*route, "params"))), open=True)
    parts = reader.conditions(spec.when, (*route, "when"), scope)
    scope.open = False
    goal = reader.objective(spec.goal, (*route, "goal"), scope) if spec.goal else None
    calls = []
    for i, text in enumerate(spec.do):
        call = reader.work(schema.WorkSpec(task=text), (*route, "do", i), scope)(scope.params)
        if not (isinstance(call, Call) and call.action):
            raise reader.error((*route, "do", i), "a task needs planning; name actions here")
        calls.append(call)
    when = reader.matchable(Condition(reader.vocabulary, scope.params, parts), dict(given), route)
    return Rule(name, when, goal, explanation, tuple(calls), spec.then == "halt", spec.rank)


def read_preferences(
    reader: LineReader, explanations: Mapping[str, Explanation], specs: list[schema.PreferenceSpec]
) -> Iterator[Preference]:
    for i, spec in enumerate(specs):
        for key, names, known in (
            ("among", spec.among, explanations),
            ("give", spec.give, spec.among),
        ):
            for k, name in enumerate(names):
                if name not in known:
                    where = "an explanation" if key == "among" else "listed under 'among'"
                    message = f"'{name}' is not {where}{suggest(name, known)}"
                    raise reader.error(("prefer", i, key, k), message)
        given = dict(param for name in spec.among for param in explanations[name].observed.params)
        scope = reader.scope(tuple(given.items()))
        parts = reader.conditions(spec.when, ("prefer", i, "when"), scope)
        used = tuple(param for param in scope.params if param[0] in free(*parts))
        when = Condition(reader.vocabulary, used, parts)
        yield Preference(frozenset(spec.among), when, frozenset(spec.give))


def read_goal(
    reader: LineReader, zone: tzinfo | None, _: str, spec: schema.TimedGoalSpec, route: Route
) -> Objective:
    scope = reader.scope(reader.params(spec.params, (*route, "params"), numbers=False))
    objective = reader.objective(spec, route, scope)
    if not (spec.at or spec.every):
        for key in ("within", "days"):
            if getattr(spec, key):
                raise reader.error((*route, key), f"'{key}' needs 'at' or 'every'; add one", True)
        return objective
    moments, days = [], set()
    for i, text in enumerate(spec.at):
        with reader.at(*route, "at", i):
            moments.append(read_moment(text, zone))
    for i, text in enumerate(spec.days):
        with reader.at(*route, "days", i):
            days.add(read_day(text))
    schedule = Schedule(tuple(moments), spec.every, frozenset(days), spec.within, zone)
    if objective.maintains and schedule.recurs and not objective.deadline:
        message = "each occurrence would last for ever; say how long with 'deadline'"
        raise reader.error((*route, "maintain"), message, True)
    return replace(objective, schedule=schedule)


def read_invariants(
    reader: LineReader, entries: list[schema.InvariantSpec]
) -> tuple[Invariant, ...]:
    invariants = []
    for i, spec in enumerate(entries):
        holds = read_closed(reader, spec.holds, ("always", i, "holds"), "forall")
        text = ", ".join(holds.texts(()))
        holds = holds.only(*[_at_worst(part, reader.vocabulary) for part in holds.parts])
        restore = Objective(Achieve(holds), spec.priority)
        if spec.restore and spec.restore.maintain is not None:
            message = "an invariant is restored whenever it breaks; write 'achieve'"
            raise reader.error(("always", i, "restore", "maintain"), message, True)
        if spec.restore:
            restore = reader.objective(spec.restore, ("always", i, "restore"), reader.scope())
            if "priority" not in spec.restore.model_fields_set:
                restore = replace(restore, priority=spec.priority)
        invariants.append(Invariant(spec.name or f"restore {text}", text, holds, restore))
    return tuple(invariants)


def read_holds(reader: LineReader, lines: list[str]) -> tuple[Condition, ...]:
    return tuple(
        read_closed(reader, [text], ("hold_when", i), "exists") for i, text in enumerate(lines)
    )


def read_closed(reader: LineReader, lines: list[str], route: Route, quantifier: str) -> Condition:
    """Each line, with its free parameters quantified."""
    parts: list[Node] = []
    for i, text in enumerate(lines):
        scope = reader.scope(open=True)
        body = reader.line(text, (*route, i), scope, lambda parser: parser.condition())
        if any(type_ == NUMBER for _, type_ in scope.params):
            raise reader.error((*route, i), "parameters here stand for objects, not numbers")
        whole = body[0] if len(body) == 1 else Op("and", body)
        inferred = frozenset(dict(scope.params))
        parts += [Quantified(quantifier, scope.params, whole, inferred)] if scope.params else body
    return Condition(reader.vocabulary, (), tuple(parts))


def _at_worst(node: Node, vocabulary: Vocabulary) -> Node:
    """The node with each noisy number widened to all that its reading could stand for."""
    match node:
        case Ref(name) if name in vocabulary.variables:
            margin = vocabulary.variables[name].margin
            return Op("+-", (node, Const(margin))) if margin else node
        case Ref(name, args):
            if not any(
                vocabulary.variables[v].margin
                for v in vocabulary.reads(node) & vocabulary.variables.keys()
            ):
                return node
            twin = f"{name}\N{PLUS-MINUS SIGN}"
            if twin not in vocabulary.axioms:
                axiom = vocabulary.axioms[twin] = replace(vocabulary.axioms[name], name=twin)
                vocabulary.axioms[twin] = replace(axiom, body=_at_worst(axiom.body, vocabulary))
            return Ref(twin, args)
        case Op(op, args) if op != "unknown":
            return Op(op, tuple(_at_worst(arg, vocabulary) for arg in args))
        case Quantified():
            return replace(node, body=_at_worst(node.body, vocabulary))
    return node
