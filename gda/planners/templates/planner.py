"""Templates in front of another planner."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache

from gda.knowledge.dependencies import involved
from gda.knowledge.model import Achieve, Method, Model
from gda.knowledge.state import State
from gda.planners.hierarchy.stages import prepare
from gda.planners.hierarchy.subgoals import take
from gda.planners.hierarchy.trail import EMPTY, assemble
from gda.planners.plan import NoPlan, Obstacle, Plan
from gda.planners.planner import Planner, Request, Run, Sliced
from gda.planners.preferences import Preferences
from gda.planners.steps import Branch, Reliance, Todo, Visit
from gda.planners.templates.program import Template
from gda.planners.templates.running import Attempt, Move
from gda.planners.templates.words import GOAL, NOT, UNMET, is_about_goal


class TemplatePlanner:
    """`templates` may change between two requests."""

    def __init__(
        self, model: Model, preferences: Preferences, templates: Sequence[Template], inner: Planner
    ) -> None:
        self._model, self._templates, self._inner = model, templates, inner
        self._is_off = preferences.quality == "optimal" or preferences.planner == "search"
        self._improves = preferences.quality == "anytime"

    def __call__(self, state: State, request: Request) -> Run:
        templates = () if self._is_off else self._templates
        plan = yield from _by_templates(self._model, templates, state, request)
        if not isinstance(plan, Plan):
            outcome = yield from self._inner(state, request)
            if isinstance(outcome, NoPlan) and outcome.status != "impossible":
                return replace(outcome, obstacles=(*outcome.obstacles, *plan))
            return outcome
        if not self._improves:
            return plan
        yield plan
        with closing(self._inner(state, request)) as others:
            try:
                while True:
                    found = next(others)
                    if isinstance(found, int) or found.cost < plan.cost:
                        yield found
            except StopIteration as end:
                is_as_good = isinstance(end.value, Plan) and end.value.cost <= plan.cost
                return end.value if is_as_good else plan


def _by_templates(
    model: Model, templates: Sequence[Template], state: State, request: Request
) -> Sliced[Plan | list[Obstacle]]:
    """The plan of the first that gives one, or else what stopped each that was tried."""
    work, obstacles = request.work, list[Obstacle]()
    if not (templates and isinstance(work, Achieve)):
        return obstacles
    if has_methods(model, work) or work.condition.holds(state, request.args):
        return obstacles
    for template in [template for template in templates if _concerns(template, work)]:
        attempt = Attempt(state, work.condition, request.args, request.always)
        if (yield from attempt.run(template)):
            return _as_plan(attempt.moves, state, request, f"template {template.name}")
        obstacles.append(Obstacle((f"template {template.name}",), attempt.failure))
    return obstacles


@lru_cache(maxsize=64)
def has_methods(model: Model, work: Achieve) -> bool:
    """A method may have steps that the goal does not need, and that the user wants all the same."""
    return bool(model.goal_methods) and any(isinstance(i, Method) for i in involved(model, work))


def _concerns(template: Template, work: Achieve) -> bool:
    """One that looks at the goal is for the goals in which it can find something."""
    condition = work.condition
    names = condition.reads | condition.vocabulary.axioms_behind(*condition.parts)
    words = {kind + sign + name for kind in (GOAL, UNMET) for sign in ("", NOT) for name in names}
    return not (words.isdisjoint(template.reads) and any(map(is_about_goal, template.reads)))


def _as_plan(moves: Sequence[Move], state: State, request: Request, by: str) -> Plan:
    """In the form that search gives, which is what a repair and the monitors know."""
    assert isinstance(request.work, Achieve)
    goal, mark = Todo(prepare(request.work), request.args), state.mark()
    branch = Branch(goal, Visit(("", (), 0)), None, (), by)
    trail = take(state, moves, branch, (branch, EMPTY, 0, 0.0))
    state.undo(mark)
    reached = Reliance(request.work.condition, request.args, True, goal)
    return assemble((reached, trail, trail[2], trail[3]), goal, request.always, by)
