"""What a condition asks for in one state."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from gda.knowledge.formulas import Condition, Terms
from gda.knowledge.model import Method
from gda.knowledge.state import State
from gda.knowledge.syntax import (
    BOOLEAN,
    NUMBER,
    Const,
    Node,
    Op,
    Param,
    Quantified,
    Ref,
    conjuncts,
    free,
    fresh,
)
from gda.knowledge.values import Args, Value
from gda.learning.methods.phrases import Phrase, claim, named_in, phrase

START = -1
_DEEPEST = 3
"""Axioms within axioms. The proof of a recursive one may go in a circle."""


@dataclass(eq=False)
class Need:
    part: Condition
    args: Args
    phrase: Phrase
    head: Phrase | None = None
    named: Args = ()
    """The objects that the domain names here, which no other could stand in for."""
    depth: int = 0
    annotation: Method | None = None
    """If it stands for the effects of a task."""
    inner: list[Need] = field(default_factory=list)
    """What it consists of, if a step made one of those true."""
    source: int = START
    """The step that last made it true."""
    since: int = 0
    """The first of the steps up to that one before which it was false."""
    causes: list[Need] = field(default_factory=list)
    """The conditions of the effect by which that step did so."""
    task: Need | None = None
    """The declared task that brings it about."""

    def holds(self, state: State) -> bool:
        return self.part.holds(state, self.args)

    def within(self) -> Iterator[Need]:
        yield self
        for need in self.inner:
            yield from need.within()


def needs_of(condition: Condition, state: State, args: Args, depth: int = 0) -> Iterator[Need]:
    """Of a condition that holds. Where there are alternatives, it takes one that holds."""
    for part in condition.split:
        match part.parts[0]:
            case Op("or", _):
                true = next((o for o in part.operands if o.holds(state, args)), part.only())
                yield from needs_of(true, state, args, depth)
            case Op("if", _) if part.operands[0].holds(state, args):
                for operand in part.operands:
                    yield from needs_of(operand, state, args, depth)
            case Op("if", _):
                yield from needs_of(_denial(part.operands[0]), state, args, depth)
            case Quantified("exists", _, _):
                body = part.operands[0]
                row = next(body.matches(state, dict(zip(body.names, args, strict=False))), None)
                yield from needs_of(body, state, row, depth) if row else ()
            case _ if (flat := _flattened(part)) and None not in (
                row := flat[1].values(state, args)
            ):
                yield from needs_of(flat[0], state, args + row, depth)
            case _:
                yield _need(part, state, args, depth)


def _need(part: Condition, state: State, args: Args, depth: int) -> Need:
    named = named_in(part)
    return Need(part, args, phrase(part, state, args), claim(part, state, args), named, depth)


def inside(need: Need, state: State) -> Iterator[Need]:
    """What a task, a `forall` or an axiom consists of, in a state in which it holds."""
    part, args, node = need.part, need.args, need.part.parts[0]
    if need.annotation:
        yield from needs_of(part, state, args)
    elif isinstance(node, Quantified):
        for row in part.instances(state, args):
            yield from needs_of(part.operands[0], state, row, need.depth)
    elif isinstance(node, Ref) and node.name in part.vocabulary.axioms and need.depth < _DEEPEST:
        yield from needs_of(_body(part), state, part.ground(state, args)[:-1], need.depth + 1)


def types_of(need: Need) -> Iterator[tuple[Value, str, str]]:
    """Its objects, each with the name and type of its parameter."""
    used = free(*need.part.parts)
    pairs = zip(need.args, need.part.params, strict=True)
    return ((value, name, type_) for value, (name, type_) in pairs if name in used)


@lru_cache(maxsize=4096)
def _flattened(part: Condition) -> tuple[Condition, Terms] | None:
    """`place $p = position` as `position = $it` and `place $p = $it`, and the value of `$it`."""
    literal, vocabulary = part.literal, part.vocabulary
    for node in (*literal.ref.args, literal.value) if literal else ():
        if (
            literal
            and isinstance(node, Ref)
            and (kind := vocabulary.signature(node.name).value) != NUMBER
        ):
            it = Param(fresh("it", part.names))
            args = tuple(it if arg == node else arg for arg in literal.ref.args)
            ref, value = Ref(literal.ref.name, args), it if literal.value == node else literal.value
            rest: Node = Op(literal.op, (ref, value))
            if vocabulary.signature(ref.name).value == BOOLEAN:
                rest = ref if value == Const(True) else Op("not", (ref,))
            params = (*part.params, (it.name, kind))
            flat = Condition(vocabulary, params, (Op("=", (node, it)), rest))
            return flat, Terms(vocabulary, part.params, (node,))
    return None


@lru_cache(maxsize=1024)
def _denial(test: Condition) -> Condition:
    """That one of its parts is false."""
    opposites = [
        part.args[0] if isinstance(part, Op) and part.op == "not" else Op("not", (part,))
        for part in test.parts
    ]
    return test.only(Op("or", tuple(opposites)))


@lru_cache(maxsize=1024)
def _body(part: Condition) -> Condition:
    assert part.literal
    axiom = part.vocabulary.axioms[part.literal.ref.name]
    return Condition(part.vocabulary, axiom.params, conjuncts(axiom.body))
