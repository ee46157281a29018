"""The cases' part in a live run: it asks what the robot left unsaid, and tells the monitor."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator

from gda.cycle.core import Core
from gda.cycle.detect import Discrepancy
from gda.cycle.events import OutcomeImprobable, OutcomeOrdinary
from gda.cycle.explain import RuleExplainer
from gda.cycle.foresight import Judged
from gda.knowledge.values import Fact, Json, Value, to_json
from gda.learning.cases.distributions import Spread
from gda.learning.cases.forecasts import FAILED, Verdict
from gda.learning.cases.witness import Finding, Sighting, Witness


class Lookout:
    def __init__(self, core: Core, witness: Witness) -> None:
        self._core, self._witness = core, witness
        self._asked: Sighting | None = None
        model, self._explainer = core.model, RuleExplainer(core.model)
        rules = model.rules.values()
        self._vital = {
            rule.explanation.name for rule in rules if rule.explanation and rule.is_vital
        }
        self._is_diagnosed = bool(self._vital - model.explanations.keys() - model.events.keys())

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
            if verdict is None or not _is_of_note(sighting, fact, value, verdict):
                continue
            goal, key = sighting.dispatched.goal, " ".join(fact) if fact else None
            said = sighting.step, key, to_json(value)
            odds = float(f"{verdict.probability:.2g}"), verdict.usual.cases
            if verdict.is_improbable:
                usual = _usual(sighting, fact, verdict)
                yield Judged(goal, fact, OutcomeImprobable(*said, *odds, usual))
            elif fact and not self._is_vital(fact):
                yield Judged(goal, fact, OutcomeOrdinary(*said, *odds))

    def _is_vital(self, fact: Fact) -> bool:
        """Whether a discrepancy in it may set off an abort or a maintain goal.

        What a diagnosis would find cannot be told beforehand. Abduction needs no discrepancy.
        """
        if not self._vital:
            return False
        causes = self._explainer(Discrepancy((fact,), 0), self._core.beliefs.state)
        return self._is_diagnosed or any(cause.name in self._vital for cause in causes)

    def _under_way(self, sighting: Sighting, surprises: Collection[Fact]) -> Iterator[Finding]:
        """A change in mid-action is ordinary if it is, or is on the way to, an ordinary outcome."""
        for aspect, fact in [each for each in sighting.open.items() if each[1] in surprises]:
            value = self._core.beliefs.state.get(fact)
            if (verdict := self._witness.judge(sighting, aspect, fact, value)) is None:
                continue
            change, usual = sighting.scene.encode(fact, value), verdict.usual
            if isinstance(usual, Spread) and isinstance(change, float):
                beyond = usual.counts[usual.values * change >= change * change].sum()
                if (share := float(beyond / usual.counts.sum())) >= 0.5:
                    verdict = verdict._replace(is_improbable=False, probability=share)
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
        core.sensing.ask(facts, f"to learn what {sighting.step} led to", core.out.input)


def _is_of_note(sighting: Sighting, fact: Fact | None, value: Value, verdict: Verdict) -> bool:
    """What went just as the model says needs no excuse, and a success is never a discrepancy."""
    if fact is None:
        return verdict.is_improbable and value == FAILED
    scene = sighting.scene
    return verdict.is_improbable or scene.effects.get(fact, scene.before[fact]) != value


def _usual(sighting: Sighting, fact: Fact | None, verdict: Verdict) -> Json:
    usual, scene = verdict.usual, sighting.scene
    if isinstance(usual, Spread):
        before = scene.before[fact or ()]
        assert isinstance(before, float)
        low, high = (to_json(round(before + usual.quantile(p), 4)) for p in (0.025, 0.975))
        return low if low == high else [low, high]
    return scene.decode(fact, usual.likeliest) if fact else usual.likeliest
