"""Why a plan's steps are there: for one fact of the goal, the steps that serve it, and how."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import TypeAlias

from gda.expectations.touches import touches
from gda.knowledge.evidence import support
from gda.knowledge.formulas import Condition
from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.knowledge.syntax import NUMBER, Node, Op, Param, Ref
from gda.knowledge.values import Args, Fact, Value
from gda.knowledge.vocabulary import Vocabulary
from gda.planners.plan import broken
from gda.planners.steps import Step
from gda.planners.templates.board import asked_for
from gda.planners.templates.running import Move
from gda.planners.templates.words import as_row, columns

_MOST_OPTIONS = 100
"""Of each action, in the search for a shortcut."""
_PASSES = 3


@dataclass(frozen=True, eq=False)
class Need:
    """One part of a condition, with the objects that it is needed for."""

    part: Condition
    args: Args
    fact: tuple[Fact, Value] | None
    """What it asks for, if that is one variable's value."""

    def holds(self, state: State) -> bool:
        return self.part.holds(state, self.args)


@dataclass(frozen=True)
class Link:
    move: Move
    gives: list[Need]
    """What later steps need, and was false before it."""
    needs: list[Need]
    pending: list[Need]
    """All that it and the later steps need of the state before it."""
    changes: dict[Fact, tuple[Value, Value]]


Asked: TypeAlias = tuple[Fact, Value]
Chain: TypeAlias = list[Link]
"""From the step that achieves the fact, back to the first."""


def need_of(vocabulary: Vocabulary, fact: Fact, value: Value) -> Need:
    part = _asking(vocabulary, fact[0], value is False)
    is_stored = fact[0] in vocabulary.variables
    return Need(part, as_row(fact, value)[1], (fact, value) if is_stored else None)


def explain(goal: Need, start: State, moves: Sequence[Move]) -> Chain:
    """The goal holds after the moves. `start` is left as it was."""
    marks = []
    for action, args in moves:
        marks.append(start.mark())
        action.apply(start, args)
    chain, pending = Chain(), [goal]
    for move, mark in zip(moves[::-1], marks[::-1], strict=True):
        changes = {fact: (old, new) for fact, old, new in start.trail[mark:]}
        changed = {fact[0] for fact in changes}
        touched = {n: _grounds(n, start) for n in pending if not changed.isdisjoint(n.part.reads)}
        start.undo(mark)
        if gives := [need for need in touched if not need.holds(start)]:
            grounds = [fact for need in gives for fact in touched[need]]
            needs = list(_needs(move, grounds, changes, start))
            pending = needs + [need for need in pending if need not in gives]
            chain.append(Link(move, gives, needs, pending, changes))
    return chain


def shortest(model: Model, goal: Need, chain: Chain, start: State) -> Chain:
    """The chain as it is from another state, without the detours made for other goals' sake."""
    for _ in range(_PASSES):
        moves = _follow(model, goal, chain, start)
        is_same = moves == [link.move for link in reversed(chain)]
        chain = explain(goal, start, moves)
        if is_same:
            break
    return chain


def _follow(model: Model, goal: Need, chain: Chain, state: State) -> list[Move]:
    """Take whichever action leads farthest along the chain. Nothing, if that gets lost."""
    stages, mark = [[goal], *[link.pending for link in chain]], state.mark()
    always = tuple(invariant.holds for invariant in model.always)

    def distance(limit: int) -> int:
        near = (i for i in range(limit) if all(need.holds(state) for need in stages[i]))
        return next(near, len(stages))

    def rank(move: Move, limit: int) -> tuple[int, int]:
        before = state.mark()
        move[0].apply(state, move[1])
        left = len(stages) if broken(always, state) else distance(limit)
        state.undo(before)
        return left, len(move[1])

    moves: list[Move] = []
    while (left := distance(len(stages))) and len(moves) < 2 * len(stages) + _MOST_OPTIONS:
        own = [chain[left - 1].move] if left < len(stages) else []
        best = min([*own, *_options(model, state)], key=lambda m: rank(m, left), default=None)
        # A step that adds to a number may have to be taken several times before it shows.
        if not (gains := best and rank(best, left)[0] < left) and not own:
            break
        moves.append(best if best and gains else own[0])
        moves[-1][0].apply(state, moves[-1][1])
    state.undo(mark)
    return [] if left else moves


def _options(model: Model, state: State) -> Iterator[Move]:
    for action in model.actions.values():
        if not action.pre.loose_numbers(()):
            yield from ((action, a) for a in islice(action.pre.matches(state, {}), _MOST_OPTIONS))


def _grounds(need: Need, state: State) -> list[Fact]:
    return [need.fact[0]] if need.fact else support(need.part, state, need.args)


def _needs(
    move: Move, grounds: list[Fact], changes: dict[Fact, tuple[Value, Value]], state: State
) -> Iterator[Need]:
    """Its precondition, what makes its effects happen, and the rest of what it completes."""
    action, args = move
    vocabulary = action.pre.vocabulary
    nested: list[Fact] = []
    for part in action.pre.split:
        asked = asked_for(part, state, args)
        if not asked and _is_nested(part):
            nested += support(part, state, args)
        else:
            yield Need(part, args, asked if asked and asked[0][0] in vocabulary.variables else None)
    effects, aims = touches(Step(action, args), state, frozenset(fact[0] for fact in grounds))
    causes = [read for fact in grounds if fact in changes for read in effects[fact].reads]
    for fact in dict.fromkeys([*nested, *aims, *causes, *[f for f in grounds if f not in changes]]):
        if vocabulary.variables[fact[0]].value != NUMBER and state.get(fact) is not None:
            yield need_of(vocabulary, fact, state.get(fact))


def _is_nested(part: Condition) -> bool:
    """As `place $c = position` is, which says the same as two plain facts with one parameter."""
    is_named = part.literal and part.literal.op == "=" and part.named_facts
    return bool(is_named) and all(part.vocabulary.variables[n].value != NUMBER for n in part.reads)


@lru_cache(maxsize=1024)
def _asking(vocabulary: Vocabulary, name: str, is_negative: bool) -> Condition:
    signature = vocabulary.signature(name)
    params = tuple((f"#{i}", type_) for i, (_, type_) in enumerate(columns(signature)))
    terms, count = tuple(Param(own) for own, _ in params), len(signature.params)
    node: Node = Ref(name, terms[:count])
    node = Op("=", (node, terms[count])) if terms[count:] else node
    return Condition(vocabulary, params, (Op("not", (node,)) if is_negative else node,))
