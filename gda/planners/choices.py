"""The methods that fit a task or a goal, and the bindings under which they apply."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Method, Model
from gda.knowledge.state import State
from gda.knowledge.syntax import Binding, Const, unify
from gda.knowledge.values import Args, middle

Choice: TypeAlias = tuple[Method, Binding]


def for_task(model: Model, name: str, args: Args) -> Iterator[Choice]:
    for method in model.task_methods[name]:
        binding = unify(method.task_args, args)
        if binding is not None:
            yield method, binding


def for_goal(model: Model, state: State, goal: Condition, args: Args) -> Iterator[Choice]:
    """Methods that achieve a part of the goal which does not hold yet."""
    for part, row in goal.leaves(state, args):
        if part.literal is None or part.holds(state, row):
            continue
        for method, claim in model.goal_methods.get(part.literal.ref.name, ()):
            binding = _fit(claim, part, state, row, {})
            if binding is None:
                continue
            assert method.achieves
            # The method's other claims bind to other parts of the goal, where they can.
            for other in method.achieves.split:
                if other is not claim:
                    fits = (_fit(other, p, state, r, binding) for p, r in goal.leaves(state, args))
                    binding = next((fit for fit in fits if fit is not None), binding)
            if not method.pre.loose_numbers(binding):
                yield method, binding


def _fit(
    claim: Condition, part: Condition, state: State, args: Args, binding: Binding
) -> Binding | None:
    offered, wanted = claim.literal, part.literal
    if offered is None or wanted is None or offered.ref.name != wanted.ref.name:
        return None
    values = part.ground(state, args)
    if None in values:
        return None
    # A method that sets a number may meet a bound on it; the goal is checked again afterwards.
    numeric = isinstance(values[-1], float)
    if numeric and (offered.op != wanted.op or isinstance(offered.value, Const)):
        return unify(offered.ref.args, values[:-1], binding)
    if offered.op != wanted.op:
        return None
    return unify((*offered.ref.args, offered.value), values, binding)


def bindings(method: Method, state: State, binding: Binding) -> Iterable[Args]:
    matches = method.pre.matches(state, binding)
    if method.order_by is None:
        return matches
    value = method.order_by.value

    def rank(args: Args) -> float:
        number = middle(value(state, args))
        return math.inf if math.isnan(number) else number

    return sorted(matches, key=rank)
