"""Each kind against its definition, by what it senses and by what it takes for a discrepancy."""

import pytest
from bench import Bench, Run

import gda

LAMPS = "abcdef"


def lamplighter(kind, **options):
    knowledge = gda.define(
        objects={"lamp": [*LAMPS, "other"]},
        variables={"lit": {"args": ["lamp"], "sense": 2}, "fuel": {"sense": 5}},
        actions={"light": {"params": {"l": "lamp"}, "pre": ["fuel"], "effects": ["lit $l"]}},
        methods={"row": {"task": "light-all", "steps": [f"light {lamp}" for lamp in LAMPS]}},
        goals={"evening": {"task": "light-all"}},
    )
    bench = Bench(knowledge, expectations=kind, **options)
    return bench.connect({"fuel": True, **{f"lit {lamp}": False for lamp in [*LAMPS, "other"]}})


def light(bench, count):
    """Let lamps be lit, and return the lamps sensed after each."""
    sensed = []
    for _ in range(count):
        bench.finish()
        keys = bench.last("sense")["variables"]
        assert "fuel" in keys
        sensed.append("".join(sorted(key[4] for key in keys if key != "fuel")))
        bench.answer({key: bench.believes(key) for key in keys})
    return sensed


@pytest.mark.parametrize(
    ("kind", "sensed"),
    [
        ("none", ["", "", "", "", ""]),
        ("immediate", ["a", "b", "c", "d", "e"]),
        ("informed", ["a", "ab", "abc", "abcd", "abcde"]),
        ("informed-2", ["a", "ab", "c", "abcd", "e"]),
        ("informed-k", ["a", "b", "c", "d", "abcde"]),
        ("state", ["abcdefo"] * 5),
    ],
)
def test_a_kind_senses_what_it_expects_and_pays_for_it(kind, sensed):
    bench = lamplighter(kind)

    assert light(bench, 5) == sensed
    costs = [event["cost"] for event in bench.events("sensed")]
    assert costs == [19, *[5 + 2 * len(lamps) for lamps in sensed]]


@pytest.mark.parametrize(
    ("kind", "noticed"),
    [
        ("none", []),
        ("immediate", ["lit c"]),
        ("informed", ["lit a", "lit c"]),
        ("informed-2", ["lit c"]),
        ("state", ["lit other", "lit a", "lit c"]),
    ],
)
def test_a_kind_notices_only_what_it_expects(kind, noticed):
    bench = lamplighter(kind)
    light(bench, 3)

    for change in {"lit other": True}, {"lit a": False}, {"lit c": False}:
        bench.observe(change)

    assert [d["facts"][0]["fact"] for d in bench.events("discrepancy-detected")] == noticed


def test_informed_k_raises_an_old_surprise_at_its_next_full_check():
    bench = lamplighter("informed-k", k=4)
    light(bench, 2)
    bench.observe({"lit a": False})
    light(bench, 1)
    assert not bench.events("discrepancy-detected")

    bench.finish()

    assert bench.events("discrepancy-detected")[0]["facts"] == [
        {"fact": "lit a", "expected": True, "observed": False}
    ]


@pytest.mark.parametrize("kind", ["none", "immediate", "informed", "informed-k", "state"])
def test_every_kind_checks_the_next_precondition(kind):
    bench = lamplighter(kind)
    bench.finish()
    bench.answer({"fuel": False})

    assert bench.events("discrepancy-detected")[0]["facts"][0]["fact"] == "fuel"
    assert bench.actions == ["light a"]


def signalling(run):
    kinds = [
        name.rstrip("0123456789")
        for name in run.world.state.members("light")
        if run.truth(f"lit {name}")
    ]
    return max(map(kinds.count, kinds), default=0) >= 6


def test_on_mars_without_the_final_check_only_informed_and_state_are_to_be_trusted():
    reached, cost = {}, {}
    worlds = [gda.load("marsworld", seed=seed) for seed in range(12)]
    for kind in "none", "immediate", "informed", "state":
        runs = [Run(w, seed, expectations=kind, confirm=False) for seed, w in enumerate(worlds)]
        assert all(run.result.achieved == ["signal"] for run in runs)
        reached[kind] = sum(map(signalling, runs))
        cost[kind] = sum(run.result.sensing_cost for run in runs)

    assert reached["informed"] == reached["state"] == 12
    assert max(reached["none"], reached["immediate"]) <= 4
    assert cost["immediate"] < cost["informed"] < cost["state"]


@pytest.mark.parametrize("kind", ["none", "immediate", "informed-k"])
def test_on_mars_the_final_check_makes_every_kind_truthful(kind):
    for seed in range(5):
        run = Run(gda.load("marsworld", seed=seed), seed, expectations=kind)

        assert run.result.achieved == ["signal"]
        assert signalling(run)
