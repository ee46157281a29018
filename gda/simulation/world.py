"""A seeded world that follows a model's actions and events, and a scenario's surprises."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from random import Random

from gda.errors import WordingError
from gda.knowledge.evidence import unmet
from gda.knowledge.formulas import Condition, Effects
from gda.knowledge.model import Action, Event, Model
from gda.knowledge.state import MEMBER, State
from gda.knowledge.syntax import BOOLEAN, Binding, unify
from gda.knowledge.values import Args, Fact, Json, Number, middle, to_json
from gda.simulation.scenario import Scenario, Surprise

_LISTED = 10_000
"""A survey spells out the false facts of a changeable variable, up to this many."""


@dataclass(frozen=True)
class Attempt:
    action: Action
    args: Args
    seconds: float
    failure: str | None = None


class World:
    def __init__(self, model: Model, scenario: Scenario, seed: int) -> None:
        self.model = model
        variables = model.vocabulary.variables
        # The world has no doubt: what the agent must sense to know is simply false here.
        closed = frozenset(
            name for name, variable in variables.items() if variable.value == BOOLEAN
        )
        self.state = State(closed, scenario.truth.values)
        self._random = Random(seed)
        self._left = {surprise: surprise.spec.times for surprise in scenario.surprises}
        self._clock = 0.0
        self._news: dict[Fact, None] = {}
        self._internal = {name for name, variable in variables.items() if variable.internal}
        self._silent = self._internal | {name for name, v in variables.items() if v.sense}
        changers: list[Event | Surprise] = [*model.events.values(), *scenario.surprises]
        self._changeable = model.written.union(
            *[changer.effects.writes for changer in changers], self._silent - self._internal
        )

    def begin(self, action: Action, args: Args, now: float) -> Attempt:
        if refusal := self._refusal(action, args):
            return Attempt(action, args, 0.0, refusal)
        seconds = middle(action.duration.value(self.state, args)) if action.duration else math.nan
        seconds = min(1.0, action.timeout / 2) if math.isnan(seconds) else max(seconds, 0.0)
        failure = None
        for surprise in list(self._left):
            binding = unify(surprise.action_args, args) if surprise.action == action.name else None
            if binding is not None and self._spring(surprise, binding, now):
                failure = failure or surprise.spec.fail
                seconds = math.inf if surprise.spec.hang else seconds
        return Attempt(action, args, seconds, failure)

    def finish(self, attempt: Attempt, now: float) -> str | None:
        """Apply the action, or say why it failed. Either way the world then takes its turn."""
        failure = attempt.failure or self._refusal(attempt.action, attempt.args)
        if failure is None:
            self._apply(attempt.action.effects, attempt.args)
        for event in self.model.events.values():
            self._happen(event.probability, event.pre, {}, event.effects)
        for surprise in [surprise for surprise in self._left if surprise.action is None]:
            self._spring(surprise, {}, now)
        return failure

    def due(self) -> float:
        """The next time at which a surprise is set to happen."""
        times = (s.spec.at for s in self._left if s.action is None)
        return min((at for at in times if at and at > self._clock), default=math.inf)

    def tick(self, now: float) -> None:
        for surprise in list(self._left):
            if surprise.action is None and self._clock < (surprise.spec.at or 0) <= now:
                self._spring(surprise, {}, now)
        self._clock = now

    def news(self) -> dict[str, Json]:
        """What the robot volunteers: the facts set since the last call, but for `sense` ones."""
        news, self._news = self._news, {}
        self.state.commit()
        return self._report(fact for fact in news if fact[0] not in self._silent)

    def read(self, keys: list[str]) -> dict[str, Json]:
        """The named facts, or with no names all of them. What it does not know is left out."""
        vocabulary, state, facts = self.model.vocabulary, self.state, []
        for key in keys:
            try:
                facts.append(vocabulary.read_fact(key, state))
            except WordingError:
                continue
        if not keys:
            facts = [f for f in state.values | self.model.initial.values if f[0][0] != MEMBER]
            for name in sorted(self._changeable & state.closed):
                facts += islice(vocabulary.facts_of(name, state), _LISTED)
        return self._report(fact for fact in facts if fact[0] not in self._internal)

    def _report(self, facts: Iterable[Fact]) -> dict[str, Json]:
        return {" ".join(fact): to_json(self.state.get(fact)) for fact in facts}

    def _refusal(self, action: Action, args: Args) -> str | None:
        if action.pre.admits(self.state, args):
            return None
        return f"it needs {next(unmet(action.pre, self.state, args))}"

    def _spring(self, surprise: Surprise, binding: Binding, now: float) -> bool:
        spec = surprise.spec
        if now < (spec.at or 0) or not self._happen(
            spec.probability, surprise.when, binding, surprise.effects
        ):
            return False
        self._left[surprise] -= 1
        if not self._left[surprise]:
            del self._left[surprise]
        return True

    def _happen(self, chance: float, when: Condition, binding: Binding, effects: Effects) -> bool:
        """With the given chance, apply the effects for one match, chosen at random."""
        if self._random.random() >= chance:
            return False
        matches = list(when.matches(self.state, binding))
        if matches:
            self._apply(effects, self._random.choice(matches))
        return bool(matches)

    def _apply(self, effects: Effects, args: Args) -> None:
        changes = effects.changes(self.state, args, self._draw)
        self.state.update(changes)
        self._news |= dict.fromkeys(changes)

    def _draw(self, amount: Number, margin: Number) -> Number:
        """A value within the margin, in a hundred steps either way, so that readings stay short."""
        return amount + margin * (self._random.randint(-100, 100) / 100)
