"""A case as the YAML of a template's step, with short names for its parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from gda.knowledge.model import Model
from gda.knowledge.syntax import (
    Node,
    Param,
    Ref,
    as_literal,
    free,
    render,
    substitute,
    walk,
)
from gda.knowledge.values import Json
from gda.learning.templates.names import Names
from gda.planners.templates.words import columns, extended


@dataclass(frozen=True)
class Outline:
    parts: list[Node]
    steps: Sequence[Ref | Outline]
    loops: bool
    names: Names


def written(case: Outline, model: Model) -> dict[str, Json]:
    return _written(case, case.names, model, {})


def _written(case: Outline, top: Names, model: Model, outer: dict[str, Param]) -> dict[str, Json]:
    parts = list(dict.fromkeys(map(top.resolved, case.parts)))
    steps = [top.resolved(step) for step in case.steps if isinstance(step, Ref)]
    names, used = dict(outer), free(*parts, *steps)
    for node in walk(*parts, *steps):
        if isinstance(node, Param) and node.name in used and node.name not in names:
            hint = top.hint(node.name)
            numbered = (Param(f"{hint}{n if n > 1 else ''}") for n in count(1))
            names[node.name] = next(new for new in numbered if new not in names.values())
    evident = set(_typed(parts, model))
    declared = {
        new.name: top.types[name]
        for name, new in names.items()
        if name not in outer and (name, top.types[name]) not in evident
    }
    taken = {new.name for new in names.values()}
    lines = [render(substitute(node, names, taken), {}) for node in (*parts, *steps)]
    inner = [_written(step, top, model, names) for step in case.steps if isinstance(step, Outline)]
    head = {"while" if case.loops else "if": lines[: len(parts)]}
    return head | ({"params": declared} if declared else {}) | {"do": lines[len(parts) :] + inner}


def _typed(parts: list[Node], model: Model) -> Iterator[tuple[str, str]]:
    """The types that a reader gives to parameters by where they stand."""
    for literal in filter(None, map(as_literal, parts)):
        types = columns(extended(model.vocabulary).signature(literal.ref.name))
        for term, (_, type_) in zip((*literal.ref.args, literal.value), types, strict=False):
            if isinstance(term, Param):
                yield term.name, type_
