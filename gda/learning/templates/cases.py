"""The cases of a learned template: their order, and which of them another leaves no chance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import repeat

import orjson

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Model
from gda.knowledge.specs import validate
from gda.knowledge.syntax import Const, Node, Op, Param, Quantified, Ref, as_literal, free, walk
from gda.knowledge.values import Json
from gda.planners.templates.program import Choice
from gda.planners.templates.reading import read_templates
from gda.planners.templates.schema import TemplateSpec
from gda.planners.templates.words import AGAINST, TOWARD

_MOST_TRIES = 200

_Row = tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Case:
    distance: int
    """Steps from the goal."""
    said: dict[str, Json]
    """Its first condition is the part of the goal that it serves."""
    choice: Choice

    @classmethod
    def read(cls, distance: int, said: dict[str, Json], model: Model) -> Case:
        """What runs is read from what is written, so the two cannot differ."""
        return cls(distance, said, _read(orjson.dumps(said), model))

    @cached_property
    def rank(self) -> tuple[int, ...]:
        """The nearest first, and then the most general. But a goal next door beats one far off."""
        condition = self.choice.condition
        refs = [node.name for node in walk(*condition.parts) if isinstance(node, Ref)]
        ways = sum(name.startswith((TOWARD, AGAINST)) for name in refs)
        generality = ways if self.distance == 1 else -ways
        return self.distance, generality, len(condition.parts), -len(condition.params)


def pruned(cases: Iterable[Case], model: Model) -> list[Case]:
    """Without those that cannot apply unless an earlier one does."""
    kept: list[Case] = []
    for case in cases:
        if not any(_covers(k.choice.condition, case.choice.condition, model) for k in kept):
            kept.append(case)
    return kept


@lru_cache(maxsize=4096)
def _read(said: bytes, model: Model) -> Choice:
    spec = validate(TemplateSpec, {"steps": [orjson.loads(said)]})
    [template] = read_templates({"learned": spec}, {}, model)
    [choice] = template.steps
    assert isinstance(choice, Choice)
    return choice


@lru_cache(maxsize=1 << 16)
def _covers(general: Condition, specific: Condition, model: Model) -> bool:
    """Whether some renaming makes each part of the one a part of the other."""
    rows, patterns = _rows(specific, model), [_shape(part) for part in general.parts]
    wide, narrow, tries = dict(general.params), dict(specific.params), iter(range(_MOST_TRIES))

    def fits(term: Node, other: Node, terms: dict[Node, Node]) -> bool:
        if not isinstance(term, Param):
            return term == other
        if term in terms:
            return terms[term] == other
        terms[term] = other
        if isinstance(other, Const):
            return model.initial.is_a(other.value, wide[term.name])
        return model.vocabulary.is_within(narrow[min(free(other))], wide[term.name])

    def extends(left: list[tuple[Node, _Row]], terms: dict[Node, Node]) -> bool:
        if not left or next(tries, None) is None:
            return not left
        shape, pattern = first = min(left, key=lambda part: sum(t not in terms for t in part[1]))
        others = [part for part in left if part is not first]
        return any(
            all(map(fits, pattern, row, repeat(more))) and extends(others, more)
            for row, more in ((row, terms.copy()) for row in rows[shape])
        )

    return all(shape in rows for shape, _ in patterns) and extends(patterns, {})


@lru_cache(maxsize=4096)
def _rows(condition: Condition, model: Model) -> dict[Node, list[_Row]]:
    rows: dict[Node, list[_Row]] = {}
    for shape, row in map(_shape, [*condition.parts, *_implied(condition.parts, model)]):
        rows.setdefault(shape, []).append(row)
    return rows


@lru_cache(maxsize=1 << 14)
def _shape(part: Node) -> tuple[Node, _Row]:
    """The part with blanks for its parameters and objects, and what goes in them."""
    own, row = free(part), list[Node]()

    def blanked(node: Node) -> Node:
        match node:
            case Param(name) if name not in own:
                return node
            case Param() | Const(str()):
                row.append(node)
                return Param("")
            case Ref() | Op():
                return replace(node, args=tuple(map(blanked, node.args)))
            case Quantified():
                return replace(node, body=blanked(node.body))
        return node

    return blanked(part), tuple(row)


def _implied(parts: Sequence[Node], model: Model) -> Iterator[Node]:
    """A link that never changes is the way to its other end."""
    for literal in filter(None, map(as_literal, parts)):
        ref = literal.ref
        is_fixed = model.written.isdisjoint(model.vocabulary.reads(ref))
        if literal.value == Const(True) and len(ref.args) == 2 and is_fixed:
            for prefix, ends in (TOWARD, ref.args), (AGAINST, ref.args[::-1]):
                yield Op("=", (ends[1], Ref(prefix + ref.name, ends)))
