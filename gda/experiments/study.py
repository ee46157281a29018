"""A study: arms that share seeds, what is measured, and what the table should bear out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from gda.experiments.measures import Arm, Measure, Run

MOST_RUNS = 100_000

Row: TypeAlias = dict[str, Any]
"""An arm's labels, `runs`, and for each measure `NAME`, `NAME_low` and `NAME_high`."""

Trial: TypeAlias = Callable[[Arm, int], Run]
"""One run of an arm with a seed. Other processes call it, so it is a module's own function."""


class Table(list[Row]):
    def where(self, **labels: object) -> Table:
        return Table(row for row in self if all(row.get(k) == v for k, v in labels.items()))

    def row(self, **labels: object) -> Row:
        """The one row that has these labels."""
        found = self.where(**labels)
        if len(found) != 1:
            raise LookupError(f"{len(found)} rows have {labels}")
        return found[0]


@dataclass(frozen=True)
class Claim:
    text: str
    test: Callable[[Table], bool]


@dataclass(frozen=True)
class Curve:
    """Measures that are one quantity at several points, so that a run can give them all."""

    name: str
    """The measure at which an arm that has no points is drawn, as a level."""
    along: str
    points: Mapping[str, float]
    """Each measure, with its place along the curve."""


@dataclass(frozen=True)
class Study:
    summary: str
    arms: Sequence[Arm]
    trial: Trial
    measures: Sequence[Measure]
    claims: Sequence[Claim]
    runs: int = 30
    """For each arm, unless the user says otherwise."""
    panels: str | None = None
    """A label: each of its values gets a table and a row of plots of its own."""
    curve: Curve | None = None

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for arm in self.arms for label in arm))

    def tabulate(self, runs: Sequence[Sequence[Run]]) -> Table:
        """A row for each arm, from each arm's runs."""

        def runs_of(arm: Arm) -> Sequence[Run]:
            return runs[self.arms.index(arm)] if arm in self.arms else ()

        table = Table()
        for arm, own in zip(self.arms, runs, strict=True):
            row = {label: arm.get(label) for label in self.labels} | {"runs": len(own)}
            for measure in self.measures:
                row |= zip(columns(measure), measure.estimate(arm, runs_of), strict=True)
            table.append(row)
        return table

    def judge(self, table: Table) -> dict[str, bool]:
        return {claim.text: bool(claim.test(table)) for claim in self.claims}


def columns(measure: Measure) -> tuple[str, str, str]:
    return measure.name, f"{measure.name}_low", f"{measure.name}_high"


def seeds(seed: int, runs: int) -> range:
    """The runs' own seeds. No two seeds of a study share one, and more runs extend fewer."""
    return range(seed * MOST_RUNS, seed * MOST_RUNS + runs)
