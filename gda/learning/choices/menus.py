"""Reads what may answer each explanation: its rules, the candidates, and policies' goals."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from gda.errors import InputError
from gda.knowledge.document import Route
from gda.knowledge.lines import LineReader
from gda.knowledge.missions import read_rule
from gda.knowledge.model import Explanation, Model, Rule
from gda.knowledge.schema import GoalSpec, RuleSpec
from gda.knowledge.syntax import Const, Op, Param
from gda.knowledge.values import words
from gda.knowledge.words import require_name
from gda.learning.choices.schema import CandidateSpec, GoalsSpec
from gda.learning.choices.syllabus import NO_GOAL, Course, Menu

MOST_OPTIONS = 100
_ROUTE = "learning", "goals"


def read_menus(
    reader: LineReader, model: Model, spec: GoalsSpec, courses: Mapping[str, Course]
) -> dict[str, Menu]:
    answered = {r.explanation.name: r.explanation for r in model.rules.values() if r.explanation}
    menus = {n: _written(model, each) for n, each in (answered | dict(model.explanations)).items()}
    if not menus:
        message = "goals are chosen in answer to explanations; add some under explanations"
        raise reader.error(_ROUTE, message, key=True)
    candidates: list[tuple[str, CandidateSpec, Route]] = [
        (name, each, (*_ROUTE, "candidates", name)) for name, each in spec.candidates.items()
    ]
    for name, course in courses.items():
        if course.spec.offer is not None:
            offered = CandidateSpec(goal=GoalSpec(task=name, priority=course.spec.offer))
            candidates.append((name, offered, ("learning", "policies", name, "offer")))
    taken = {*model.rules, *model.goals}
    for name, candidate, route in candidates:
        with reader.at(*route, key=True):
            require_name(name)
        if name in taken:
            raise reader.error(route, f"a goal or rule is called '{name}' too; rename one", True)
        taken.add(name)
        _add(reader, menus, name, candidate, route)
    return menus


def _written(model: Model, explanation: Explanation) -> Menu:
    rules = [
        rule
        for rule in model.rules.values()
        if rule.explanation and rule.explanation.name == explanation.name and not rule.is_vital
    ]
    together = {f"the rules for {explanation.name}": tuple(rules)} if len(rules) > 1 else {}
    alone = {rule.name: (rule,) for rule in rules if rule.goal}
    nothing = Rule("nothing", explanation.observed.only(), None, explanation)
    return Menu(explanation, {**together, **alone, NO_GOAL: (nothing,)})


def _add(
    reader: LineReader, menus: dict[str, Menu], name: str, spec: CandidateSpec, route: Route
) -> None:
    """To the menu of each explanation that has the parameters which it needs."""
    if spec.goal.maintain is not None:
        message = "a maintain goal would outlast the choice; write 'achieve'"
        raise reader.error((*route, "goal", "maintain"), message, True)
    errors = []
    for menu in menus.values():
        try:
            options = list(_options(reader, menu.explanation, name, spec, route))
        except InputError as error:
            errors.append(error)
            continue
        menu.options.update({label: (rule,) for label, rule in options})
        if len(menu.options) > MOST_OPTIONS:
            raise reader.error(route, f"this makes over {MOST_OPTIONS} options", True)
    if len(errors) == len(menus):
        raise errors[0]


def _options(
    reader: LineReader, explanation: Explanation, name: str, spec: CandidateSpec, route: Route
) -> Iterator[tuple[str, Rule]]:
    given = explanation.observed.names
    own = reader.params(spec.params, (*route, "params"), numbers=False)
    for param in filter(given.__contains__, dict(own)):
        message = f"'{explanation.name}' has a ${param} too; choose another name"
        raise reader.error((*route, "params"), message)
    goal = spec.goal.model_copy(update={"optional": True})
    written = RuleSpec(explanation=explanation.name, params=spec.params, when=spec.when, goal=goal)
    rule = read_rule(reader, {explanation.name: explanation}, name, written, route)
    members = [reader.objects.members(type_) for _, type_ in own]
    if not 0 < math.prod(map(len, members)) <= MOST_OPTIONS:
        message = f"these must have from 1 to {MOST_OPTIONS} choices among the listed objects"
        raise reader.error((*route, "params"), message, True)
    # What it does then depends on the explanation, and so does its worth.
    suffix = f" for {explanation.name}" * any(i < len(given) for i in rule.named)
    for row in product(*members):
        fixed = [Op("=", (Param(n), Const(v))) for (n, _), v in zip(own, row, strict=True)]
        yield (
            words(name, row) + suffix,
            replace(rule, when=rule.when.only(*fixed, *rule.when.parts)),
        )
