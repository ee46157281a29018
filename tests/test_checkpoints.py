"""Replay from a segment whose start is gone."""

import json
import zlib
from base64 import b64decode, b64encode
from pathlib import Path

import pytest
from recording import record, tails, write

import gda
from gda.assembly.replay import opening_beliefs
from gda.assembly.sources import knowledge_of
from gda.runtime.checkpoints import saving
from gda.testing import Run, assert_replays

LEARNING = {"expectations": True, "methods": True, "templates": True}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tail():
    return list(gda.read_trace(next(tails(record(gda.load("courier"), Path("run.jsonl")), 1))))


@pytest.mark.parametrize(
    ("name", "learning"),
    [
        ("courier", LEARNING),
        ("mudworld", None),
        ("pumphouse", None),
        ("skirmish-learning", LEARNING),
        ("survey", None),
        ("warehouse", None),
    ],
)
def test_a_cycle_goes_on_from_a_checkpoint_exactly_as_it_did(name, learning):
    knowledge, seconds = gda.load(name, seed=1, learning=learning), 10 if learning else 200
    trace = record(knowledge, Path("run.jsonl"), 1, duration=seconds)
    replays = [gda.replay(tail).runs[0] for tail in tails(trace, 2, length=300)]
    assert replays
    assert all(run.first > 1 and run.decisions and not run.divergence for run in replays)


def test_rotation_changes_no_decision_and_what_is_left_replays():
    knowledge = gda.load("quarry")
    record(knowledge, gda.Trace("run.jsonl", 200_000))
    heading, *kept = gda.read_trace("run.jsonl")
    untraced = json.loads(json.dumps(Run(knowledge).trace))
    assert heading["event"] == "segment-started"
    assert kept == untraced[-len(kept) :]
    assert sum(file.stat().st_size for file in Path().glob("run*.jsonl")) <= 200_000

    (run,) = gda.replay("run.jsonl").runs
    assert (run.divergence, run.ended) == (None, True)
    assert run.inputs + run.decisions > len(kept) / 2
    assert "as its start is gone" in str(run)
    with pytest.raises(gda.InputError, match="only with its own knowledge"):
        assert_replays("run.jsonl", gda.load("courier"))


def test_a_limit_too_small_for_replay_is_kept_and_told(caplog):
    record(gda.load("marsworld"), gda.Trace("run.jsonl", 30_000), duration=20)
    assert "no room for the knowledge, which replay needs; raise it" in caplog.text
    assert sum(file.stat().st_size for file in Path().glob("run*.jsonl")) <= 30_000


def test_a_checkpoint_gives_the_beliefs(tail):
    driven = [line["args"][-1] for line in tail if line.get("action") == "drive"]
    believed = opening_beliefs(tail[0], knowledge_of(tail[0]))
    assert believed.get(("battery",)) < 100
    assert believed.get(("position",)) != driven[-1]


def test_one_from_another_version_is_refused_by_name_and_the_trace_still_opens(tail):
    tail[0]["checkpoint"]["edition"] = "0.0.1/1"
    write(Path("tail.jsonl"), tail)
    with pytest.raises(gda.InputError, match=r"from gda 0\.0\.1"):
        gda.replay("tail.jsonl")
    assert list(gda.read_trace("tail.jsonl")) == tail


@pytest.mark.parametrize(
    "node",
    [
        ["object", "pathlib:Path", {}, None, None],
        ["object", "gda.knowledge.compiler:Compiler", {}, None, None],
        ["object", "gda.runtime.store:Store", {}, None, None],
        ["object", "gda.knowledge.formulas:Compiler", {}, None, None],
        ["object", "gda.cycle.cleanup:owed", {}, None, None],
        ["object", "gda.cycle.goals:Wait", {"__class__": 1}, None, None],
        ["object", "defaultdict", {}, [[], []], "open"],
        ["known", [0, "__class__"]],
        ["known", [0, "sensing_cost"]],
        ["supplied", "print", None],
        ["numbers", "|O", [1], "AAAAAAAAAAA="],
        ["int"],
        [],
    ],
)
def test_it_can_name_nothing_but_the_data_of_a_cycle(tail, node):
    checkpoint = tail[0]["checkpoint"]
    nodes = json.loads(zlib.decompress(b64decode(checkpoint["state"])))
    nodes[0][2]["extra"] = {"@": len(nodes)}
    checkpoint["state"] = b64encode(zlib.compress(json.dumps([*nodes, node]).encode())).decode()
    with pytest.raises(gda.InputError, match="checkpoint cannot be used"):
        gda.replay(write(Path("tail.jsonl"), tail))


def test_a_checkpoint_that_cannot_be_taken_does_not_stop_the_agent(monkeypatch, caplog):
    monkeypatch.setattr(saving, "Landmarks", None)
    record(gda.load("quarry"), gda.Trace("run.jsonl", 200_000), duration=400)
    assert caplog.text.count("no checkpoint can be taken") == 1
    *_, ended = gda.read_trace("run.jsonl")
    assert ended["actions"] == Run(gda.load("quarry"), duration=400).result.actions
