"""Do cases learn what actions lead to, and tell faults from ordinary outcomes?

A learner is trained in one quarry. Every arm is then tested in another, where each site has other
ground and each track another length, with the same orders, weather and faults. It goes on learning.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from itertools import pairwise
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
import yaml

from gda.assembly.agent import Agent
from gda.assembly.files import Knowledge, assemble
from gda.domains.catalogue import bundled
from gda.domains.quarry import layout
from gda.experiments.measures import Arm, Mean, Ratio, Run
from gda.experiments.studies import _quarry
from gda.experiments.studies._quarry import BATTERY, POSITION, Quarry
from gda.experiments.study import Claim, Row, Study, Table
from gda.learning.cases.distributions import Chances, Spread
from gda.learning.cases.learner import Cases
from gda.runtime.simulated import SimulatedTransport

TRAINING = 12, 50, 200, 800
"""Orders so far, at each point of the learning curve. An order takes a little over two actions."""
TEST, PROBES = 300, 60
_ELSEWHERE = 10**9
"""Added to a seed for the quarry of the test."""

FIXED, CASES, BLIND, TAINTED = "fixed", "cases", "cases, no state", "cases, faults in training"
_NOTHING: dict[str, Any] = {name: {"matters": []} for name in ("drive", "exchange", "charge")}
ARMS: dict[str, dict[str, Any]] = {
    FIXED: {},
    **{f"fixed, tolerance {margin}": {"tolerance": margin} for margin in (2, 4, 8)},
    BLIND: {"cases": {"actions": _NOTHING}},
    CASES: {"cases": True},
    TAINTED: {"cases": True},
}


def trial(arm: Arm, seed: int) -> Run:
    name, run = arm["agent"], dict[str, float]()
    home, away = (_knowledge(s, **ARMS[name]) for s in (seed, seed + _ELSEWHERE))
    pupil, tested = Agent(home), Agent(away)
    if pupil.tuition and tested.tuition:
        [cases], done = pupil.tuition.learners, 0
        assert isinstance(cases, Cases)
        for stage, orders in enumerate(TRAINING):
            _work(pupil, Quarry(home, len(TRAINING) * seed + stage, orders - done, name == TAINTED))
            run[f"slip_{orders}"], run[f"use_{orders}"] = _distances(cases, away, seed)
            done = orders
        tested.tuition.learners[0].recall(cases.table())
    truth = Quarry(away, seed + _ELSEWHERE, TEST, has_faults=True)
    _work(tested, truth)
    steps = [(fault, i in truth.alarms) for i, fault in enumerate(truth.faults)]
    caught = [alarm for fault, alarm in steps if fault]
    slight = [alarm for fault, alarm in steps if fault and fault.is_slight]
    run["false"] = fmean(alarm for fault, alarm in steps if not fault)
    run |= {"faults": len(caught), "caught": sum(caught)}
    return run | {"slight_faults": len(slight), "slight_caught": sum(slight)}


def _knowledge(seed: int, tolerance: float = _quarry.NOISE, cases: object = False) -> Knowledge:
    sections = yaml.safe_load(bundled()["quarry"].read_text(encoding="utf-8"))
    sections["variables"]["battery"]["tolerance"] = tolerance
    return assemble(sections, layout(seed), {"learning": {"expectations": cases}})


def _work(agent: Agent, truth: Quarry) -> None:
    asyncio.run(agent.run(SimulatedTransport(truth), on_event=truth.note))


def _distances(cases: Cases, away: Knowledge, seed: int) -> tuple[float, float]:
    """From the truth, in unseen states: total variation for where a drive ends, and the earth
    mover's distance for the battery."""
    dice, levels, found = Random(f"probes {seed}"), (np.arange(20) + 0.5) / 20, []
    for _ in range(PROBES):
        state, start, to = _quarry.probe(away.model.initial, dice)
        facts = cases.forecast("drive", (start, to), state)
        place, battery = facts[POSITION], facts[BATTERY]
        assert isinstance(place, Chances) and isinstance(battery, Spread)
        slip = _quarry.slip_chance(state, to)
        overlap = min(place.chance(start), slip)
        overlap += min(place.chance(to), 1 - slip)
        left = _quarry.number(state, BATTERY) - _quarry.mean_use(state, start, to)
        true = left + _quarry.NOISE * (2 * levels - 1)
        learned = [battery.quantile(level) for level in levels]
        found.append((1 - overlap, np.abs(learned - true).mean()))
    return fmean(slip for slip, _ in found), fmean(use for _, use in found)


def _converges(measure: str, within: float) -> Callable[[Table], bool]:
    def test(table: Table) -> bool:
        row, first, last = table.row(agent=CASES), TRAINING[0], TRAINING[-1]
        end = row[f"{measure}_{last}_high"]
        return bool(
            end < within
            and end < row[f"{measure}_{first}_low"] / 2
            and end < table.row(agent=BLIND)[f"{measure}_{last}_low"] / 2
        )

    return test


def _never_rises(table: Table) -> bool:
    row = table.row(agent=CASES)
    return all(
        row[f"{measure}_{later}_low"] <= row[f"{measure}_{earlier}_high"]
        for measure in ("slip", "use")
        for earlier, later in pairwise(TRAINING)
    )


def _halves(row: Row) -> bool:
    return bool(row["vs_fixed_high"] <= 0.5)


def _beats_the_simple(table: Table) -> bool:
    rivals = [row for row in table if row["agent"] not in (CASES, TAINTED)]
    own = table.row(agent=CASES)
    return all(
        own["false_high"] < row["false_low"] / 2 or own["caught_low"] > row["caught_high"]
        for row in rivals
    ) and not any(_halves(row) and row["caught"] >= 0.95 for row in rivals)


STUDY = Study(
    "Learned expectations against fixed ones, in a quarry with faults.",
    [{"agent": name} for name in ARMS],
    trial,
    [
        Mean("false", percent=True),
        Ratio("vs_fixed", "false", against={"agent": FIXED}),
        Ratio("caught", to="faults", percent=True),
        Ratio("slight_caught", to="slight_faults", percent=True),
        *[Mean(f"{measure}_{orders}") for measure in ("slip", "use") for orders in TRAINING],
    ],
    [
        Claim("The chance of a slip converges, to within 0.03", _converges("slip", 0.03)),
        Claim("The battery's distribution converges, to within 0.15", _converges("use", 0.15)),
        Claim(
            "Cases have at most half the false discrepancies of the fixed model",
            lambda table: _halves(table.row(agent=CASES)),
        ),
        Claim(
            "Cases catch at least 95% of the faults",
            lambda table: table.row(agent=CASES)["caught_low"] >= 0.95,
        ),
        Claim("No tolerance does both, nor do cases that ignore the state", _beats_the_simple),
        Claim("Neither distance rises at any point, beyond its interval", _never_rises),
    ],
)
