"""Readings that a plan only checks, such as a temperature, can be judged without running it.

If no step's effects read or write a variable, its value changes nothing else that the plan
foresees. A check that reads only such facts comes out the same now as when its step is reached.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gda.knowledge.formulas import Condition
from gda.knowledge.state import MEMBER, State
from gda.knowledge.syntax import Const, Param, Ref, walk
from gda.knowledge.values import Args, Fact
from gda.planners.plan import Plan
from gda.planners.steps import Reliance

_WALKS_FIRST = 3
"""The index costs about as much as running the plan this often, and most plans need it less."""


class Check(NamedTuple):
    part: Condition
    args: Args
    last: int
    """The position of the last step that relies on it."""


class Gauges:
    """One plan's checks, by the facts that they read."""

    def __init__(self) -> None:
        self._asked = 0
        self._tangled: set[str] = set()
        self._checks: dict[Fact | str, dict[str, Check]] = {}
        """By fact; or by variable, where it depends on the state which facts are read."""

    def checks(
        self, plan: Plan, state: State, start: int, facts: Iterable[Fact]
    ) -> list[Check] | None:
        """All that these facts can break from `start` on. `None` if only running the plan tells."""
        self._asked += 1
        if self._asked <= _WALKS_FIRST:
            return None
        if self._asked == _WALKS_FIRST + 1:
            self._index(plan, state)
        found: list[Check] = []
        for fact in facts:
            if fact[0] in self._tangled or fact[0][0] == MEMBER:
                return None
            for key in fact, fact[0]:
                if key in self._checks:
                    found += [check for check in self._checks[key].values() if check.last >= start]
        return found

    def _index(self, plan: Plan, state: State) -> None:
        effects = {step.action.effects for step in plan.steps}
        written = frozenset().union(*[effect.writes for effect in effects])
        self._tangled.update(written, *[effect.reads for effect in effects])
        end = len(plan.steps)
        relied = [(at, reliance) for at in range(end + 1) for reliance in plan.relies_on(at)]
        for at, reliance in [*relied, *[(end, Reliance(kept, ())) for kept in plan.always]]:
            for part in reliance.condition.split:
                if not written.isdisjoint(part.reads):
                    self._tangled |= part.reads
                    continue
                args = reliance.args
                text, named = "".join(part.texts(args)), _is_plain(part) and part.named_facts
                for key in named(state, args) if named else part.reads:
                    self._checks.setdefault(key, {})[text] = Check(part, args, at)


def _is_plain(part: Condition) -> bool:
    refs = [node for node in walk(*part.parts) if isinstance(node, Ref)]
    return all(isinstance(arg, Const | Param) for ref in refs for arg in ref.args)
