"""Explanations that rest on the same surprising fact are rivals, and one may be preferred."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gda.cycle.detect import Discrepancy
from gda.cycle.explain import Cause
from gda.knowledge.evidence import support
from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.knowledge.values import Fact, Value


class Rivalry:
    """An explanation that a vital rule answers has no rivals: it is always given."""

    def __init__(self, model: Model) -> None:
        vital = {r.explanation.name for r in model.rules.values() if r.explanation and r.is_vital}
        self._open = {n: each.observed for n, each in model.explanations.items() if n not in vital}
        self._preferences = model.preferences

    def groups(
        self, causes: Iterable[Cause], discrepancy: Discrepancy, state: State
    ) -> list[list[Cause]]:
        """Of all the causes that may be withheld."""
        surprising, groups = set(discrepancy.facts), list[tuple[set[Fact], list[Cause]]]()
        for cause in causes:
            observed = self._open.get(cause.name)
            if observed is None or len(observed.params) != len(cause.args):
                continue
            facts, members = surprising.intersection(support(observed, state, cause.args)), [cause]
            for group in [group for group in groups if not facts.isdisjoint(group[0])]:
                groups.remove(group)
                facts, members = facts | group[0], group[1] + members
            groups.append((facts, members))
        return [members for _, members in groups]

    def binding(self, rivals: Sequence[Cause]) -> dict[str, Value]:
        """Each parameter, as the first has it that has one of its name."""
        found: dict[str, Value] = {}
        for cause in reversed(rivals):
            found |= self._open[cause.name].binding(cause.args)
        return found

    def preferred(self, causes: list[Cause], discrepancy: Discrepancy, state: State) -> list[Cause]:
        withheld = set[Cause]()
        for rivals in self.groups(causes, discrepancy, state):
            names, binding = {cause.name for cause in rivals}, self.binding(rivals)
            for each in self._preferences:
                args = tuple(map(binding.get, each.when.names))
                if each.among == names and each.when.admits(state, args):
                    withheld.update(cause for cause in rivals if cause.name not in each.give)
                    break
        return [cause for cause in causes if cause not in withheld]
