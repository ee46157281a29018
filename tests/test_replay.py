"""The same decisions again from a trace, or the first that differs."""

import asyncio
import gzip
import json
import os
import shutil
from pathlib import Path

import pytest
from bench import Run
from click.testing import CliRunner
from recording import record, tails, through_faults, write

import gda
from gda.assembly import tuition
from gda.assembly.replay import opening_beliefs
from gda.assembly.sources import knowledge_of, sources_of
from gda.cli.main import main
from gda.cycle import deliberate
from gda.testing import Bench, assert_replays

LAMP = """
variables: {lit: {}, dark: {}}
actions:
  press: {effects: [lit], cost: 1, timeout: 10s}
  pull: {effects: [lit], cost: 2}
rules:
  light: {when: [dark], goal: {achieve: [lit]}}
initial: [dark, not lit]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def courier_lines():
    return list(gda.read_trace(record(gda.load("courier"), "run.jsonl")))


def lamp(*change):
    Path("lamp.yaml").write_text(LAMP.replace(*change) if change else LAMP)
    return gda.load("lamp.yaml")


def command(*arguments):
    return CliRunner().invoke(main, ["replay", *arguments], catch_exceptions=False)


def first(lines, kind):
    return next(line for line in lines if line["event"] == kind)


@pytest.mark.parametrize("name", ["blockscraft", "mudworld", "pumphouse", "survey"])
def test_a_run_matches_itself_and_its_own_knowledge_given_again(name):
    knowledge = gda.load(name, seed=2)
    lines = list(gda.read_trace(record(knowledge, "run.jsonl", 2, duration=60)))
    (run,) = gda.replay("run.jsonl").runs
    assert (run.divergence, run.inputs) == (None, lines[-1]["cycles"])
    assert run.inputs + run.decisions + 1 == len(lines)
    assert_replays("run.jsonl", knowledge)


def test_it_matches_elsewhere_under_another_hash_seed_and_time_zone(processes):
    Path("water.yaml").write_text(LAMP + "goals: {morning: {task: press, at: '06:00'}}")
    here = os.environ | {"PYTHONHASHSEED": "1", "TZ": "America/New_York"}
    processes.gda("run", "water.yaml", "--for", "2d", "--trace", "all/a.jsonl", env=here).ends(0)
    Path("water.yaml").unlink()
    record(gda.load("marsworld"), "all/b.jsonl", duration=30)
    there = os.environ | {"PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo"}
    assert processes.gda("replay", "all", env=there).ends(0).out.count("matches") == 2


def test_a_changed_input_is_caught_and_both_sides_are_told(courier_lines):
    sent = first(courier_lines, "action-dispatched")
    result = next(line for line in courier_lines if line["cause"] == sent["seq"])
    result["status"] = "failed"
    done = command(str(write(Path("run.jsonl"), courier_lines)))
    assert done.exit_code == 1
    assert f"diverges at event {result['seq'] + 1}" in done.output
    recorded, replayed = done.output.splitlines()[2:4]
    assert recorded == "  recorded  cancelled: drive dock hall"
    assert replayed.startswith("  replayed  failed: drive dock hall")


def test_any_line_that_is_taken_out_is_missed(courier_lines):
    for i in range(1, len(courier_lines) - 1, 4):
        assert not gda.replay(write(Path("less.jsonl"), courier_lines[:i] + courier_lines[i + 1 :]))


def test_a_decision_too_many_is_caught_even_in_the_last_step(courier_lines):
    sent = first(courier_lines, "action-dispatched")
    lines = [*courier_lines[: sent["seq"]], sent | {"seq": sent["seq"] + 1}]
    assert gda.replay(write(Path("run.jsonl"), lines[:-1]))
    assert not gda.replay(write(Path("run.jsonl"), lines))


def test_a_changed_result_is_caught(courier_lines):
    courier_lines[-1]["actions"] += 1
    said = str(gda.replay(write(Path("run.jsonl"), courier_lines)))
    assert f"is now {courier_lines[-1]['actions'] - 1}" in said


def test_changed_knowledge_diverges_at_the_first_decision_that_it_changes():
    record(lamp(), "run.jsonl")
    lamp("cost: 1", "cost: 1.5")
    assert command("run.jsonl", "--with", "lamp.yaml").exit_code == 0
    with pytest.raises(AssertionError, match=r"recorded  plan: .*press\n  replayed  plan: .*pull"):
        assert_replays("run.jsonl", lamp("press: {", "press: {pre: [not dark], "))
    found = json.loads(command("run.jsonl", "--with", "lamp.yaml", "--json").output)
    assert found["runs"][0]["divergence"]["replayed"]["steps"] == ["pull"]
    silent = gda.replay("run.jsonl", lamp("when: [dark]", "when: [not dark]"))
    assert "replayed  nothing more" in str(silent)


def test_a_shorter_timeout_fires_between_the_recorded_inputs():
    record(lamp("cost: 1,", "duration: 8s,"), "run.jsonl")
    found = gda.replay("run.jsonl", lamp("timeout: 10s", "timeout: 3s")).runs[0].divergence
    assert (found.replayed["event"], found.replayed["time"]) == ("action-timed-out", 3)


@pytest.mark.parametrize("slices", [(3, 400), (400, 3)])
def test_a_search_that_takes_more_steps_or_fewer_is_no_divergence(monkeypatch, slices):
    monkeypatch.setattr(deliberate, "SLICE", slices[0])
    record(gda.load("courier"), "run.jsonl")
    monkeypatch.setattr(deliberate, "SLICE", slices[1])
    assert not gda.replay("run.jsonl")
    assert_replays("run.jsonl", gda.load("courier"))


def test_options_given_on_top_of_the_file_stand_and_those_in_it_may_change():
    record(gda.load("courier"), "run.jsonl", expectations="none")
    assert_replays("run.jsonl", gda.load("courier"))
    record(gda.load("courier"), "other.jsonl")
    assert not gda.replay("other.jsonl", gda.load("courier", agent={"expectations": "none"}))


def test_a_bundled_world_is_laid_out_as_in_the_run():
    record(gda.load("marsworld", seed=4), "run.jsonl", 4, duration=20)
    assert command("run.jsonl", "--with", "marsworld").exit_code == 0
    assert command("run.jsonl", "--with", "marsworld", "--seed", "5").exit_code == 1


def test_a_phase_in_python_is_asked_for_and_can_be_passed_again():
    def oldest(goals):
        return next(iter(goals), None)

    record(gda.load("courier"), "run.jsonl", selector=oldest)
    with pytest.raises(gda.InputError, match=r"its own selector .*selector=\.\.\."):
        gda.replay("run.jsonl")
    assert_replays("run.jsonl", selector=oldest)
    assert not gda.replay("run.jsonl", selector=lambda goals: None)


def test_the_input_that_broke_a_run_is_in_its_trace():
    def broken(goals):
        if goals:
            raise ZeroDivisionError("mine")

    with pytest.raises(ZeroDivisionError):
        record(gda.load("courier"), "run.jsonl", selector=broken)
    assert "fails with ZeroDivisionError: mine" in str(gda.replay("run.jsonl", selector=broken))


@pytest.mark.parametrize("store", [{}, {"store": "learned"}])
def test_learners_start_from_what_they_knew_and_their_store_is_left_alone(monkeypatch, store):
    monkeypatch.setattr(tuition, "_SAVE_EVERY", 0)
    agent = gda.Agent(gda.load("skirmish-learning", learning=store | {"expectations": True}))
    for seed in range(2):
        record(agent, "run.jsonl", seed, duration=8)
    assert agent.learner("choices").holdings()["goals chosen"]
    shutil.rmtree("learned", ignore_errors=True)
    replay = gda.replay("run.jsonl")
    assert [run.divergence for run in replay.runs] == [None] * 2
    assert not Path("learned").exists()
    started, *rest = gda.read_trace("run.jsonl")
    ignorant = {key: part for key, part in started.items() if key not in ("learned", "checkpoint")}
    assert not gda.replay(write(Path("ignorant.jsonl"), [ignorant, *rest]))


def test_a_learner_is_found_by_name_with_what_its_store_has():
    knowledge = gda.load("skirmish-learning", learning={"store": "learned"})
    record(knowledge, None, duration=8)
    assert gda.Agent(knowledge).learner("choices").holdings()["goals chosen"]
    with pytest.raises(gda.GdaError, match="did you mean 'choices'"):
        gda.Agent(knowledge).learner("choice")


def test_a_resumed_run_replays_by_itself_and_a_path_stands_for_each_run():
    knowledge = gda.load("courier")
    for duration in 3, 100:
        link = Run(knowledge, duration=0.001).link
        running = gda.Agent(knowledge).run(link, duration=duration, state="s", trace="run.jsonl")
        asyncio.run(running)
    assert [run.file for run in gda.replay("run.jsonl").runs] == ["run.1.jsonl", "run.jsonl"]
    assert command("run.jsonl", "--latest").output.count("matches") == 1
    Path("both.log").write_text(Path("run.1.jsonl").read_text() + Path("run.jsonl").read_text())
    assert command("both.log").output.count("matches") == 2
    Path("run.1.jsonl").unlink()
    shutil.rmtree("s")
    assert_replays("run.jsonl")
    started, resumed, *_ = gda.read_trace("run.jsonl")
    assert resumed["event"] == "run-resumed"
    assert opening_beliefs(started, knowledge_of(started)).values != knowledge.model.initial.values


@pytest.mark.parametrize("seed", [0, 9, 22])
def test_every_life_of_a_mission_with_crashes_and_a_bad_network_matches(seed):
    trace = through_faults(seed, Path("run.jsonl"))
    assert len(gda.replay(trace).runs) > 1
    assert_replays(trace)
    assert_replays(trace, knowledge_of(next(gda.read_trace(trace))))


def test_a_trace_cut_off_in_a_line_is_replayed_up_to_there_and_says_so(courier_lines, caplog):
    text = Path("run.jsonl").read_text()
    Path("run.jsonl").write_text(text[: text.rindex('"action-dispatched"')])
    done = command("run.jsonl")
    assert (done.exit_code, "stops before the run's end" in done.output) == (0, True)
    assert "is cut off within this line" in caplog.text


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: "\n".join(json.dumps(json.loads(line)) for line in text.splitlines()),
    ],
)
def test_a_trace_that_an_editor_has_saved_reads_the_same(courier_lines, save):
    Path("saved.jsonl").write_bytes(save(Path("run.jsonl").read_text()).encode())
    assert list(gda.read_trace("saved.jsonl")) == courier_lines
    assert_replays("saved.jsonl")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda raw: raw.replace(b'"format":1,', b'"format":7,', 1), "has format 7"),
        (lambda raw: raw[:500], "cut off within its first line"),
        (lambda raw: raw.partition(b"\n")[2], "lacks its first line"),
        (lambda raw: b"", "is empty"),
        (gzip.compress, "compressed"),
        (lambda raw: raw.decode().encode("utf-16"), "UTF-16"),
        (lambda raw: raw.replace(b"\n", b"\n[]\n", 1), ":2: this line is damaged"),
        (lambda raw: raw.replace(b'"seq":3,', b""), "no number for its seq"),
        (lambda raw: raw.replace(b'"facts":{', b'"facts":5,"x":{'), "is damaged: facts"),
        (lambda raw: raw.replace(b'"sources"', b'"other"', 1), "does not hold its knowledge"),
    ],
)
def test_bad_input_is_named(courier_lines, spoil, said):
    Path("bad.jsonl").write_bytes(spoil(Path("run.jsonl").read_bytes()))
    done = command("bad.jsonl")
    assert (done.exit_code, done.output.startswith("bad.jsonl")) == (2, True)
    assert said in done.output


def test_a_folder_with_no_trace_is_refused_and_so_is_one_with_a_newer_one(courier_lines):
    Path("logs").mkdir()
    Path("logs/data.jsonl").write_text('{"reading": 1}\n')
    assert "has no trace" in command("logs").output
    Path("logs/new.jsonl").write_text('{"event":"run-started","format":2}\n')
    assert "has format 2" in command("logs").output


def test_control_characters_in_a_name_do_not_reach_the_terminal(courier_lines):
    first(courier_lines, "goal-raised")["goal"] = "\x1b[2J<b>{x}</b>"
    said = str(gda.replay(write(Path("run.jsonl"), courier_lines)))
    assert "<b>{x}</b>" in said
    assert "\x1b" not in said


@pytest.mark.parametrize("timeout", [0.1, 0.9])
def test_a_timeout_just_before_the_recorded_result_is_a_divergence(timeout):
    record(lamp(), "run.jsonl")
    found = gda.replay("run.jsonl", lamp("timeout: 10s", f"timeout: {timeout}s")).runs[0].divergence
    assert (found.replayed["event"], found.replayed["time"]) == ("action-timed-out", timeout)


def test_a_timer_that_the_run_itself_was_late_for_is_no_divergence():
    bench = Bench(knowledge := lamp()).connect()
    bench.time = 10.5
    bench.finish({"lit": True})
    assert bench.statuses("light")[-1] == "achieved"
    bench.trace[0]["sources"] = sources_of(knowledge)
    assert_replays(write(Path("run.jsonl"), bench.trace), knowledge)


def test_the_remnant_of_an_earlier_run_does_not_hold_up_the_later_ones(caplog):
    next(tails(record(gda.load("courier"), Path("run.jsonl")), 1)).rename("run.1.jsonl")
    assert [run.file for run in gda.replay("run.jsonl", gda.load("courier")).runs] == ["run.jsonl"]
    assert "run.1.jsonl: the start of this run is gone" in caplog.text
    assert command("run.1.jsonl", "--with", "courier").exit_code == 2


def test_a_decision_after_the_end_is_caught(courier_lines):
    extra = first(courier_lines, "action-dispatched") | {"seq": len(courier_lines) + 1}
    found = gda.replay(write(Path("run.jsonl"), [*courier_lines, extra])).runs[0].divergence
    assert found.recorded == extra


def test_control_characters_in_the_knowledge_do_not_reach_the_terminal(courier_lines):
    courier_lines[0]["sources"]["sections"]["\x1b]0;x\x07"] = 1
    with pytest.raises(gda.InputError, match=r"unknown key '\?]0;x\?'"):
        gda.replay(write(Path("run.jsonl"), courier_lines))
