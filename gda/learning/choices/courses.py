"""Reads what each policy is for, and what it may do."""

from __future__ import annotations

from collections.abc import Iterator

from gda.errors import suggest
from gda.knowledge.document import Route
from gda.knowledge.formulas import Terms
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Action, Call, Model
from gda.knowledge.schema import WorkSpec
from gda.knowledge.syntax import Param, Params, substitute
from gda.learning.choices.features import read_viewpoint
from gda.learning.choices.schema import EVERY, ChoiceOptions, PolicySpec
from gda.learning.choices.syllabus import Course, Move

_ROUTE = "learning", "policies"


def read_courses(reader: LineReader, model: Model, options: ChoiceOptions) -> dict[str, Course]:
    if not options.policies:
        return {}
    subjects = _subjects(model, options)
    specs = {
        n: PolicySpec() for n, (aims, _) in subjects.items() if aims and EVERY in options.policies
    }
    specs |= {name: spec for name, spec in options.policies.items() if name != EVERY}
    if not specs:
        raise reader.error(_ROUTE, "no goal has 'achieve'; name the tasks to learn for", key=True)
    courses = {}
    for name, spec in specs.items():
        route = (*_ROUTE, name)
        if name not in subjects:
            hint = suggest(name, subjects) or "; maintain goals and aborts have none"
            raise reader.error(
                route, f"no goal, rule or task '{name}' can have a policy{hint}", True
            )
        if spec.f > spec.k and "f" in spec.model_fields_set:
            raise reader.error((*route, "f"), f"no state can be {spec.f} of the last {spec.k}")
        if spec.offer is not None and not (options.goals and model.tasks.get(name) == ()):
            message = "'offer' needs 'goals' to be on, and a task without parameters"
            raise reader.error((*route, "offer"), message, True)
        achieves, params = subjects[name]
        viewpoint = read_viewpoint(reader, model, spec.by, (*route, "by"), params)
        moves = tuple(_moves(reader, model, spec, (*route, "actions")))
        if not moves:
            raise reader.error(route, "there is no action that it could take", True)
        courses[name] = Course(name, spec, moves, viewpoint, achieves)
    return courses


def _subjects(model: Model, options: ChoiceOptions) -> dict[str, tuple[bool, Params]]:
    """What may have a policy: whether it has `achieve`, and its parameters."""
    goals = {
        **{n: r.goal for n, r in model.rules.items() if r.goal and not r.aborts},
        **model.goals,
    }
    candidates = options.goals.candidates if options.goals else {}
    return {
        **dict.fromkeys(model.tasks, (False, ())),
        **{name: (each.goal.task is None, ()) for name, each in candidates.items()},
        **{n: (bool(g.condition), g.work.params) for n, g in goals.items() if not g.maintains},
    }


def _moves(reader: LineReader, model: Model, spec: PolicySpec, route: Route) -> Iterator[Move]:
    guarded = _guarded(model)
    if spec.actions is None:
        urgent = {call.name for rule in model.rules.values() for call in rule.do}
        for name, action in model.actions.items():
            if not (name in urgent or name in guarded or action.pre.loose_numbers(())):
                yield _whole(action)
    for i, text in enumerate(spec.actions or ()):
        if text in model.actions:
            move = _whole(model.actions[text])
        else:
            scope = reader.scope(open=True)
            call = reader.work(WorkSpec(task=text), (*route, i), scope)(scope.params)
            if not (isinstance(call, Call) and call.action):
                raise reader.error((*route, i), "a task needs planning; name actions here")
            pre, names = call.action.pre, dict(scope.params)
            given = dict(zip(pre.names, call.nodes, strict=True))
            parts = tuple(substitute(part, given, names) for part in pre.parts)
            move = Move(call.action, type(pre)(pre.vocabulary, scope.params, parts), call.terms)
        if method := guarded.get(move.action.name):
            message = f"a policy would leave out the 'finally' that '{method}' has for this"
            raise reader.error((*route, i), message)
        reader.matchable(move.pre, (), (*route, i))
        yield move


def _whole(action: Action) -> Move:
    pre = action.pre
    return Move(action, pre, Terms(pre.vocabulary, pre.params, tuple(map(Param, pre.names))))


def _guarded(model: Model) -> dict[str, str]:
    """The actions that a method cleans up after, each with that method."""
    found = {}
    for name, method in model.methods.items():
        steps = list(method.steps) if method.finally_ else []
        for step in steps:
            if isinstance(step, Call) and step.action:
                found[step.name] = name
            elif isinstance(step, Call):
                inner = [s for each in model.task_methods[step.name] for s in each.steps]
                steps += [each for each in inner if each not in steps]
    return found
