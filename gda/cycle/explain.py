"""Explain: names the causes of a discrepancy."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from gda.cycle.detect import Discrepancy
from gda.cycle.triggers import Triggers
from gda.knowledge.evidence import support
from gda.knowledge.model import Explanation, Model
from gda.knowledge.state import State
from gda.knowledge.values import Args


@dataclass(frozen=True)
class Cause:
    """An explanation, with values for its parameters."""

    name: str
    args: Args = ()


Explainer: TypeAlias = Callable[[Discrepancy, State], Iterable[Cause]]


class RuleExplainer:
    """Every explanation whose `observed` holds now and rests on a fact in the discrepancy."""

    def __init__(self, model: Model) -> None:
        self._triggers: Triggers[Explanation] = Triggers()
        for explanation in model.explanations.values():
            self._triggers.add(explanation, explanation.observed)

    def __call__(self, discrepancy: Discrepancy, state: State) -> Iterable[Cause]:
        facts = set(discrepancy.facts)
        return dict.fromkeys(
            Cause(explanation.name, args)
            for explanation, binding in self._triggers.touched(discrepancy.facts)
            for args in explanation.observed.matches(state, binding)
            if not facts.isdisjoint(support(explanation.observed, state, args))
        )
