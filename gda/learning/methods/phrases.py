"""Conditions as lines with slots for their objects."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from gda.knowledge.formulas import Condition, Terms
from gda.knowledge.state import State
from gda.knowledge.syntax import (
    BOOLEAN,
    Const,
    Node,
    Op,
    Param,
    Quantified,
    Ref,
    is_simple,
    render,
)
from gda.knowledge.values import Args


class Phrase(NamedTuple):
    shape: str
    """A line with slots, as in `on {0} {1}`."""
    values: Args


def claim(part: Condition, state: State, args: Args) -> Phrase | None:
    """How a method would claim it, if one can."""
    if not (literal := part.literal):
        return None
    *row, value = part.ground(state, args)
    fact = slots(literal.ref.name, len(row))
    if part.vocabulary.signature(literal.ref.name).value != BOOLEAN:
        return Phrase(f"{fact} {literal.op} {{{len(row)}}}", (*row, value))
    return Phrase(fact if value else f"not {fact}", tuple(row))


def slots(name: str, count: int) -> str:
    return " ".join([name, *[f"{{{i}}}" for i in range(count)]])


def is_plain(part: Condition) -> bool:
    """Whether it is about one fact, given by names and parameters alone."""
    literal = part.literal
    return bool(literal and all(map(is_simple, (*literal.ref.args, literal.value))))


def phrase(part: Condition, state: State, args: Args) -> Phrase:
    shape, terms = _slotted(part)
    return Phrase(shape, terms.values(state, args))


def named_in(part: Condition) -> Args:
    return tuple(node.value for node in _slotted(part)[1].nodes if isinstance(node, Const))


@lru_cache(maxsize=4096)
def _slotted(part: Condition) -> tuple[str, Terms]:
    """The part with a slot for each name and parameter, and what fills them."""
    terms: list[Node] = []

    def slot(node: Node, own: frozenset[str]) -> Node:
        match node:
            case Param(name) if name in own:
                return node
            case Param() | Const(str()):
                terms.append(node)
                return Const(f"{{{len(terms) - 1}}}")
            case Ref(name, args):
                return Ref(name, tuple(slot(arg, own) for arg in args))
            case Op(op, args):
                return Op(op, tuple(slot(arg, own) for arg in args))
            case Quantified(op, params, body):
                return Quantified(op, params, slot(body, own | dict(params).keys()))
        return node

    shape = render(slot(part.parts[0], frozenset()), {})
    return shape, Terms(part.vocabulary, part.params, tuple(terms))
