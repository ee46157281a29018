"""`gda why` as its users meet it, on runs in which the scenario says what went wrong."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from functools import cache
from itertools import pairwise

import pytest
from click.testing import CliRunner

import gda
from gda.cli.main import main

SCENARIOS = {
    "jam": "surprises: [{during: pick, fail: the gripper jammed, times: 9}]",
    "flat": "surprises: [{when: [carrying sample], set: [battery = 3]}]",
    "pause": "for: 20s\nsurprises: [{at: 1.5s, operator: pause}]",
}


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("why")

    @cache
    def record(name):
        path, options = folder / f"{name}.jsonl", [name, "--seed", "1"]
        if name in SCENARIOS:
            (folder / "scenario.yaml").write_text(SCENARIOS[name])
            options = ["courier", "--scenario", str(folder / "scenario.yaml")]
        CliRunner().invoke(main, ["run", *options, "--quiet", "--trace", str(path)])
        return path

    return record


def why(*arguments):
    return CliRunner().invoke(main, ["why", *map(str, arguments)], catch_exceptions=False)


def told(answer):
    return [f"{link['label']} {link['text']}" for link in answer.as_json()["chain"]]


def test_a_detour_is_put_down_to_the_blocked_room_though_another_goal_came_between(trace):
    answer = gda.why(trace("courier"), "drive dock yard")
    assert [line.split()[0] for line in told(answer)] == [
        *("goal", "observed", "surprise", "because", "plan", "do")
    ]
    assert told(answer)[1] == "observed blocked hall is true"
    assert "for achieve at sample lab (fetch-and-deliver)" in str(answer)
    assert "blocked" not in str(gda.why(trace("courier"), "pick"))


@pytest.mark.parametrize(
    ("name", "what", "headline", "line"),
    [
        ("jam", "deliver-sample", "failed at", "failed pick sample store: the gripper jammed"),
        ("jam", "not drop", "never started: deliver-sample failed first", "failed pick sample"),
        ("jam", "pick", "and failed", "retry pick sample store"),
        (
            "flat",
            "deliver-sample",
            "so failed when the run ended",
            "observed battery is 3, as pick",
        ),
        (
            "flat",
            "top-up",
            "blocked since",
            "goal top-up: recharge (priority 10), by a rule, since b",
        ),
        ("flat", "battery", "reported as 3 since 3.0s", "goal top-up"),
        ("pause", "not pick", "deliver-sample is active", "operator asked for a pause"),
        ("courier", "not drive hall", "got another plan", "because room-blocked hall"),
        ("courier", "drive dock hall", "was cancelled", "goal tell-the-operator hall"),
        ("courier", "not deliver-sample", "was achieved", "suspended deliver-sample"),
        (
            "courier",
            "not top-up",
            "raised no goal; it needs battery < 30",
            "observed battery is 85",
        ),
        ("courier", "not charge dock", "no plan had charge dock", "observed position is lab"),
        ("courier", "tell-the-operator", "hall was achieved", "observed blocked hall is true"),
        ("courier", "fact  blocked hall", "and was false before", "goal tell-the-operator"),
        ("courier", "carrying", "carrying sample has been reported as false", "do drop sample"),
        ("courier", "room-blocked", "room-blocked hall", "observed blocked hall is true"),
        ("courier", "#17", "event 17 is cancel-sent", "observed blocked hall is true"),
    ],
)
def test_an_answer_names_what_the_scenario_did(trace, name, what, headline, line):
    answer = gda.why(trace(name), what)
    assert headline in answer.headline
    assert any(said.startswith(line) for said in told(answer)), str(answer)


def test_a_goal_that_was_not_chosen_is_shown_with_its_rivals_scores(trace):
    choice = next(e for e in gda.read_trace(trace("ranger")) if e.get("by") == "score")
    winner, loser = choice["alternatives"][:2]
    answer = str(gda.why(trace("ranger"), loser["goal"], until=choice["time"]))
    assert answer.startswith(f"{loser['goal']} has been waiting")
    for goal in (winner, loser):
        assert f"{goal['goal']}: priority 0, score {goal['score']:g} (exploration 2 x" in answer


@pytest.mark.parametrize("name", ["courier", "jam", "flat", "ranger"])
def test_the_summary_counts_as_the_run_did(trace, name):
    *_, ended = gda.read_trace(trace(name))
    summary = json.loads(why(trace(name), "--json").stdout)
    for status in ("achieved", "failed", "unfinished"):
        assert summary["goals"].get(status, 0) == len(ended[status])
    assert [summary[key] for key in ("actions", "surprises", "ok")] == [
        ended[key] for key in ("actions", "discrepancies", "ok")
    ]


def test_filters_list_events_and_narrow_a_question(trace):
    path, kind = trace("courier"), "action-dispatched"
    listed = why(
        path, "--event", kind, "--goal", "deliver-sample", "--since", "2s", "--until", 4, "--json"
    )
    assert [json.loads(line) for line in listed.stdout.splitlines()] == [
        e for e in gda.read_trace(path) if e["event"] == kind and 2 <= e["time"] <= 4
    ]
    assert len(why(path, "--all").stdout.splitlines()) == len(list(gda.read_trace(path)))
    assert why(path, "drive", "--until", "1.0s").stdout.startswith("drive dock yard was")


def test_times_of_day_are_those_that_it_shows(trace):
    path = trace("greenhouse")
    shown = why(path, "--event", "wait-started").stdout.splitlines()[2]
    moment = " ".join(shown.split()[1:3])
    assert (
        why(path, "--event", "wait-started", "--since", moment, "--until", moment).stdout
        == shown + "\n"
    )
    assert "covers several days" in why(path, "--since", "6:00").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["delivr"], "did you mean 'deliver-sample'"),
        (["Blocked Hall"], "did you mean 'blocked hall'"),
        (["not", "topup"], "did you mean 'top-up'"),
        (["999"], "there is no event 999; it has 1 to 46"),
        (["deliver-sample", "--since", "1h"], "within the filters"),
        (["--goal", "deliver-smaple"], "did you mean 'deliver-sample'"),
        (["--event", "goal-raisd"], "did you mean 'goal-raised'"),
        (["--since", "teatime"], "'teatime' is not a time"),
        (["--since", "5", "--until", "1"], "ends before it begins"),
        (["pick", "--all"], "without WHAT"),
        (["\udcff\x1b[2J"], "is '??[2J'"),
    ],
)
def test_a_wrong_question_is_refused_with_the_cause(trace, arguments, message):
    result = why(trace("courier"), *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_cut_trace_is_answered_from_and_says_so(trace, tmp_path):
    (path := tmp_path / "cut.jsonl").write_bytes(trace("courier").read_bytes()[:-30])
    result = why(path, "report", "--json")
    assert "line 46 is cut off" in result.stderr
    assert "line 46 is cut off" in json.loads(result.stdout)["notes"][0]
    assert "no end yet" in why(path).stdout


def test_an_event_that_has_lost_a_field_is_no_crash(trace, tmp_path):
    (path := tmp_path / "run.jsonl").write_text(
        trace("courier").read_text().replace('"steps"', '"x"')
    )
    assert "lacks its field 'steps'" in why(path, "report").stderr


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("plan-found", "tree", "x"),
        ("plan-found", "steps", [[]]),
        ("action-dispatched", "args", None),
        ("goal-raised", "source", []),
    ],
)
def test_a_field_of_the_wrong_type_is_named_with_its_event(trace, tmp_path, kind, field, value):
    events = list(gda.read_trace(trace("courier")))
    spoilt = [event for event in events if event["event"] == kind][-1]
    spoilt[field] = value
    (path := tmp_path / "run.jsonl").write_text("".join(f"{json.dumps(e)}\n" for e in events))
    result = why(path, *["--mermaid", "plan"] if field == "tree" else ["--all"])
    assert result.exit_code == 2
    assert f"event {spoilt['seq']} is damaged: {field}: " in result.stderr


@pytest.mark.parametrize(
    "arguments",
    [[], ["report"], ["--all"], ["tell"], ["--mermaid", "plan"], ["--goal", "x"], ["13"]],
)
def test_text_from_a_trace_cannot_steer_the_terminal(trace, tmp_path, arguments):
    heading, rest = trace("courier").read_text().split("\n", 1)
    hostile = json.dumps("hall\x1b]0;x\x07\r\x9b\u202e\nforged")[1:-1]
    rest = rest.replace("hall", hostile).replace("lab", hostile)
    (path := tmp_path / "run.jsonl").write_text(f"{heading}\n{rest}")
    lines = why(path, *arguments).output.split("\n")
    assert any("forged" in line for line in lines)
    assert all(line.isprintable() and not line.startswith("forged") for line in lines)


def test_a_restored_goal_is_followed_into_the_run_that_raised_it(tmp_path):
    path = tmp_path / "run.jsonl"
    knowledge = gda.define(
        variables={"leak": {}},
        actions={"seal": {"effects": ["not leak"]}},
        rules={"mend": {"when": ["leak"], "goal": {"achieve": ["not leak"]}}},
    )

    async def run():
        agent, robot = gda.Agent(knowledge), gda.Robot()

        @robot.sensor
        async def sense(variables):
            return {"leak": True}

        @robot.action
        async def seal():
            agent.stop()
            await asyncio.sleep(60)

        await agent.run(robot, trace=path, state=tmp_path / "state")

    for _ in range(3):
        asyncio.run(run())
    answer = gda.why(path, "seal")
    earlier = [(link.trace, link.event["event"]) for link in answer.links if link.trace]
    assert earlier == [
        (str(tmp_path / "run.1.jsonl"), k) for k in ("result-received", "goal-raised")
    ]
    assert "after the restart:" in str(answer)


@pytest.mark.parametrize(
    ("arguments", "awaited"), [([], "achieved  deliver"), (["drop"], "drop sample lab was last")]
)
def test_following_tells_what_is_written_later(trace, tmp_path, arguments, awaited):
    lines = trace("courier").read_bytes().splitlines(keepends=True)
    (path := tmp_path / "run.jsonl").write_bytes(b"".join(lines[:20]))
    command = [sys.executable, "-m", "gda", "why", path, "--follow", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        said = [child.stdout.readline()]
        with path.open("ab") as file:
            file.writelines(lines[20:])
        while said[-1] and awaited not in said[-1]:
            said.append(child.stdout.readline())
        os.kill(child.pid, signal.SIGINT)
        child.stdout.read()
    assert (child.returncode, awaited in said[-1]) == (0, True)
    assert arguments or len(set(said)) == len(said)


def test_a_goal_that_a_learner_chose_is_shown_with_that_choice(trace):
    events = list(gda.read_trace(trace("domination-learning")))
    choice, raised = next(
        (one, other)
        for one, other in pairwise(events)
        if one.get("what") == "goal" and one["by"] != "default" and other["event"] == "goal-raised"
    )
    answer = gda.why(trace("domination-learning"), raised["seq"])
    assert [link.event for link in answer.links[-2:]] == [choice, raised]


def test_an_action_that_ends_after_until_is_not_said_to_have_no_end(trace):
    answer = gda.why(trace("courier"), "drive dock yard", until=1.5)
    assert str(answer).partition("\n")[0].endswith(", and had not ended by then")
