"""The command line, without a broker."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from gda.cli.main import main

ROOT = Path(__file__).parents[1]


@pytest.fixture
def gda(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def test_installed_from_a_wheel_and_run_elsewhere_the_courier_recovers(tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)

    run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", ROOT)
    run(sys.executable, "-m", "venv", "new")
    run("new/bin/pip", "install", "--no-compile", *(tmp_path / "dist").iterdir())
    done = run("new/bin/gda", "run", "courier", "--json")

    assert "surprise" in done.stderr
    assert "deliver-sample" in json.loads(done.stdout)["achieved"]
    run("new/bin/gda", "init")


@pytest.mark.parametrize("kind", ["none", "immediate", "state", "informed", "informed-k"])
def test_one_seed_gives_one_run_on_mars_whatever_the_hash_seed(processes, tmp_path, kind):
    def trace(name, seed, hash_seed):
        options = "--expectations", kind, "--seed", seed, "--json", "--trace", name
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        result = processes.gda("run", "marsworld", *options, env=env).ends(0).result
        assert result["achieved"] == ["signal"]
        assert {"failed", "actions", "discrepancies", "sensing_cost", "cycles"} <= set(result)
        return (tmp_path / name).read_text()

    assert trace("a", 3, "1") == trace("b", 3, "2") != trace("c", 4, "1")


def test_a_trace_is_numbered_and_each_cause_comes_earlier(gda):
    gda("run", "courier", "--trace", "logs/run.jsonl")
    trace = [json.loads(line) for line in Path("logs/run.jsonl").read_text().splitlines()]

    assert [event["seq"] for event in trace] == list(range(1, len(trace) + 1))
    assert all(event["cause"] is None or event["cause"] < event["seq"] for event in trace)
    assert [event["time"] for event in trace] == sorted(event["time"] for event in trace)
    assert (trace[0]["event"], trace[0]["format"], trace[-1]["event"]) == (
        "run-started",
        1,
        "run-ended",
    )


def test_a_trace_overwrites_nothing(gda):
    gda("run", "courier", "--trace", "run.jsonl")
    first = Path("run.jsonl").read_text()
    gda("run", "courier", "--trace", "run.jsonl", "--seed", 1)
    Path("notes.txt").write_text("mine")

    assert "not a trace" in gda("run", "courier", "--trace", "notes.txt", status=2).stderr
    assert Path("notes.txt").read_text() == "mine"
    assert Path("run.1.jsonl").read_text() == first != Path("run.jsonl").read_text()


def test_results_go_to_standard_output_and_the_story_to_standard_error(gda):
    flat = gda("run", "courier", "--scenario", ROOT / "examples/scenarios/flat.yaml", status=1)

    assert flat.stdout.startswith("failed: deliver-sample: ")
    assert "do        drive dock hall" in flat.stderr
    assert gda("run", "courier", "-q").stderr == ""


def test_a_new_project_checks_plans_and_runs_and_is_never_overwritten(gda):
    gda("init", "mine")

    assert "warning" not in gda("check", "mine/agent.yaml", "--strict").stdout
    assert gda("plan", "mine/agent.yaml").stdout.splitlines()[0] == "go kitchen"
    assert json.loads(gda("run", "mine/agent.yaml", "--json").stdout)["discrepancies"] == 1
    assert "exists already" in gda("init", "mine", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "wanted"),
    [
        ([], 0, {"status": "solved", "length": 5, "cost": 5}),
        (["--task", "recharge"], 0, {"steps": ["charge dock"]}),
        (["--achieve", "charger lab"], 1, {"status": "impossible"}),
    ],
)
def test_plan_reports_its_status(gda, arguments, status, wanted):
    result = json.loads(gda("plan", "courier", "--json", *arguments, status=status).stdout)

    assert wanted.items() <= result.items()


def test_plan_takes_a_problem_file_and_stops_at_its_time_limit(gda):
    Path("domain.yaml").write_text(
        "variables: {n: {value: number}}\nactions: {add: {effects: n += 2}}"
    )
    Path("odd.yaml").write_text("initial: [n = 0]\ngoals: {odd: {achieve: n = 1}}")

    result = gda("plan", "domain.yaml", "odd.yaml", "--time-limit", "0.1", "--json", status=3)

    assert json.loads(result.stdout)["status"] == "budget"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["run", "curier"], "did you mean 'courier'"),
        (["run", "courier", "--expectations", "informd"], "did you mean 'informed'"),
        (["run", "courier", "--broker", "http://localhost"], "mqtt://HOST:PORT"),
        (["run", "courier", "--name", "a/+"], "cannot be a name"),
        (["run", "courier", "--scenario", "nowhere.yaml"], "cannot be read"),
        (["check", "."], "cannot be read"),
        (["plan", "courier", "--goal", "deliver"], "deliver-sample"),
        (["goal", "list", "--agent", "#"], "cannot be an agent's name"),
    ],
)
def test_bad_input_is_status_2_with_advice(gda, arguments, advice):
    assert advice in gda(*arguments, status=2).stderr


def test_check_warns_of_what_can_never_apply_or_be_achieved(gda):
    Path("odd.yaml").write_text(
        """
objects: {tool: []}
variables: {key: , open: , wet: , n: {value: number}}
actions:
  unlock: {pre: [key], effects: [open]}
  mop: {pre: [wet, not wet]}
  tune: {pre: [n > 5, n <= 5], effects: [n = 0]}
  grab: {params: {t: tool}}
  soak: {duration: 2min}
  fine: {pre: [n >= 5, n <= 5]}
methods:
  spin: {task: loop, steps: [loop]}
  wish: {achieves: [open], steps: [soak]}
rules:
  dry: {when: [wet], goal: {achieve: [not wet]}}
goals:
  enter: {achieve: [open]}
"""
    )

    warnings = [line for line in gda("check", "odd.yaml").stdout.splitlines() if "warning" in line]

    assert sorted(int(line.split(":")[1]) for line in warnings) == [5, 6, 7, 8, 9, 12, 13, 15, 17]
    gda("check", "odd.yaml", "--strict", status=1)


@pytest.mark.parametrize("name", sorted(p.stem for p in (ROOT / "gda/domains").glob("*.yaml")))
def test_bundled_worlds_give_no_warning(gda, name):
    assert "is valid" in gda("check", name, "--strict").stdout


def test_help_loads_nothing_heavy():
    code = "import sys, gda.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"pydantic", "asyncio", "yaml", "structlog"} & set(loaded)
