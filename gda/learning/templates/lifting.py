"""From a chain to cases: each step, with all that must hold for the rest to reach the goal.

Two steps share a parameter only where one gives what the other needs. An object that merely
happens to play two parts in the example gets two.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.knowledge.syntax import NUMBER, Const, Node, Op, Param, Ref, free, substitute, walk
from gda.knowledge.values import Fact, Value
from gda.learning.templates.loops import Series, is_parallel, series
from gda.learning.templates.rationale import Chain, Link, Need
from gda.learning.templates.writing import Outline
from gda.planners.templates.words import UNMET, as_row

_FARTHEST = 20
"""Steps from the goal. A case farther off would describe the example, and nothing else."""

_Terms = dict[Value, Node]
"""The term that stands for each object."""


class Lifting:
    def __init__(self, model: Model, state: State, goal: Need, asked: tuple[Fact, Value]) -> None:
        self._model, self._state, self._goal = model, state, asked[0]
        self._same: dict[str, Node] = {}
        self._types: dict[str, str] = {}
        self._pending: dict[Need | Node, tuple[Node, _Terms]] = {}
        terms = _Terms()
        self._add(goal, terms)
        name, row = as_row(*asked)
        self._unmet = Ref(UNMET + name, tuple(terms[value] for value in row))

    def cases(self, chain: Chain) -> Iterator[tuple[int, Outline]]:
        """Each with the number of steps that it is from the goal, a series counting as one turn."""
        at = distance = 0
        while at < len(chain) and distance < _FARTHEST:
            found = series(chain, at, self._state)
            after = self._pending.copy(), self._same.copy(), self._types.copy()
            for link in chain[at : at + (found.period if found else 1)]:
                step = self._regress(link)
                at, distance = at + 1, distance + 1
                yield distance, self._outline([step], is_parallel(link, self._goal, self._state))
            if found and self._term_after(found, after[0]):
                self._pending, self._same, self._types = after
                at += found.length - found.period
                yield distance, self._loop(found, chain[at - found.length : at])

    def _term_after(self, found: Series, pending: dict[Need | Node, tuple[Node, _Terms]]) -> bool:
        return any(found.ends[2] in terms for _, terms in pending.values())

    def _loop(self, found: Series, links: Chain) -> Outline:
        """The first turn stands for them all, and heads for where the last one ends."""
        lasting = set.intersection(
            *[set(link.move[1]) for link in links[found.period - 1 :: found.period]]
        )
        joint = _Terms()
        for need in (need for link in links for need in link.gives if need in self._pending):
            for value, term in self._pending.pop(need)[1].items():
                self._join(joint, value, term)
        others = (t[found.ends[2]] for _, t in self._pending.values() if found.ends[2] in t)
        target = joint.get(found.ends[2]) or next(others)
        shared = {value: term for value, term in joint.items() if value in lasting}
        turn, outer = links[-found.period :], self._pending
        self._pending = {}
        inner = self._outline(self._turn(found, turn, shared, target), True)
        self._pending = outer
        self._turn(found, turn, shared, target)
        return self._outline([replace(inner, parts=inner.parts[1:])], False)

    def _turn(self, found: Series, turn: Chain, shared: _Terms, target: Node) -> list[Ref]:
        steps = [self._regress(link, shared) for link in turn][::-1]
        terms = self._pending[found.need][1]
        if found.need.part.reads.isdisjoint(self._model.written):
            del self._pending[found.need]
        way = Op("=", (terms[found.ends[1]], Ref(found.word, (terms[found.ends[0]], target))))
        self._pending[way] = way, {}
        return steps

    def _regress(self, link: Link, shared: _Terms | None = None) -> Ref:
        (action, args), terms = link.move, dict(shared or {})
        effects = [node for e in action.effects.parts for node in (e.target, e.value)]
        for node in walk(*action.pre.parts, *effects):
            if isinstance(node, Const) and isinstance(node.value, str):
                self._join(terms, node.value, node)
        for need in (need for need in link.gives if need in self._pending):
            for value, term in self._pending.pop(need)[1].items():
                self._join(terms, value, term)
        loose = action.pre.loose_numbers(())
        terms |= {v: Const(v) for name, v in action.pre.binding(args).items() if name in loose}
        step = Ref(
            action.name,
            tuple(self._term(terms, v, *p) for v, p in zip(args, action.params, strict=True)),
        )
        for need in link.needs:
            self._add(need, terms)
        return step

    def _add(self, need: Need, terms: _Terms) -> None:
        part, used = need.part, free(*need.part.parts)
        pairs = [
            (p, value) for p, value in zip(part.params, need.args, strict=True) if p[0] in used
        ]
        named = {name: self._term(terms, value, name, type_) for (name, type_), value in pairs}
        # One fact that can change is needed of one object, whichever steps need it.
        if need.fact and need.fact[0][0] in self._model.written:
            for other, (_, theirs) in self._pending.items():
                if isinstance(other, Need) and other.fact == need.fact:
                    for value in (value for value in theirs if value in terms):
                        self._join(terms, value, theirs[value])
        own = {value: terms[value] for (_, type_), value in pairs if type_ != NUMBER}
        self._pending[need] = substitute(part.parts[0], named), own

    def _term(self, terms: _Terms, value: Value, name: str, type_: str) -> Node:
        if value not in terms:
            own = f"{name.partition('#')[0]}#{len(self._types)}"
            terms[value], self._types[own] = Param(own), type_
        self._narrow(self._find(terms[value]), type_)
        return terms[value]

    def _join(self, terms: _Terms, value: Value, term: Node) -> None:
        kept, other = self._find(terms.setdefault(value, term)), self._find(term)
        kept, other = (other, kept) if isinstance(other, Const) else (kept, other)
        if isinstance(other, Param) and other != kept:
            self._same[other.name] = kept
            self._narrow(kept, self._types[other.name])

    def _narrow(self, term: Node, type_: str) -> None:
        vocabulary = self._model.vocabulary
        if isinstance(term, Param) and vocabulary.is_within(type_, self._types[term.name]):
            self._types[term.name] = type_

    def _find(self, term: Node) -> Node:
        while isinstance(term, Param) and term.name in self._same:
            term = self._same[term.name]
        return term

    def _outline(self, steps: list[Ref] | list[Outline], loops: bool) -> Outline:
        parts = [self._unmet, *[node for node, _ in reversed(self._pending.values())]]
        same = {name: self._find(Param(name)) for name in self._same}
        return Outline(parts, list(steps), loops, same, self._types.copy())
