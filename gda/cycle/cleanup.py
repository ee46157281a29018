"""`finally`: which methods are under way, and the goals that clean up when one is cut short."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from gda.cycle.core import Core
from gda.cycle.goals import Goal, Proposal
from gda.knowledge.model import Call, Objective, Work
from gda.knowledge.state import State
from gda.knowledge.values import agrees
from gda.planners.plan import Branch, Plan, Step, Todo


def _scopes(step: Step | None) -> Iterator[tuple[Branch, Todo]]:
    """The methods with `finally` around a step, innermost first, each with its step under way."""
    todo = step.todo if step else None
    while todo and todo.parent:
        if todo.parent.method and todo.parent.method.finally_:
            yield todo.parent, todo
        todo = todo.parent.todo


def is_final(step: Step | None) -> bool:
    return any(todo.final is not None for _, todo in _scopes(step))


def enter(core: Core, goal: Goal, step: Step) -> None:
    """From the moment a method's first step is sent, its `finally` steps are owed."""
    if goal.source != "clean-up":
        for branch, todo in reversed(list(_scopes(step))):
            goal.scopes[branch] = todo.args, todo.final or 0
            core.owing.setdefault(goal, False)


def leave(goal: Goal) -> None:
    """A step has succeeded: note the `finally` steps that are done, and the methods that are."""
    ahead = dict(_scopes(goal.step))
    goal.scopes = {b: (ahead[b].args, ahead[b].final or 0) for b in goal.scopes if b in ahead}


def abandoned(goal: Goal, plan: Plan) -> Branch | None:
    """The outermost method under way that a new plan does not carry on with."""
    ahead = dict(_scopes(plan.ready(0)))
    return next((branch for branch in goal.scopes if branch not in ahead), None)


def unwind(core: Core, goal: Goal, reason: str, outermost: Branch | None = None) -> None:
    """Raise a goal for each `finally` step still owed, and take the plan back to that method."""
    core.dispatcher.interrupt(reason, goal.cause, goal)
    if any(flight.goal is goal for flight in core.dispatcher.flights.values()):
        return  # What is owed depends on how the running action ends.
    while goal.scopes:
        branch, (args, done) = goal.scopes.popitem()
        assert branch.method
        for work in branch.method.finally_[done:]:
            name = f"clean-up after {branch.text}"
            objective = Objective(_regardless(work), goal.priority)
            core.agenda.add(Proposal(name, objective, args, "clean-up", goal.cause))
        # If only `finally` steps were left, the method's work is done and is not done again.
        finished = dict(_scopes(goal.step)).get(branch)
        is_task = branch.method.task is not None
        restart = (
            branch.todo.rest if finished and finished.final is not None and is_task else branch.todo
        )
        if branch is outermost:
            break
    goal.accept_last_step()
    goal.plan, goal.restart = (None, restart) if restart else (Plan((), (), None), None)
    goal.done, goal.sound_at, goal.uncertain = 0, None, {}
    if goal.wait and goal.wait.until is not None:
        goal.wait.left, goal.wait.until = max(goal.wait.until - core.out.now, 0.0), None


@lru_cache(maxsize=256)
def _regardless(work: Work) -> Work:
    """Beliefs are at their worst after a failure, so an action goes without its preconditions."""
    if isinstance(work, Call) and work.action:
        return replace(work, action=replace(work.action, pre=work.action.pre.only()))
    return work


def is_needless(core: Core, step: Step, state: State) -> bool:
    """A clean-up action that cannot run, and whose effects the robot has just reported."""
    action = core.model.actions.get(step.action.name)
    if action is None or step.action.waits or action.pre.admits(state, step.args):
        return False
    effects = action.effects.changes(state, step.args)
    fresh = not core.sensing.stale(effects, core.beliefs.epoch)
    return (
        fresh
        and bool(effects)
        and all(agrees(value, state.get(fact)) for fact, value in effects.items())
    )
