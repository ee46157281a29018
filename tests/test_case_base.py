"""Retrieval, the store, the settings and the study of learned expectations."""

import asyncio
from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np
import orjson
import pytest
import yaml
from scipy import stats
from scipy.spatial import KDTree

import gda
from gda.assembly.episodes import read_episodes
from gda.domains.catalogue import bundled
from gda.domains.quarry import layout
from gda.experiments.running import conduct
from gda.experiments.studies import _quarry, expectation_cases
from gda.learning.cases.distributions import Spread
from gda.learning.cases.frames import Feature
from gda.learning.cases.nearest import Points
from gda.learning.cases.relevance import column, relevant
from gda.simulation.world import World

BATTERY, ON = ("battery",), {"expectations": True}


@pytest.mark.parametrize("dimensions", [1, 3])
@pytest.mark.parametrize("digits", [0, 6])
def test_the_nearest_cases_are_those_that_scipy_finds(dimensions, digits):
    dice = np.random.default_rng(0)
    cloud = (3 * dice.normal(size=(10_000, dimensions))).round(digits)
    points, size = Points(dimensions), 0
    for end in 7, 4000, 5000, 5100, 10_000:
        points.add(cloud[size:end].T)
        tree, size = KDTree(cloud[:end]), end
        for point in 4 * dice.normal(size=(10, dimensions)):
            places, squares = points.nearest(point, 200)
            assert np.allclose(squares, tree.query(point, min(200, end))[0] ** 2)
            assert np.allclose(squares, ((cloud[places] - point) ** 2).sum(axis=1))
            assert len(set(places)) == len(places)


def spread(values):
    return Spread(np.sort(values), np.ones(len(values)), len(values))


@pytest.mark.parametrize("size", [30, 250])
@pytest.mark.parametrize("noise", [stats.norm, stats.uniform, stats.expon, stats.t(3)])
def test_ordinary_numbers_are_about_as_seldom_improbable_as_the_threshold_says(noise, size):
    draws = noise.rvs(size=(60, size + 20), random_state=0)
    flags = [spread(row[:size]).rarity(x) < 0.01 for row in draws for x in row[size:]]
    assert np.mean(flags) < (0.035 if size == 30 else 0.02)


def test_a_number_between_two_usual_ones_is_improbable():
    noise = np.random.default_rng(0).normal(0, 0.2, 100)
    for both in spread(noise + [0, 10] * 50), spread([0.0, 10.0] * 50):
        assert both.rarity(5) < 0.01 < min(both.rarity(0), both.rarity(10))


@pytest.mark.parametrize(
    ("outcome", "wanted"),
    [
        (lambda x, noise: noise, []),
        (lambda x, noise: 3 * x[0] * x[5] + noise, [0, 5]),
        (lambda x, noise: 20 * (x[1] - 0.5) ** 2 + noise, [1]),
        (lambda x, noise: x[2] + noise + 50 * (noise > 0.35), [2]),
        (lambda x, noise: x[6] and x[3] > 0.6, [3, 6]),
        (lambda x, noise: noise > 0.3, []),
    ],
)
def test_the_features_that_an_outcome_depends_on_are_found_among_others(outcome, wanted):
    dice, features = Random(0), [Feature(str(i), i < 5, 0) for i in range(12)]
    rows = [
        [dice.random() if i < 5 else dice.random() < 0.5 for i in range(12)] for _ in range(500)
    ]
    outcomes = [outcome(row, dice.gauss(0, 0.2)) for row in rows]
    columns = [column([row[i] for row in rows], i < 5) for i in range(12)]
    is_number = isinstance(outcomes[0], float)
    assert sorted(relevant(features, columns, [], outcomes, is_number)) == wanted


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A learner that has followed a run, and the trace of that run."""
    trace = tmp_path_factory.mktemp("cases") / "run.jsonl"
    agent = gda.Agent(gda.load("quarry", learning=ON))
    asyncio.run(agent.run(duration=350, trace=trace))
    return agent.learner("expectations"), trace


def recalled(table, **actions):
    sections = yaml.safe_load(bundled()["quarry"].read_text())
    for name, effects in actions.items():
        sections["actions"][name]["effects"] = effects
    sections["initial"] += layout(0)["initial"]
    cases = gda.define(**sections, learning=ON).learners[0]()
    cases.recall(orjson.loads(orjson.dumps(table)))
    return cases


def test_a_trace_teaches_what_its_run_did(trained, tmp_path):
    cases, trace = trained
    learned = gda.learn("quarry", episodes=[trace], store=tmp_path, learning=ON)
    stored = orjson.loads((tmp_path / "tables.json").read_bytes())["tables"]["expectations"]
    assert stored == orjson.loads(orjson.dumps(cases.table()))
    ended = [e for e in gda.read_trace(trace) if e.get("status") == "succeeded" and "step" in e]
    assert learned.progress[0].holdings["actions seen"] == (0, len(ended))


def test_cases_outlast_the_store_and_a_change_to_the_model(trained):
    question = "drive", ["pit", "yard"], {"load": 9.5}
    state = gda.load("quarry").model.initial.copy()
    state.set(_quarry.LOAD, 9.5)
    true = 100 - _quarry.mean_use(state, "pit", "yard")
    table = trained[0].table()
    same = recalled(table).forecast(*question)[BATTERY]
    assert same.mean == pytest.approx(true, abs=0.3)
    assert same.cases >= 30
    changed = recalled(table, drive=["position = $to", "battery -= 7"])
    assert changed.forecast(*question)[BATTERY].cases == 0, "the new model decides for now"
    assert changed.forecast(*question)["position",].cases >= 30
    assert changed.holdings() == trained[0].holdings()
    assert recalled({"fly": table["drive"]}).table().keys() == {"fly"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("maybe", "expected true, false, or settings"),
        ({"lest": 3}, "unknown key 'lest'.*least"),
        ({"capacity": 10}, "'least' is over 'capacity'"),
        ({"actions": {"driv": {}}}, "no action is called 'driv'.*drive"),
        ({"actions": {"drive": {"matters": ["wett"]}}}, "matters.*no variable is called 'wett'"),
        ({"actions": {"drive": {"matters": ["ground $t"]}}}, r"nothing gives \$t a value"),
        ({"actions": {"drive": {"outcomes": ["load > 1"]}}}, "name one fact"),
        ({"actions": {"drive": {"outcomes": ["height $to"]}}}, "internal"),
    ],
)
def test_mistakes_in_the_settings_are_named(settings, message):
    with pytest.raises(gda.InputError, match=message):
        gda.load("quarry", learning={"expectations": settings})


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (("fly",), "no action is called 'fly'"),
        (("drive", ["pit"]), "write 'drive <site> <site>'"),
        (("drive", ["pit", "moon"]), "no site is called 'moon'"),
        (("charge", [], {"wet": 3}), "expected true, false or null"),
    ],
)
def test_mistakes_in_a_question_are_named(trained, question, message):
    with pytest.raises(gda.InputError, match=message):
        trained[0].forecast(*question)


def test_the_truth_that_the_study_measures_against_is_the_simulators():
    knowledge, dice = gda.load("quarry"), Random(0)
    world, drive = World(knowledge.model, knowledge.scenario, 0), knowledge.model.actions["drive"]
    errors, slips, chances = [], [], []
    for _ in range(1500):
        state, start, to = _quarry.probe(knowledge.model.initial, dice)
        world.state.update(state.read([_quarry.POSITION, _quarry.WET, _quarry.LOAD, BATTERY]))
        world.finish(world.begin(drive, (start, to), 0), 0)
        used = state.get(BATTERY) - world.state.get(BATTERY)
        errors.append(used - _quarry.mean_use(state, start, to))
        slips.append(world.state.get(_quarry.POSITION) == start)
        chances.append(_quarry.slip_chance(state, to))
    assert stats.kstest(errors, stats.uniform(-0.5, 1).cdf).pvalue > 0.01
    slips, chances = np.array(slips), np.array(chances)
    for group in chances == 0, chances == 0.15, chances > 0.4:
        assert slips[group].mean() == pytest.approx(chances[group].mean(), rel=0.25)


@pytest.mark.parametrize("is_on", [True, False])
def test_a_small_study_halves_false_discrepancies_only_with_the_learner(monkeypatch, is_on):
    study = expectation_cases
    monkeypatch.setattr(study, "TRAINING", (200,))
    monkeypatch.setattr(study, "TEST", 40)
    monkeypatch.setattr(study, "PROBES", 5)
    monkeypatch.setitem(study.ARMS, study.CASES, {"cases": is_on})
    arms = [{"agent": name} for name in (study.FIXED, study.CASES)]
    table = conduct(replace(study.STUDY, arms=arms), runs=1 if is_on else 2)
    assert (table.row(agent=study.CASES)["vs_fixed"] < 0.5) == is_on
    assert is_on or not any(claim.test(table) for claim in study.STUDY.claims[:3])


def test_a_trace_that_breaks_off_in_mid_action_does_not_hold_up_the_next(trained):
    knowledge, cases = gda.load("quarry"), recalled({})
    [source] = read_episodes([trained[1]], knowledge, None)
    for first, last in (0, "seed0-6"), (20, "seed0-30"):
        for entries, beliefs in islice(source.episode.moments(), first, None):
            cases.hear(entries, beliefs)
            if any(getattr(entry.event, "id", None) == last for entry in entries):
                break
    assert cases.holdings()["actions seen"] > 15


def test_a_rehearsal_that_is_run_again_is_no_new_evidence_of_what_matters(trained):
    table = trained[0].table()
    once = recalled(table).matters("drive")
    table["drive"]["cases"] *= 8
    assert recalled(table).matters("drive") == once
    assert once["battery"] == ["ground $to", "load"]
