"""From a chain to cases: each step, with all that must hold for the rest to reach the goal.

Two steps share a parameter only where one gives what the other needs. An object that merely
happens to play two parts in the example gets two.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.knowledge.syntax import NUMBER, Const, Node, Op, Ref, free, substitute, walk
from gda.knowledge.values import Value
from gda.learning.templates.loops import Series, is_parallel, series
from gda.learning.templates.names import Names
from gda.learning.templates.rationale import Asked, Chain, Link, Need
from gda.learning.templates.writing import Outline
from gda.planners.templates.words import UNMET, as_row

_FARTHEST = 20
"""Steps from the goal. A case farther off would describe the example, and nothing else."""

_Terms = dict[object, Node]
"""The term that stands for each object, in one step."""
_Pending = dict[Need | Node, tuple[Node, list[tuple[Value, Node]]]]
"""What later steps need: each as a condition, and its objects with their terms."""


class Lifting:
    def __init__(self, model: Model, state: State, goal: Need, asked: Asked) -> None:
        self._model, self._state, self._goal = model, state, asked[0]
        self._names = Names(model.vocabulary)
        self._pending: _Pending = {}
        terms = _Terms()
        self._add(goal, terms, goal.args)
        self._unmet = Ref(UNMET + as_row(*asked)[0], tuple(terms[value] for value in goal.args))

    def cases(self, chain: Chain) -> Iterator[tuple[int, Outline]]:
        """Each with the number of steps that it is from the goal, a series counting as one turn."""
        at = distance = 0
        while at < len(chain) and distance < _FARTHEST:
            found = series(chain, at, self._state)
            pending, names = self._pending.copy(), self._names.copy()
            for link in chain[at : at + (found.period if found else 1)]:
                step = self._regress(link, {})
                at, distance = at + 1, distance + 1
                yield distance, self._outline([step], is_parallel(link, self._goal, self._state))
            if found and any(found.ends[2] in dict(pairs) for _, pairs in pending.values()):
                self._pending, self._names = pending, names
                at += found.length - found.period
                yield distance, self._loop(found, chain[at - found.length : at])

    def _loop(self, found: Series, links: Chain) -> Outline:
        """The first turn stands for them all, and heads for where the last one ends."""
        joint = _Terms()
        for link in links:
            self._give(link, joint)
        later = {value: term for _, pairs in self._pending.values() for value, term in pairs}
        target = joint.get(found.ends[2]) or later[found.ends[2]]
        firsts = links[found.period - 1 :: found.period]
        shared = {v: term for v, term in joint.items() if all(v in k.move[1] for k in firsts)}
        turn, outer = links[-found.period :], self._pending
        self._pending = {}
        inner = self._outline(self._turn(found, turn, shared, target), True)
        self._pending = outer
        self._turn(found, turn, shared, target)
        return self._outline([replace(inner, parts=inner.parts[1:])], False)

    def _turn(self, found: Series, turn: Chain, shared: _Terms, target: Node) -> list[Ref]:
        steps = [self._regress(link, shared.copy()) for link in turn][::-1]
        terms = dict(self._pending[found.need][1])
        if found.need.part.reads.isdisjoint(self._model.written):
            del self._pending[found.need]
        way = Op("=", (terms[found.ends[1]], Ref(found.word, (terms[found.ends[0]], target))))
        self._pending[way] = way, []
        return steps

    def _regress(self, link: Link, terms: _Terms) -> Ref:
        """Exchange what the step gives for what it needs. Returns it with terms for its objects."""
        action, args = link.move
        effects = [node for e in action.effects.parts for node in (e.target, e.value)]
        for node in _objects(*action.pre.parts, *effects):
            self._join(terms, node.value, node)
        self._give(link, terms)
        keys, loose = _keys(link), action.pre.loose_numbers(())
        own = list(zip(keys, args, action.params, strict=True))
        terms |= {key: Const(value) for key, value, (name, _) in own if name in loose}
        step = Ref(action.name, tuple(self._term(terms, key, *param) for key, _, param in own))
        for need in link.needs:
            self._add(need, terms, keys if need.part in action.pre.split else need.args)
        return step

    def _give(self, link: Link, terms: _Terms) -> None:
        for need in link.gives:
            for value, term in self._pending.pop(need)[1] if need in self._pending else ():
                self._join(terms, value, term)

    def _add(self, need: Need, terms: _Terms, keys: Sequence[object]) -> None:
        [part], named = need.part.parts, {}
        pairs: list[tuple[Value, Node]] = [(node.value, node) for node in _objects(part)]
        for (name, type_), value, key in zip(need.part.params, need.args, keys, strict=True):
            if name in free(part):
                named[name] = self._term(terms, key, name, type_)
                pairs += [(value, named[name])] * (type_ != NUMBER)
        # One fact that can change is needed of one object, whichever steps need it.
        if need.fact and need.fact[0][0] in self._model.written:
            for other, (_, theirs) in self._pending.items():
                if isinstance(other, Need) and other.fact == need.fact:
                    for (a, this), (b, that) in product(pairs, theirs):
                        self._names.equate(this, that if a == b else this)
        self._pending[need] = substitute(part, named), pairs

    def _term(self, terms: _Terms, key: object, hint: str, type_: str) -> Node:
        if key not in terms:
            terms[key] = self._names.new(type_)
        self._names.call(terms[key], hint)
        self._names.narrow(terms[key], type_)
        return terms[key]

    def _join(self, terms: _Terms, value: Value, term: Node) -> None:
        self._names.equate(terms.setdefault(value, term), term)

    def _outline(self, steps: Sequence[Ref | Outline], loops: bool) -> Outline:
        parts = [self._unmet, *[node for node, _ in reversed(self._pending.values())]]
        return Outline(parts, steps, loops, self._names.copy())


def _objects(*nodes: Node) -> list[Const]:
    """Those that the model names, which no parameter stands for."""
    return [n for n in walk(*nodes) if isinstance(n, Const) and isinstance(n.value, str)]


def _keys(link: Link) -> list[object]:
    """Its arguments. One that equals another by chance, and gives nothing, stands apart."""
    action, args = link.move
    read = frozenset[str]().union(*[need.part.reads for need in link.gives])
    giving = [effect for effect in action.effects.parts if effect.target.name in read]
    lasting = [e for e in giving if e.value != Const(False)] or giving
    tied = free(*[node for effect in lasting for node in effect.reads()])
    binding = action.pre.binding(args)
    return [v if name in tied or args.count(v) == 1 else (name,) for name, v in binding.items()]
