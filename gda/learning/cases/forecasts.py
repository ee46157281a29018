"""From cases to what a step is likely to lead to, and to a verdict on what it did lead to."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gda.knowledge.syntax import NUMBER
from gda.knowledge.values import Fact, Interval, Value, ends, middle
from gda.learning.cases.base import WHOLE, CaseBase
from gda.learning.cases.distributions import Chances, Spread, adapt
from gda.learning.cases.frames import Plain, Scene
from gda.learning.cases.strays import LESS, MORE
from gda.learning.cases.views import Near

SUCCEEDED, FAILED = "succeeded", "failed"


class Outcome(NamedTuple):
    probability: float
    succeeded: bool
    changes: dict[Fact, Value]
    """Of the facts that are not numbers."""


class Verdict(NamedTuple):
    is_improbable: bool
    probability: float
    usual: Chances | Spread
    """Of outcomes as cases have them, so of a number's change."""
    way: Plain
    """Two doubted outcomes are alike if this is equal."""


def judge(base: CaseBase, scene: Scene, aspect: int, outcome: Any, slack: float) -> Verdict | None:
    """By the trusted cases. `None` if they are too few to say."""
    settings = base.settings
    if base.seen < settings.least:
        return None
    near = base.view(aspect).near(scene.situation, settings.least, trusted=True)
    if near is None or near.cases < settings.least:
        return None
    if base.frame.aspects[aspect].is_number and near.outcomes != [outcome]:
        spread = _spread(near, 0.0)
        rarity = spread.rarity(outcome, slack)
        way = MORE if outcome > spread.values[len(spread.values) // 2] else LESS
        return Verdict(rarity < settings.improbable, rarity, spread, way)
    chances = Chances(_tally(near), near.cases)
    is_improbable = chances.rarity(outcome) < settings.improbable
    if not is_improbable and chances.counts.get(outcome, 0) < 2:
        return None
    return Verdict(is_improbable, chances.chance(outcome), chances, outcome)


def forecast(base: CaseBase, scene: Scene) -> dict[Fact, Chances | Spread]:
    found: dict[Fact, Chances | Spread] = {}
    for aspect, fact in enumerate(scene.facts, 1):
        if None in fact or fact in found:
            continue
        near = base.view(aspect).near(scene.situation, base.settings.least, trusted=False)
        before = scene.before[fact]
        said = scene.effects.get(fact, before)
        if not base.frame.aspects[aspect].is_number:
            counts = _tally(near, partial(scene.decode, fact)) if near else {said: 1.0}
            found[fact] = Chances(counts, near.cases if near else 0)
        elif near and isinstance(before, float | Interval):
            found[fact] = _spread(near, middle(before))
        elif isinstance(said, float | Interval):
            found[fact] = Spread(np.linspace(*ends(said), 101), np.ones(101), 0)
    return found


def outcomes(base: CaseBase, scene: Scene) -> list[Outcome]:
    """Where a case does not show a fact, the model's effect stands in."""
    aspects = base.frame.aspects[1:]
    facts = [fact for fact, a in zip(scene.facts, aspects, strict=True) if not a.is_number]
    variables = base.frame.action.effects.vocabulary.variables
    said = {
        fact: value for fact, value in scene.effects.items() if variables[fact[0]].value != NUMBER
    }

    def decode(whole: tuple[Plain, ...]) -> tuple[bool, tuple[tuple[Fact, Value], ...]]:
        succeeded = whole[0] != FAILED
        seen = zip(facts, whole[1:], strict=True)
        after = (said if succeeded else {}) | {
            fact: scene.decode(fact, outcome) for fact, outcome in seen if outcome is not None
        }
        return succeeded, tuple((f, v) for f, v in after.items() if v != scene.before[f])

    near = base.view(WHOLE).near(scene.situation, base.settings.least, trusted=False)
    counts = _tally(near, decode) if near else {decode((None,) * (len(facts) + 1)): 1.0}
    total = sum(counts.values())
    found = [Outcome(count / total, ok, dict(changes)) for (ok, changes), count in counts.items()]
    return sorted(found, key=lambda outcome: -outcome.probability)


def _tally(near: Near, decode: Callable[[Any], Any] | None = None) -> dict[Any, float]:
    counts: dict[Any, float] = {}
    for outcome, count in zip(near.outcomes, near.counts, strict=True):
        counts[outcome] = counts.get(outcome, 0) + count
    if decode is None:
        return counts
    return _tally(near._replace(outcomes=[*map(decode, counts)], counts=[*counts.values()]))


def _spread(near: Near, before: float) -> Spread:
    values, counts = np.array(near.outcomes) + before, np.array(near.counts, float)
    votes = counts * near.trusted if near.trusted else counts
    return adapt(near.offsets, values, counts, votes, near.cases)
