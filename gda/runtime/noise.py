"""`deadband`, `debounce` and `max_age`, applied before the cycle or the trace hears a reading."""

from __future__ import annotations

import math
from collections import OrderedDict
from dataclasses import dataclass, replace

from gda.cycle.cycle import Cycle
from gda.cycle.events import Input, Observed, ResultReceived, RobotAnnounced, WentStale
from gda.errors import WordingError
from gda.knowledge.values import Fact, Json, Value


@dataclass
class _Candidate:
    raw: Json
    believed: Value
    due: float


class NoiseFilter:
    """It reads the cycle's beliefs and never changes them, so a trace still holds every input."""

    def __init__(self, cycle: Cycle) -> None:
        self._cycle, self._beliefs = cycle, cycle.beliefs
        self._variables = variables = cycle.model.vocabulary.variables
        self._heard: dict[str, OrderedDict[Fact, float]] = {
            name: OrderedDict() for name, v in variables.items() if v.max_age < math.inf
        }
        self._steadies = bool(self._heard) or any(v.debounce for v in variables.values())
        self._candidates: dict[Fact, _Candidate] = {}
        self._swallowed: dict[Fact, float] = {}
        """The robot's `seq` of readings that were dropped here. Earlier ones are late."""
        self._boot: str | None = None
        self._ageing = False

    def filter(self, event: Input, now: float) -> Input | None:
        """The input without the readings that tell nothing new; `None` if nothing is left of it."""
        if not isinstance(event, Observed):
            if isinstance(event, RobotAnnounced):
                self._swallowed.clear()
            return event
        rebooted = event.boot is not None and event.boot != self._boot
        if rebooted or event.forget:
            self._boot = event.boot or self._boot
            self._swallowed.clear()
        answer = isinstance(event, ResultReceived)
        if answer and not self._steadies:
            return event
        facts = event.facts or {}
        kept = {key: raw for key, raw in facts.items() if self._passes(key, raw, event, now)}
        if not (kept or answer or rebooted or event.objects or event.forget):
            return None
        return event if len(kept) == len(facts) else replace(event, facts=kept)

    def due(self, now: float) -> float:
        if not self._steadies:
            return math.inf
        if not self._ageing and self._cycle.surveyed:
            self._start_ageing(now)
        due = min([candidate.due for candidate in self._candidates.values()], default=math.inf)
        for name, heard in self._heard.items():
            if heard:
                due = min(due, next(iter(heard.values())) + self._variables[name].max_age)
        return due

    def take_due(self, now: float) -> Input | None:
        """Changes that have lasted long enough, or else facts that have gone stale."""
        beliefs, lasting, stale = self._beliefs, {}, []
        for fact in [fact for fact, held in self._candidates.items() if held.due <= now]:
            candidate = self._candidates.pop(fact)
            if beliefs.exists(fact) and beliefs.state.get(fact) == candidate.believed:
                lasting[" ".join(fact)] = candidate.raw
        if lasting:
            return Observed(lasting)
        for name, heard in self._heard.items():
            while heard and next(iter(heard.values())) + self._variables[name].max_age <= now:
                fact = heard.popitem(last=False)[0]
                if beliefs.exists(fact) and beliefs.state.get(fact) is not None:
                    stale.append(" ".join(fact))
        return WentStale(stale) if stale else None

    def _start_ageing(self, now: float) -> None:
        """What the robot has never reported grows old from its first answer on."""
        self._ageing, state = True, self._beliefs.state
        for name, heard in self._heard.items():
            for fact in self._cycle.model.vocabulary.facts_of(name, state):
                heard.setdefault(self._canonical(fact), now)

    def _canonical(self, fact: Fact) -> Fact:
        return (fact[0], *sorted(fact[1:])) if self._variables[fact[0]].symmetric else fact

    def _passes(self, key: str, raw: Json, event: Observed, now: float) -> bool:
        beliefs, answer = self._beliefs, isinstance(event, ResultReceived)
        try:
            fact, value = beliefs.read(key, raw)
        except WordingError:
            return True  # The cycle traces it; or its object arrives in this very message.
        seq = event.robot_seq
        if seq is not None and not answer and seq < self._swallowed.get(fact, seq):
            return False
        variable, believed = self._variables[fact[0]], beliefs.state.get(fact)
        if fact[0] in self._heard:
            heard = self._heard[fact[0]]
            heard.pop(self._canonical(fact), None)
            heard[self._canonical(fact)] = now
        if value == believed or (
            isinstance(value, float)
            and isinstance(believed, float)
            and abs(value - believed) <= variable.deadband
        ):
            self._candidates.pop(fact, None)
            # After an action or a new goal, one reading gets through to confirm what is believed.
            passes = answer or beliefs.reported.get(fact, 0) < self._cycle.fresh_from
        else:
            own = fact in beliefs.changing or fact in beliefs.assumed
            passes = not variable.debounce or own or believed is None or not self._cycle.surveyed
            held = self._candidates.pop(fact, None)
            if not passes:
                lasts = held and (held.raw == raw or isinstance(value, float))
                due = held.due if held and lasts else now + variable.debounce
                self._candidates[fact] = _Candidate(raw, believed, due)
        if seq is not None and not passes:
            self._swallowed[fact] = seq
        elif answer:
            self._swallowed.pop(fact, None)
        return passes
