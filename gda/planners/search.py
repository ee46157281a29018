"""Heuristic search over the actions, for goals that no method achieves."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import TypeAlias

from gda.knowledge.evidence import unmet
from gda.knowledge.formulas import Condition
from gda.knowledge.model import Action
from gda.knowledge.state import State
from gda.knowledge.values import Args, Fact, Value
from gda.planners.operators import Grounder, Operator
from gda.planners.plan import Obstacle
from gda.planners.relaxation import Relaxation

Move: TypeAlias = tuple[Action, Args]

_GREED = 2.0
"""The weight of the estimate against the cost so far."""


@dataclass(slots=True)
class _Node:
    parent: _Node | None
    move: Move | None
    cost: float
    changes: dict[Fact, Value]
    """How this node's state differs from the first."""

    def path(self) -> list[Move]:
        moves, node = [], self
        while node.parent and node.move:
            moves.append(node.move)
            node = node.parent
        return moves[::-1]


class Search:
    """Weighted best-first search. A node is estimated when it is taken, not when it is made."""

    def __init__(self, grounder: Grounder, state: State, goal: Condition, args: Args) -> None:
        self._grounder, self._state, self._goal, self._args = grounder, state, goal, args
        self.obstacle: Obstacle | None = None
        """What stopped it nearest to the goal, once it has run out of states."""

    def run(self) -> Iterator[int | list[Move]]:
        """Yields nodes spent, and each path to a new state that meets the goal.

        When a path is yielded, the state is the one searched from. It must be so again on resuming.
        """
        state, goal, args = self._state, self._goal, self._args
        root = state.mark()
        relaxation = Relaxation(self._grounder, state)
        # An action that cannot be ground beforehand may serve anything, and need anything.
        blind = not all(schema.can_be_ground for schema in self._grounder.searchable)
        if not blind:
            self.obstacle = yield from relaxation.build(goal, args)
            if self.obstacle:
                return
        relevant: set[Move] | None = None
        order = count()
        queue = [(0.0, 0.0, next(order), _Node(None, None, 0.0, {}))]
        seen: set[int] = set()
        offered: set[int] = set()
        nearest = float("inf")
        while queue:
            node = heappop(queue)[-1]
            state.undo(root)
            state.update(node.changes)
            if state.digest() in seen:
                yield 1
                continue
            seen.add(state.digest())
            draft = relaxation.draft()
            yield relaxation.weight
            if draft is None:
                self.obstacle = self.obstacle or relaxation.why_unreachable()
                continue
            estimate = sum(operator.cost for operator in draft)
            estimate += sum(not part.holds(state, row) for part, row in relaxation.others)
            here = state.mark()
            stuck = self._follow(draft)
            if stuck is None and goal.holds(state, args):
                if state.digest() not in offered:
                    offered.add(state.digest())
                    state.undo(root)
                    yield node.path() + [(operator.action, operator.args) for operator in draft]
                    state.update(node.changes)
                    here = state.mark()
            elif estimate < nearest:
                nearest, self.obstacle = estimate, self._explain(stuck)
            state.undo(here)
            if relevant is None:
                relevant = {(operator.action, operator.args) for operator in relaxation.operators}
                actions = [s.action for s in self._grounder.searchable]
                if not blind:
                    used = {action for action, _ in relevant}
                    actions = [action for action in actions if action in used]
            drafted = {(operator.action, operator.args): operator.cost for operator in draft}
            for action in actions:
                for tried, row in enumerate(action.pre.matches(state, {})):
                    move = action, row
                    if blind or move in relevant:
                        cost = node.cost + action.price(state, row)
                        left = estimate - drafted.get(move, 0.0)
                        changes = node.changes | action.effects.changes(state, row)
                        child = _Node(node, move, cost, changes)
                        heappush(queue, (cost + _GREED * left, left, next(order), child))
                    if tried % 4 == 3:
                        yield 1
        state.undo(root)

    def _follow(self, draft: list[Operator]) -> Operator | None:
        """Apply the draft for real, in any order that works. Returns the step it sticks at."""
        state, left = self._state, draft.copy()
        for position in range(len(draft)):
            ready = (i for i, o in enumerate(left) if o.action.pre.holds(state, o.args))
            found = next(ready, None)
            if found is None:
                return left[0]
            operator = draft[position] = left.pop(found)
            draft[position + 1 :] = left
            state.update(operator.action.effects.changes(state, operator.args))
        return None

    def _explain(self, stuck: Operator | None) -> Obstacle:
        if stuck:
            return Obstacle((), stuck.text, next(unmet(stuck.action.pre, self._state, stuck.args)))
        lacking = next(unmet(self._goal, self._state, self._args))
        return Obstacle((), f"no sequence of actions brings about {lacking}")
