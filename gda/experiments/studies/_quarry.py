"""The quarry as a judge knows it: the true distribution of a drive, and the faults put into it."""

from __future__ import annotations

from random import Random
from typing import Any, NamedTuple

from gda.assembly.files import Knowledge
from gda.domains.quarry import SITES
from gda.knowledge.state import State
from gda.knowledge.values import Fact, Value
from gda.simulation.world import Attempt, World

POSITION, BATTERY, LOAD, WET = ("position",), ("battery",), ("load",), ("wet",)
_RATES = {"firm": 1.0, "gravel": 1.4, "clay": 2.0}
NOISE = 0.5
"""A drive takes up to this much more or less than its mean, evenly."""


class Fault(NamedTuple):
    action: str
    fact: Fact
    size: float
    """What is added to a number."""
    is_slight: bool = False


FAULTS = (
    Fault("drive", BATTERY, -1.5, is_slight=True),  # An ordinary drive takes 2 to 22.
    Fault("drive", BATTERY, -3),
    Fault("drive", BATTERY, -8),
    Fault("drive", BATTERY, 2, is_slight=True),  # The gauge sticks.
    Fault("drive", LOAD, -1),  # A spill.
    Fault("drive", POSITION, 0),  # A stall, where no truck ever slips.
    Fault("exchange", BATTERY, -1, is_slight=True),
)
FAULT_RATE = 0.01
"""Of each, for each time that its action runs."""


class Quarry(World):
    """It books each action's fault, and the discrepancies between its end and the next's."""

    def __init__(self, knowledge: Knowledge, seed: int, orders: int, has_faults: bool) -> None:
        simulation = knowledge.spec.simulation.model_dump(exclude_defaults=True)
        simulation["surprises"][-1]["times"] = orders
        super().__init__(knowledge.model, knowledge.read_scenario(simulation), seed)
        self._dice, self._has_faults = Random(f"faults {seed}"), has_faults
        self.faults: list[Fault | None] = []
        self.alarms: set[int] = set()
        self._ended = 0

    def finish(self, attempt: Attempt, now: float) -> str | None:
        name, state = attempt.action.name, self.state
        is_slippery = name == "drive" and slip_chance(state, attempt.args[1]) > 0
        failure = super().finish(attempt, now)
        place = int(self._dice.random() / FAULT_RATE)
        fault = FAULTS[place] if self._has_faults and place < len(FAULTS) else None
        if fault and fault.action == name and not (fault.fact == POSITION and is_slippery):
            value = state.get(fault.fact)
            moved = value + fault.size if isinstance(value, float) else attempt.args[0]
            state.set(fault.fact, moved)
            self._changed[fault.fact] = None
        else:
            fault = None
        self.faults.append(fault)
        return failure

    def note(self, event: dict[str, Any]) -> None:
        if event["event"] == "action-ended":
            self._ended += 1
        elif event["event"] == "discrepancy-detected":
            self.alarms.add(self._ended - 1)


def slip_chance(state: State, to: str) -> float:
    chances = {"gravel": 0.15, "clay": 0.1 + 0.05 * number(state, LOAD)}
    return chances.get(str(state.get(("ground", to))), 0.0) if state.get(WET) else 0.0


def mean_use(state: State, start: str, to: str) -> float:
    rate = _RATES[str(state.get(("ground", to)))] + 0.08 * number(state, LOAD)
    return rate * number(state, ("length", start, to))


def number(state: State, fact: Fact) -> float:
    value = state.get(fact)
    assert isinstance(value, float)
    return value


def probe(initial: State, dice: Random) -> tuple[State, str, str]:
    """A state drawn at random, and a drive that can start in it."""
    state, (start, to) = initial.copy(), dice.sample(SITES, 2)
    drawn: dict[Fact, Value] = {POSITION: start, WET: dice.random() < 0.5}
    drawn |= {LOAD: dice.uniform(0, 10), BATTERY: dice.uniform(40, 100)}
    state.update(drawn | {("wind",): dice.uniform(0, 10), ("radio",): dice.random() < 0.5})
    return state, start, to
