"""Which parts of a goal must wait for which, as a tower's upper blocks wait for the lower."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from gda.knowledge.model import Model
from gda.knowledge.syntax import Op, Param, Quantified, Ref, fresh, render
from gda.learning.templates.cases import Case
from gda.learning.templates.rationale import Asked, Chain
from gda.planners.templates.words import UNMET, as_row, extended


class Precedence(NamedTuple):
    later: str
    earlier: str
    column: int | None = None
    earlier_column: int | None = None
    """The two have one object in common, in these columns. Without them, any two are meant."""


def precedences(chains: Sequence[tuple[Asked, Chain]]) -> Iterator[Precedence]:
    """From the parts of a goal with their chains, in the order in which they were achieved."""
    for (first, its), (second, others) in combinations(chains, 2):
        (earlier, those), (later, these) = as_row(*first), as_row(*second)
        needed = [need.fact for link in its for need in link.needs if need.fact]
        changes = others[0].changes
        spoilt = [fact for fact, value in needed if fact in changes and changes[fact][1] != value]
        # As polishing undoes painting. Steps for facts of one variable always write it.
        if earlier != later and any(second[0][0] in link.move[0].effects.writes for link in its):
            yield Precedence(UNMET + later, UNMET + earlier)
            spoilt += [second[0][:2]] * (these[:1] == those[:1])
        for (i, this), (j, that) in product(enumerate(these), enumerate(those)):
            if this == that and (later, i) != (earlier, j) and any(this in f[1:] for f in spoilt):
                yield Precedence(UNMET + later, UNMET + earlier, i, j)


def guarded(case: Case, known: Iterable[Precedence], model: Model) -> Case:
    """The case, with the condition that no part which goes before its own is unmet."""
    condition, lines = case.choice.condition, []
    goal, variables = condition.parts[0], extended(model.vocabulary).variables
    assert isinstance(goal, Ref)
    for rule in (rule for rule in known if rule.later == goal.name):
        terms, params = [], dict[str, str]()
        for i, (_, type_) in enumerate(variables[rule.earlier].params):
            if i == rule.earlier_column and rule.column is not None:
                terms.append(goal.args[rule.column])
            else:
                params[name := fresh("any", condition.names, params)] = type_
                terms.append(Param(name))
        ref = Ref(rule.earlier, tuple(terms))
        test = Quantified("exists", tuple(params.items()), ref, frozenset(params))
        lines.append(render(Op("not", (test if params else ref,)), {}))
    key = "while" if case.choice.loops else "if"
    return Case.read(case.distance, case.said | {key: case.said[key] + lines}, model)
