"""Judges a rehearsal by the world's true state, and by how the run ended."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from gda.knowledge.evidence import unmet
from gda.knowledge.formulas import Condition
from gda.knowledge.state import State
from gda.knowledge.values import show
from gda.simulation.scenario import Scenario


class Verdict:
    def __init__(self, scenario: Scenario, state: State) -> None:
        self._scenario, self._state = scenario, state
        self._violations: dict[object, str] = {}
        self._started: Counter[str] = Counter()

    def require(self, condition: Condition, now: float) -> None:
        """Note each part that does not hold, the first time that it does not."""
        if condition.parts and not condition.holds(self._state, ()):
            for part in condition.split:
                for lacking in unmet(part, self._state, ()):
                    self._violations.setdefault(part, f"after {show(round(now, 3))}s: {lacking}")

    def started(self, step: str) -> None:
        self._started.update(
            words for words in self._scenario.expect.actions if _begins(step, words)
        )

    def of_world(self, now: float) -> list[str]:
        self.require(self._scenario.at_end, now)
        wrong = _compare("started", self._scenario.expect.actions, self._started)
        return [*self._violations.values(), *wrong]

    def of_goals(self, ended: Mapping[str, list[str]], discrepancies: int) -> list[str]:
        """`ended` has the names of the achieved, failed and skipped goals."""
        expect, wrong = self._scenario.expect, []
        for status, names in ended.items():
            wanted = getattr(expect, status)
            wrong += _compare(
                status, wanted, {w: sum(_begins(n, w) for n in names) for w in wanted}
            )
        if expect.discrepancies not in (None, discrepancies):
            wrong.append(f"{discrepancies} discrepancies, not {expect.discrepancies}")
        return wrong

    def excuses(self, failed: Iterable[str]) -> bool:
        return all(any(_begins(n, words) for words in self._scenario.expect.failed) for n in failed)


def _begins(name: str, words: str) -> bool:
    return f"{name} ".startswith(f"{words} ")


def _compare(verb: str, wanted: Mapping[str, int], found: Mapping[str, int]) -> list[str]:
    return [
        f"'{words}' was {verb} {found[words]} times, not {count}"
        for words, count in wanted.items()
        if found[words] != count
    ]
