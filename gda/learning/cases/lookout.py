"""The cases' part in a live run: it asks what the robot left unsaid, and tells the monitor."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator

from gda.cycle.core import Core
from gda.cycle.events import OutcomeImprobable, OutcomeOrdinary
from gda.cycle.foresight import Judged
from gda.knowledge.values import Fact, Json, Value, to_json, words
from gda.learning.cases.distributions import Spread
from gda.learning.cases.forecasts import FAILED, Verdict
from gda.learning.cases.witness import Finding, Sighting, Witness


class Lookout:
    def __init__(self, core: Core, witness: Witness) -> None:
        self._core, self._witness = core, witness
        self._asked: Sighting | None = None

    @property
    def has_news(self) -> bool:
        sighting = self._witness.sighting
        return sighting is not None and sighting.ended < math.inf

    def judge(self, surprises: Collection[Fact]) -> Iterator[Judged]:
        core, witness = self._core, self._witness
        found = witness.follow(core.out.entries, core.beliefs.state)
        if (sighting := witness.sighting) and sighting.ended == math.inf:
            found += self._under_way(sighting, surprises)
        elif sighting and sighting is not self._asked and not core.agenda.cleaning:
            self._ask(sighting)
        # Two of an action's arguments may be one object, and then two aspects are one fact.
        for sighting, fact, value, verdict in {each.fact: each for each in found}.values():
            if verdict is None or (
                fact is None and not (verdict.is_improbable and value == FAILED)
            ):
                continue
            if (
                not verdict.is_improbable
                and fact
                and fact not in surprises
                and _is_exact(sighting, fact, value)
            ):
                continue
            started = sighting.dispatched
            said = (
                words(started.action, started.args),
                " ".join(fact) if fact else None,
                to_json(value),
            )
            odds = float(f"{verdict.probability:.2g}"), verdict.usual.cases
            if verdict.is_improbable:
                usual = _usual(sighting, fact, verdict)
                yield Judged(started.goal, fact, OutcomeImprobable(*said, *odds, usual))
            else:
                yield Judged(started.goal, fact, OutcomeOrdinary(*said, *odds))

    def _under_way(self, sighting: Sighting, surprises: Collection[Fact]) -> Iterator[Finding]:
        """A change in mid-action is ordinary if it is, or is on the way to, an ordinary outcome."""
        for aspect, fact in sighting.open.items():
            value = self._core.beliefs.state.get(fact)
            if fact in surprises and (
                verdict := self._witness.judge(sighting, aspect, fact, value)
            ):
                change, usual = sighting.scene.encode(fact, value), verdict.usual
                if isinstance(usual, Spread) and isinstance(change, float):
                    is_on_its_way = min(usual.mean, 0) <= change <= max(usual.mean, 0)
                    verdict = verdict._replace(
                        is_improbable=verdict.is_improbable and not is_on_its_way
                    )
                if not verdict.is_improbable:
                    yield Finding(sighting, fact, value, verdict)

    def _ask(self, sighting: Sighting) -> None:
        """A change that is not in the model may be reported late, or may have failed to come."""
        self._asked, base, core = sighting, sighting.base, self._core
        is_new = base.seen < base.settings.least and not base.frame.action.effects.parts
        facts = [
            fact
            for aspect, fact in sighting.open.items()
            if fact not in sighting.scene.effects
            and self._witness.is_volunteered(fact)
            and (is_new or fact in sighting.early or base.view(aspect).has_changes)
        ]
        step = words(sighting.dispatched.action, sighting.dispatched.args)
        core.sensing.ask(facts, f"to learn what {step} led to", core.out.input)


def _is_exact(sighting: Sighting, fact: Fact, value: Value) -> bool:
    return sighting.scene.effects.get(fact, sighting.scene.before[fact]) == value


def _usual(sighting: Sighting, fact: Fact | None, verdict: Verdict) -> Json:
    usual, scene = verdict.usual, sighting.scene
    if isinstance(usual, Spread):
        before = scene.before[fact or ()]
        assert isinstance(before, float)
        low, high = (to_json(round(before + usual.quantile(p), 4)) for p in (0.025, 0.975))
        return low if low == high else [low, high]
    return scene.decode(fact, usual.likeliest) if fact else usual.likeliest  # type: ignore[arg-type]
