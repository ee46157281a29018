"""The loops in a chain: steps that can be taken for many objects at once, and steps in a series."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from gda.knowledge.state import MEMBER, State
from gda.knowledge.values import Args, Fact, Value
from gda.learning.templates.rationale import Chain, Link, Need
from gda.planners.templates.board import asked_for
from gda.planners.templates.words import AGAINST, TOWARD, as_row

_LONGEST_TURN = 4


def is_parallel(link: Link, goal: Fact, state: State) -> bool:
    """It uses up something of the goal's object for good, and nothing that all objects share."""
    used = [need.fact[0] for need in link.needs if need.fact and need.fact[0] in link.changes]
    own = [fact for fact in used if set(goal[1:2]) & set(fact[1:])]
    if not own or any(len(fact) == 1 for fact in used):
        return False
    return not any(
        fact[0] == spent[0] and _is_like(new, link.changes[spent][0], state)
        for spent in own
        for fact, (_, new) in link.changes.items()
    )


def _is_like(new: Value, old: Value, state: State) -> bool:
    """Then the step could be taken again for the same object, as a move can."""
    if not (isinstance(new, str) and isinstance(old, str)):
        return new == old
    types = {fact[0][1:] for fact in state.values if fact[0][0] == MEMBER}
    return all(state.is_a(new, type_) == state.is_a(old, type_) for type_ in types)


@dataclass(frozen=True)
class Series:
    """Turns of the same actions, each of which begins one link further along a relation."""

    period: int
    length: int
    """In steps."""
    word: str
    need: Need
    """The link of the first turn."""
    ends: Args
    """Where the first turn begins and ends, and where the last one ends."""


def series(chain: Chain, at: int, state: State) -> Series | None:
    """The one whose last step is `chain[at]`, if that has two turns or more."""
    for period in range(1, min(_LONGEST_TURN, (len(chain) - at) // 2) + 1):
        turns = [chain[i : i + period] for i in range(at, len(chain) - period + 1, period)]
        actions = [[link.move[0] for link in turn] for turn in turns]
        hops = _hops(turns[0][-1], state)
        for (i, _, name, row), prefix in product(hops, (TOWARD, AGAINST)):
            way, found = 1 if prefix == TOWARD else -1, None
            origin, target = row[::way]
            for count, turn in enumerate(turns[1:], 2):
                earlier = [hop for hop in _hops(turn[-1], state) if (hop[0], hop[2]) == (i, name)]
                if actions[count - 1] != actions[0] or not earlier:
                    break
                ends = earlier[0][3][::way]
                if ends[1] != origin or ends[0] == target:
                    break
                found = Series(
                    period, count * period, prefix + name, earlier[0][1], (*ends, target)
                )
                origin = ends[0]
            if found:
                return found
    return None


def _hops(link: Link, state: State) -> Iterator[tuple[int, Need, str, Args]]:
    """Its needs that relate two objects, each with its place among them."""
    for i, need in enumerate(link.needs):
        asked = asked_for(need.part, state, need.args)
        if asked and asked[1] is not False and len((said := as_row(*asked))[1]) == 2:
            yield i, need, *said
