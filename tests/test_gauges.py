"""Readings that a plan only checks are judged without running it, and to the same effect."""

import math
from random import Random

import pytest
from bench import Bench

import gda
from gda.expectations import gauges
from gda.expectations.outlook import Outlook

PROBES = ["a", "b", "c", "d"]
CHECKS = [
    "heat $p < 90",
    "heat a + wind < 150",
    "wind < 90 or heat b < 50",
    "forall $q heat $q < 97",
    "heat (chosen) < 85",
    "heat c < fuel",
    "calm",
    "fuel > 40",
]


def kiln(checks, burn="1", always=(), probes=PROBES):
    number = {"value": "number"}
    return gda.define(
        objects={"probe": probes},
        variables={
            "heat": {"args": ["probe"], **number},
            "chosen": {"value": "probe"},
            **dict.fromkeys(["wind", "fuel", "draught"], number),
        },
        axioms={"calm": {"holds": ["wind < 92"]}},
        actions={
            f"step{n}": {"params": {"p": "probe"}, "pre": [check], "effects": [f"fuel -= {burn}"]}
            for n, check in enumerate(checks)
        },
        methods={
            "all": {
                "task": "bake",
                "steps": [f"step{n} {probe}" for n in range(len(checks)) for probe in probes],
            }
        },
        always=list(always),
        initial=[f"heat {p} = 20" for p in probes]
        + ["wind = 0", "fuel = 1000", "draught = 1", "chosen = a"],
        goals={"pots": {"task": "bake"}},
    )


def story(seed):
    dice = Random(seed)
    checks, burn = dice.sample(CHECKS, 3), dice.choice(["1", "draught"])
    bench = Bench(kiln(checks, burn, dice.choice([[], ["heat d < 95"]]))).connect()
    keys = [*(f"heat {probe}" for probe in PROBES), "wind", "draught"]
    for _ in range(120):
        if dice.random() < 0.06:
            bench.finish()
        elif dice.random() < 0.05:
            bench.observe({"chosen": dice.choice(PROBES)})
        else:
            bench.observe(
                {key: dice.randrange(100) for key in dice.sample(keys, dice.randint(1, 2))}
            )
        if bench.sent[-1][0] == "sense":
            bench.answer()
        elif bench.sent[-1][0] == "cancel":
            bench.finish(status="cancelled")
    return bench.trace


@pytest.mark.parametrize("seed", range(40))
def test_the_trace_is_the_same_as_when_the_plan_is_run_for_every_reading(seed, monkeypatch):
    monkeypatch.setattr(gauges, "_WALKS_FIRST", 0)
    quick = story(seed)
    monkeypatch.setattr(gauges, "_WALKS_FIRST", math.inf)

    assert quick == story(seed)


def test_a_stream_of_readings_does_not_run_a_long_plan_until_one_breaks_it(monkeypatch):
    probes = ["a", "b", "c", *(f"p{n}" for n in range(200))]
    bench = Bench(kiln(["heat $p < 90"], probes=probes)).connect()
    bench.wait(1)
    walks, walk = [], Outlook.walk
    monkeypatch.setattr(Outlook, "walk", lambda self: walks.append(1) or walk(self))

    for n in range(200):
        bench.observe({f"heat p{n}": 30 + n % 50})
    assert len(walks) <= 3
    bench.observe({"heat p150": 95})

    (found,) = [event for event in bench.trace if event["event"] == "discrepancy-detected"]
    assert found["breaks"][0]["step"] == "step0 p150"
