"""Many agents in one process."""

import asyncio
import io
import json
import resource
from pathlib import Path

import aiomqtt
import pytest
from click.testing import CliRunner
from mosquitto import Mosquitto
from processes import until

import gda
from gda.cli.main import main
from gda.domains.catalogue import bundled

LAMP = """
name: lamp
variables: {lit: , warm: }
actions: {light: {effects: [lit]}}
goals: {shine: {achieve: [lit]}}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save({"lamp.yaml": LAMP})


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def command(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lamps(names, work):
    """A fleet of lamps, and for each a robot that lights it by awaiting `work(name)`."""
    robots = {name: gda.Robot() for name in names}
    for name, robot in robots.items():

        async def light(name=name):
            await work(name)
            return {"lit": True}

        robot.action(light)
    return gda.load_fleet("lamp.yaml", names=names), robots


@pytest.mark.parametrize("world", sorted(bundled()))
def test_agents_that_share_knowledge_each_do_just_what_they_would_alone(world):
    async def together_and_alone():
        fleet, seeds = gda.load_fleet(world, names=["a", "b"]), {"a": 1, "b": 2}
        traces, alone = {"a": [], "b": []}, []
        robots = {name: gda.Simulator(seed) for name, seed in seeds.items()}
        await fleet.run(robots, duration=40, on_event=lambda name, e: traces[name].append(e))
        agent = gda.Agent(gda.load(world, name="b"))
        await agent.run(robots["b"], duration=40, on_event=alone.append)
        assert traces["b"] == alone

    asyncio.run(together_and_alone())


def test_files_that_differ_only_in_deployment_are_compiled_once():
    save(
        {
            "robots/a.yaml": "agent: {retries: 9}",
            "robots/Hall Lamp.YML": "simulation: {surprises: [{during: light, fail: blown}]}",
            "robots/c.yaml": "name: porch",
            "robots/d.yaml": "initial: [warm]",
            "robots/.#d.yaml": "an editor's litter",
            "robots/notes.txt": "mine",
        }
    )

    agents = gda.load_fleet("robots", shared="lamp.yaml").agents

    assert list(agents) == ["Hall-Lamp", "a", "porch", "d"]
    vocabularies = [id(agent.knowledge.model.vocabulary) for agent in agents.values()]
    assert [vocabularies.count(one) for one in vocabularies] == [3, 3, 3, 1]
    assert [agent.options.retries for agent in agents.values()] == [3, 9, 3, 3]
    assert [len(a.knowledge.scenario.surprises) for a in agents.values()] == [1, 0, 0, 0]
    assert agents["porch"].knowledge.digest == gda.load("lamp.yaml", "robots/c.yaml").digest


def test_equal_files_with_different_tables_beside_them_are_not_taken_for_one():
    for name in "ab":
        said = (
            f"name: {name}\nobjects: {{room: []}}\ncsv: {{map.csv: {{objects: {{room: [$id]}}}}}}"
        )
        save({f"{name}/agent.yaml": said, f"{name}/map.csv": f"id\nroom-{name}\n"})

    agents = gda.load_fleet("a/agent.yaml", "b/agent.yaml").agents

    rooms = [list(agent.knowledge.model.initial.members("room")) for agent in agents.values()]
    assert rooms == [["room-a"], ["room-b"]]


def test_each_has_its_voice_its_trace_and_its_result_and_the_worst_status_is_the_fleets():
    save({"dim.yaml": "variables: {lit: }\ngoals: {shine: {achieve: [lit]}}"})
    save({"logs/lamp.jsonl": "not a trace"})

    done = command("fleet", "courier", "dim.yaml", "--trace", "logs", status=1)
    worse = command("fleet", "courier", "dim.yaml", "lamp.yaml", "--trace=logs", "--json", status=2)

    assert {line[:8] for line in done.stderr.splitlines()} == {"courier ", "dim     "}
    assert "\ndim: failed: shine: " in done.stdout
    assert done.stdout.endswith("agents: 2, ok: 1\n")
    result = json.loads(worse.stdout)
    assert [agent["status"] for agent in result["agents"].values()] == [0, 1, 2]
    assert "not a trace" in result["agents"]["lamp"]["error"] and not result["ok"]
    alone = json.loads(command("run", "courier", "--json", "--trace", "alone.jsonl").stdout)
    assert result["agents"]["courier"] == alone | {"status": 0}
    assert Path("logs/courier.jsonl").read_text() == Path("alone.jsonl").read_text()


def test_an_error_ends_one_agent_and_is_told_at_once_while_the_others_work_on(caplog):
    async def work(name):
        while name == "b" and "a: my own bug" not in caplog.text:  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    def listen(name, event):
        if name == "a":
            raise ValueError("my own bug")

    fleet, robots = lamps(["a", "b"], work)
    outcomes = asyncio.run(fleet.run(robots, on_event=listen))

    assert isinstance(outcomes["a"], ValueError)
    assert outcomes["b"].achieved == ["shine"]


@pytest.mark.parametrize("how", ["stop", "cancel"])
def test_ending_the_fleet_cancels_every_running_action(how):
    names, started, cancelled = [f"lamp-{n}" for n in range(40)], set(), set()

    async def work(name):
        started.add(name)
        if len(started) == len(names):
            fleet.stop() if how == "stop" else task.cancel()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.add(name)

    async def run():
        nonlocal task
        task = asyncio.create_task(fleet.run(robots))
        await asyncio.wait([task])
        assert cancelled == set(names)
        assert task.cancelled() == (how == "cancel")

    (fleet, robots), task = lamps(names, work), None
    asyncio.run(run())


def test_a_fleet_stopped_early_starts_nothing_and_can_run_again():
    fleet, story = gda.load_fleet("lamp.yaml", copies=2), io.StringIO()
    fleet.stop()

    first = asyncio.run(fleet.run(story=story))
    fleet.stop()

    assert ["before it had started" in str(outcome) for outcome in first.values()] == [True, True]
    assert not story.getvalue()
    assert {name: r.ok for name, r in asyncio.run(fleet.run()).items()} == {
        "lamp-1": True,
        "lamp-2": True,
    }


def test_over_a_broker_each_has_its_own_journal_and_one_signal_stops_all(processes, broker):
    processes.gda("sim", "lamp.yaml", "--broker", broker.url, "--name", "lamp-2")
    options = "--broker", broker.url, "--state", "state", "--json"
    fleet = processes.gda("fleet", "lamp.yaml", "--copies", 3, *options).says("achieved  shine")
    until(lambda: fleet.err.count("shine: achieve lit") == 3)
    options = "--broker", broker.url, "--name", "lamp-3", "--state", "state"
    processes.gda("run", "lamp.yaml", *options).ends(2).says("another agent is running")

    fleet.terminate()

    agents = fleet.ends(0).result["agents"]
    assert [agent["unfinished"] for agent in agents.values()] == [["shine"], [], ["shine"]]
    assert sorted(path.name[:6] for path in Path("state").glob("*.sqlite")) == list(agents)


def test_with_restart_agents_outwait_a_broker_that_comes_late(processes, tmp_path):
    broker = Mosquitto(tmp_path)
    arguments = "fleet", "lamp.yaml", "--names", "a, b", "--broker", broker.url
    assert "b: error: cannot use the broker" in processes.gda(*arguments).ends(4).out
    fleet = processes.gda(*arguments, "--restart", "100ms").says("starting again in 0.1s")

    with broker:
        until(lambda: fleet.err.count("shine: achieve lit") == 2)
        fleet.terminate()
        assert fleet.ends(0).out.endswith("agents: 2, ok: 2\n")


def test_the_limit_on_open_files_is_raised_or_else_named(processes):
    def run(soft, hard):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

        options = "--copies", 40, "--trace", "logs", "-q"
        return processes.gda("fleet", "lamp.yaml", *options, preexec_fn=limit)

    run(20, 20).ends(2).says("and the limit is 20; raise it with `ulimit -n`")
    assert not Path("logs").exists()
    run(20, 1024).ends(0)


def test_the_limit_on_traces_is_for_all_together():
    for _ in range(3):
        command("fleet", "courier", "--copies", 4, "--trace", "logs", "--trace-limit", "60kB")

    assert 45_000 < sum(path.stat().st_size for path in Path("logs").glob("*.jsonl")) <= 60_000


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("lamp.yaml twin.yaml", "two agents are called 'lamp' (lamp.yaml and twin.yaml)"),
        ("lamp.yaml --names a,b,A", "two agents are called 'A'"),
        ("lamp.yaml --names a,../b", "cannot be a name"),
        ("lamp.yaml --names ,", "needs a name"),
        ("lamp.yaml courier --names a,b", "names are for one file"),
        ("lamp.yaml --copies 1000000000", "at most 10,000"),
        ("lamp.yaml curier", "did you mean 'courier'"),
        ("--shared lamp.yaml twin.yaml odd.yaml", "odd.yaml:1:7: 'a b' cannot be a name"),
        ("empty", "no agent's YAML file"),
        ("lamp.yaml --trace lamp.yaml", "need a folder"),
        ("lamp.yaml --copies 9 --trace logs --trace-limit 50kB", "each agent 10 kB"),
        ("lamp.yaml --trace logs --trace-limit lots", "100MB"),
        ("lamp.yaml --trace-limit 1GB", "needs --trace"),
        ("lamp.yaml --no-state --fresh", "neither"),
        ("lamp.yaml --restart 5s", "needs --broker"),
    ],
)
def test_bad_input_is_refused_before_any_agent_starts(arguments, advice):
    save({"twin.yaml": "include: [lamp.yaml]", "odd.yaml": "name: a b", "empty/notes.txt": ""})

    refused = command("fleet", *arguments.split(), status=2)

    assert advice in refused.stderr
    assert "shine" not in refused.stderr


def test_robots_must_match_the_agents():
    fleet = gda.load_fleet("lamp.yaml", names=["a", "b"])

    for robots, said in ({"a": gda.Robot()}, "'b' has no robot"), (gda.Robot(), "its own robot"):
        with pytest.raises(gda.InputError, match=said):
            asyncio.run(fleet.run(robots))


def test_each_commands_its_own_devices_and_no_two_the_same(broker):
    plug = "mqtt: {devices: {plug: {actions: {light: {topic: %s/set, confirm: false}}}}}"
    save({"a.yaml": plug % "a", "b.yaml": plug % "b"})
    vehicle = Path(__file__).parents[1] / "examples/vda5050/vehicle.yaml"
    for files in ("lamp.yaml", "a.yaml"), ("warehouse", vehicle):
        arguments = "fleet", "--shared", *files, "--copies", 2, "--broker", broker.url
        assert "would command the same device" in command(*arguments, status=2).stderr

    async def run():
        fleet = gda.load_fleet("a.yaml", "b.yaml", shared="lamp.yaml")
        async with aiomqtt.Client("127.0.0.1", broker.port) as client, asyncio.timeout(30):
            await client.subscribe("+/set")
            running = asyncio.create_task(fleet.run(gda.Broker(broker.url)))
            heard = [(await anext(client.messages)).topic.value for _ in "ab"]
            fleet.stop()
            await running
        return sorted(heard)

    assert asyncio.run(run()) == ["a/set", "b/set"]
