"""Which parts of a goal must wait for which, as a tower's upper blocks wait for the lower."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from gda.knowledge.model import Model
from gda.knowledge.syntax import Op, Param, Quantified, Ref, fresh, render
from gda.knowledge.values import Fact, Value
from gda.learning.templates.cases import Case
from gda.learning.templates.rationale import Chain
from gda.planners.templates.words import UNMET, as_row, extended


class Precedence(NamedTuple):
    """The two have one object in common, in these columns."""

    later: str
    column: int
    earlier: str
    earlier_column: int


def precedences(chains: Sequence[tuple[tuple[Fact, Value], Chain]]) -> Iterator[Precedence]:
    """From the parts of a goal with their chains, in the order in which they were achieved."""
    for (first, its), (second, others) in combinations(chains, 2):
        needed = [need.fact for link in its for need in link.needs if need.fact]
        spoilt = [f for f, value in needed if others[0].changes.get(f, (0, value))[1] != value]
        spoilt += [second[0]] * any(
            _undoes(link.move[0].effects.writes, second[0], first[0]) for link in its
        )
        (earlier, those), (later, these) = as_row(*first), as_row(*second)
        for (i, this), (j, that) in product(enumerate(these), enumerate(those)):
            if this == that and (later, i) != (earlier, j) and any(this in f[1:] for f in spoilt):
                yield Precedence(UNMET + later, i, UNMET + earlier, j)


def _undoes(writes: frozenset[str], later: Fact, earlier: Fact) -> bool:
    """As polishing undoes painting. Steps for facts of one variable always write it."""
    return later[0] != earlier[0] and later[0] in writes and later[1:2] == earlier[1:2]


def guarded(case: Case, known: Iterable[Precedence], model: Model) -> Case:
    condition, lines = case.choice.condition, []
    goal, variables = condition.parts[0], extended(model.vocabulary).variables
    assert isinstance(goal, Ref)
    for _, column, earlier, shared in (p for p in known if p.later == goal.name):
        params = [
            (fresh(f"any{i + 1}", condition.names), type_)
            for i, (_, type_) in enumerate(variables[earlier].params)
        ]
        terms = [goal.args[column] if i == shared else Param(p[0]) for i, p in enumerate(params)]
        del params[shared]
        ref, names = Ref(earlier, tuple(terms)), frozenset(name for name, _ in params)
        test = Quantified("exists", tuple(params), ref, names) if params else ref
        lines.append(render(Op("not", (test,)), {}))
    key = "while" if case.choice.loops else "if"
    return Case.read(case.distance, case.said | {key: case.said[key] + lines}, model)
