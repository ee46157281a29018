"""A case base as JSON. Columns go by name, so that cases outlast changes to the model."""

from __future__ import annotations

from collections.abc import Sequence

from gda.knowledge.values import Json
from gda.learning.cases.base import CaseBase
from gda.learning.cases.frames import Aspect, Feature, Plain
from gda.learning.cases.views import Case


def write(base: CaseBase) -> Json:
    frame = base.frame
    return {
        "features": _names(frame.features),
        "aspects": _names(frame.aspects),
        "cases": [
            [case.situation, list(case.outcomes), case.count, list(case.doubts.items())]
            for case in base.cases
        ],
        "seen": base.seen,
        "forgotten": base.forgotten,
    }


def read(base: CaseBase, table: Json) -> None:
    """What the model no longer has is left out, and what is new in it is unknown."""
    frame = base.frame
    features = _places(frame.features, table["features"])
    aspects = _places(frame.aspects, table["aspects"])
    moved = {old: new for new, (old, _) in enumerate(aspects)}
    for situation, outcomes, count, doubts in table["cases"]:
        if type(count) is not int or count < 1:
            raise ValueError(f"a case has the count {count!r}")
        seen = [
            None if _is_role(o) and o not in frame.roles else o for o in _pick(outcomes, aspects)
        ]
        kept = {moved[i]: way for i, way in doubts if i in moved}
        base.keep(Case(tuple(_pick(situation, features)), seen, count, kept))
    base.seen = base.review_at = int(table["seen"])
    base.forgotten = int(table["forgotten"])
    base.trim()


def _names(columns: Sequence[Feature | Aspect]) -> list[str]:
    return [f"{column.name}{': number' * column.is_number}" for column in columns]


def _places(
    columns: Sequence[Feature | Aspect], stored: list[str]
) -> list[tuple[int | None, bool]]:
    return [
        (stored.index(name) if name in stored else None, name.endswith(": number"))
        for name in _names(columns)
    ]


def _pick(row: list[Json], places: list[tuple[int | None, bool]]) -> list[Plain]:
    return [
        None if i is None or row[i] is None else float(row[i]) if is_number else row[i]
        for i, is_number in places
    ]


def _is_role(outcome: Plain) -> bool:
    return isinstance(outcome, str) and outcome.startswith(("$", "("))
