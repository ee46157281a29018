"""The order of the parts of a goal, from methods that say which of two is first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Achieve, Method
from gda.knowledge.state import State
from gda.knowledge.syntax import Binding, free, unify
from gda.knowledge.values import Args

Leaf: TypeAlias = tuple[Condition, Args]


def is_precedence(method: Method) -> bool:
    """Whether it claims two facts, and does nothing but achieve them one after the other."""
    claims = method.achieves.split if method.achieves else ()
    goals = [step.condition.parts for step in method.steps if isinstance(step, Achieve)]
    is_pair = len(claims) == len(method.steps) == 2 and all(claim.literal for claim in claims)
    return is_pair and not method.pre.parts and goals == [claim.parts for claim in claims]


def in_order(leaves: Sequence[Leaf], precedences: Sequence[Method], state: State) -> list[Leaf]:
    """Each after those that go before it, and otherwise as given. A circle is cut anywhere."""
    before: defaultdict[int, list[int]] = defaultdict(list)
    for method in precedences:
        assert method.achieves
        first, then = method.achieves.split
        shared = sorted(free(*first.parts) & free(*then.parts))
        firsts: defaultdict[Args, list[int]] = defaultdict(list)
        for i, binding in _fitting(first, leaves, state):
            firsts[tuple(binding[name] for name in shared)].append(i)
        for i, binding in _fitting(then, leaves, state):
            before[i] += firsts[tuple(binding[name] for name in shared)]
    ordered: dict[int, None] = {}
    stack = list(reversed(range(len(leaves))))
    while stack:
        if earlier := before.pop(stack[-1], None):
            stack += reversed(earlier)
        else:
            ordered[stack.pop()] = None
    return [leaves[i] for i in ordered]


def _fitting(
    claim: Condition, leaves: Sequence[Leaf], state: State
) -> Iterator[tuple[int, Binding]]:
    offered = claim.literal
    assert offered
    terms = (*offered.ref.args, offered.value)
    for i, (part, row) in enumerate(leaves):
        wanted = part.literal
        if wanted and (wanted.ref.name, wanted.op) == (offered.ref.name, offered.op):
            binding = unify(terms, part.ground(state, row))
            if binding is not None and binding.keys() == free(*terms):
                yield i, binding
