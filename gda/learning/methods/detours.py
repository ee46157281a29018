"""Straightens what an aim rests on. A truck that called elsewhere, for another aim, need not."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from gda.knowledge.model import Action
from gda.knowledge.syntax import Binding
from gda.knowledge.values import Args
from gda.learning.methods.causes import Causes
from gda.learning.methods.needs import Need, needs_of


class Move(NamedTuple):
    action: Action
    args: Args
    needs: list[Need]


def straightened(causes: Causes, aim: Need, start: int) -> dict[int, Move]:
    """The steps from `start` on that the aim rests on, by their positions."""
    users: defaultdict[int, set[int]] = defaultdict(set)
    served: defaultdict[int, list[Need]] = defaultdict(list)
    for user, need in causes.links(aim, start):
        users[need.source].add(user)
        served[need.source].append(need)
    moves = {}
    for time in users:
        action, args = causes.steps[time]
        moves[time], via = Move(action, args, causes.of_step[time]), time
        used = {value for need in served[time] for value in need.phrase.values}
        kept = {name: value for name, value in action.pre.binding(args).items() if value in used}
        while not any(need.causes for need in served[time]):
            sources = {need.source for need in causes.of_step[via] if need.source >= start}
            before = max(sources, default=via)
            if len(sources) != 1 or users[before] != {via} or causes.steps[before][0] is not action:
                break
            via = before
            moves[time] = _direct(causes, action, kept, before) or moves[time]
    return moves


def _direct(causes: Causes, action: Action, kept: Binding, time: int) -> Move | None:
    """The action in place of the step at that time, if it could have been taken then."""
    if action.pre.loose_numbers(kept):
        return None
    state = causes.before(time)
    if (args := next(action.pre.matches(state, kept), None)) is None:
        return None
    known = {need.phrase: need for need in causes.of_step[time]}
    return Move(action, args, [known.get(n.phrase, n) for n in needs_of(action.pre, state, args)])
