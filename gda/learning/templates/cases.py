"""The cases of a learned template: their order, and which of them another leaves no chance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import orjson

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Model
from gda.knowledge.specs import validate
from gda.knowledge.syntax import Const, Node, Op, Param, Ref, as_literal, walk
from gda.knowledge.values import Json
from gda.planners.templates.program import Choice
from gda.planners.templates.reading import read_templates
from gda.planners.templates.schema import TemplateSpec
from gda.planners.templates.words import AGAINST, TOWARD

_MOST_TRIES = 2000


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
    facts = [*specific.parts, *_implied(specific.parts, model)]
    wide, narrow, tries = dict(general.params), dict(specific.params), iter(range(_MOST_TRIES))

    def fits(pattern: Node, node: Node, terms: dict[str, Node]) -> bool:
        match pattern, node:
            case Param(name), Param(other) if model.vocabulary.is_within(narrow[other], wide[name]):
                return terms.setdefault(name, node) == node
            case Param(name), Const(value) if model.initial.is_a(value, wide[name]):
                return terms.setdefault(name, node) == node
            case (Ref(a, these), Ref(b, those)) | (Op(a, these), Op(b, those)):
                pairs = zip(these, those, strict=False)
                return (a, len(these)) == (b, len(those)) and all(fits(*p, terms) for p in pairs)
            case Param(), _:
                return False
        own = [Param(name) for name in wide if Param(name) in walk(pattern)]
        return pattern == node and all(fits(param, param, terms) for param in own)

    def extends(at: int, terms: dict[str, Node]) -> bool:
        if at == len(general.parts) or next(tries, None) is None:
            return at == len(general.parts)
        options = ((fact, terms.copy()) for fact in facts)
        return any(
            fits(general.parts[at], f, more) and extends(at + 1, more) for f, more in options
        )

    return extends(0, {})


def _implied(parts: Sequence[Node], model: Model) -> Iterator[Node]:
    """A link that never changes is the way to its other end."""
    for literal in filter(None, map(as_literal, parts)):
        ref = literal.ref
        is_fixed = model.written.isdisjoint(model.vocabulary.reads(ref))
        if literal.value == Const(True) and len(ref.args) == 2 and is_fixed:
            for prefix, ends in (TOWARD, ref.args), (AGAINST, ref.args[::-1]):
                yield Op("=", (ends[1], Ref(prefix + ref.name, ends)))
