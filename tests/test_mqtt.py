"""A broker, a robot and an agent as three processes."""

import json
import os
import queue
import signal
import subprocess
from pathlib import Path

import paho.mqtt.client as mqtt
import pytest
from mosquitto import Mosquitto, free_port
from processes import until

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(params=["gda sim", "paho robot"])
def robot(request, processes, broker, design_courier):
    def start(surprise="calm"):
        if request.param == "paho robot":
            return processes.python(EXAMPLES / "paho_robot.py", broker.port, surprise)
        scenario = EXAMPLES / "scenarios" / f"{surprise}.yaml"
        return processes.gda("sim", design_courier, "--broker", broker.url, "--scenario", scenario)

    return start


@pytest.fixture
def agent(processes, broker, design_courier):
    options = "--broker", broker.url, "--until-done", "--json", "--trace", "run.jsonl"
    return lambda: processes.gda("run", design_courier, *options)


@pytest.fixture
def succeeded(tmp_path):
    def steps():
        trace = map(json.loads, (tmp_path / "run.jsonl").read_text().splitlines())
        return [
            e["step"] for e in trace if e["event"] == "action-ended" and e["status"] == "succeeded"
        ]

    return steps


class Listener:
    """A plain paho client that hears everything under gda/."""

    def __init__(self, broker):
        self.heard, ready = [], queue.Queue()
        self.client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, message: self.heard.append(message)
        client.on_subscribe = lambda *_: ready.put(None)
        client.connect("127.0.0.1", broker.port)
        client.subscribe("gda/#", qos=1)
        client.loop_start()
        ready.get(timeout=10)

    def publish(self, leaf, payload, retain=False):
        self.client.publish(f"gda/courier/{leaf}", payload, 1, retain).wait_for_publish(10)

    def on(self, leaf):
        return [json.loads(m.payload) for m in self.heard if m.topic == f"gda/courier/{leaf}"]


@pytest.fixture
def listener(broker):
    listening = Listener(broker)
    yield listening
    listening.client.disconnect()
    listening.client.loop_stop()


@pytest.mark.parametrize(
    ("surprise", "sign"),
    [
        ("blocked", "room-blocked hall"),
        ("slip", "parcel-slipped sample"),
        ("drain", "charge dock"),
        ("jam", "retry     pick sample store"),
    ],
)
def test_the_sample_is_delivered_through(robot, agent, succeeded, surprise, sign):
    robot(surprise)
    run = agent().ends(0)

    assert "deliver-sample" in run.result["achieved"]
    assert sign in run.err
    assert succeeded()[-1] == "drop sample lab"


def test_a_flat_battery_is_named_and_the_status_is_1(robot, agent):
    robot("flat")
    run = agent().ends(1)

    assert "deliver-sample" in run.result["failed"]
    assert "needs battery >= 5 (battery is 3)" in run.err


def test_a_broker_restart_loses_nothing_and_repeats_nothing(robot, agent, broker, succeeded):
    robot()
    run = agent().says("drive hall store\n")
    broker.stop()
    run.says("reconnecting")
    broker.start()

    assert run.ends(0).result["achieved"] == ["deliver-sample"]
    assert len(succeeded()) == len(set(succeeded())) == 5


def test_the_agent_may_start_before_the_robot(robot, agent):
    run = agent().says("for the robot to answer")
    robot()

    assert run.ends(0).result["achieved"] == ["deliver-sample"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_the_running_action_and_says_offline(processes, broker, listener, number):
    calm = EXAMPLES / "scenarios" / "calm.yaml"
    processes.gda("sim", "courier", "--broker", broker.url, "--speed", 0.05, "--scenario", calm)
    run = processes.gda("run", "courier", "--broker", broker.url, "--json")
    [command] = until(lambda: listener.on("command"))

    run.send_signal(number)

    assert run.ends(0).result["unfinished"] == ["deliver-sample"]
    assert (command["id"], "cancelled") in [(r["id"], r["status"]) for r in listener.on("result")]
    until(lambda: listener.on("agent")[-1] == {"status": "offline"})
    assert {told["status"] for told in listener.on("agent")[:-1]} == {"online"}


def test_a_killed_agent_leaves_its_will_and_nothing_else_is_retained(processes, broker, listener):
    processes.gda("sim", "courier", "--broker", broker.url)
    run = processes.gda("run", "courier", "--broker", broker.url, "--publish-trace").says(
        "achieved"
    )
    run.kill()
    until(lambda: listener.on("agent")[-1] == {"status": "offline"})
    assert {m.qos for m in listener.heard if m.topic.endswith("/trace")} == {0}
    assert {m.qos for m in listener.heard if not m.topic.endswith("/trace")} == {1}

    late = Listener(broker)
    late.publish("marker", "{}")
    until(lambda: late.on("marker"))
    late.client.disconnect()
    late.client.loop_stop()
    assert {m.topic for m in late.heard if m.retain} == {"gda/courier/agent", "gda/courier/robot"}


def test_rubbish_and_retained_messages_are_traced_and_ignored(
    processes, broker, listener, tmp_path
):
    listener.publish("goal", '{"name": "stale", "task": "recharge"}', retain=True)
    options = "--broker", broker.url, "--until-done", "--json", "--trace", "run.jsonl"
    run = processes.gda("run", "courier", *options)
    until(lambda: listener.on("sense"))
    rubbish = [b"", b"\xff\xfe", b"[1]", b"{", b"[" * 100_000, b"null", b'"\\ud800"']
    for payload in rubbish:
        listener.publish("observe", payload)
    listener.publish("observe", '\ufeff{"facts": {"battery": NaN, "blocked hall": true}}')
    processes.python(EXAMPLES / "paho_robot.py", broker.port)

    assert run.ends(0).result["achieved"] == ["deliver-sample"]
    kinds = [
        json.loads(line)["event"] for line in (tmp_path / "run.jsonl").read_text().splitlines()
    ]
    assert kinds.count("message-ignored") == len(rubbish) + 1
    assert kinds.count("fact-dropped") == 1
    assert "do        drive dock yard" in run.err


def test_an_operator_adds_lists_waits_for_and_drops_goals(processes, broker):
    def goal(*arguments):
        return processes.gda("goal", *arguments, "--broker", broker.url)

    assert "no agent is online" in goal("list").ends(2).err
    goal("list", "--agent", "courier", "--timeout", "300ms").ends(3)
    processes.python(EXAMPLES / "paho_robot.py", broker.port)
    processes.gda("run", "courier", "--broker", broker.url).says("goal")

    assert goal("wait", "deliver-sample").ends(0).out == "deliver-sample: achieved\n"
    assert (
        goal("add", "home", "--achieve", "position = dock", "--wait").ends(0).out
        == "home: achieved\n"
    )
    assert "did you mean 'lab'" in goal("add", "x", "--achieve", "position = labb").ends(2).out
    goal("add", "dream", "--achieve", "charger lab").ends(0)
    assert "dream: blocked" in goal("list").ends(0).out
    goal("drop", "dream").ends(0)
    goal("wait", "dream").ends(1)
    goal("drop", "dream").ends(2)


@pytest.mark.parametrize("command", ["run", "sim"])
def test_no_broker_at_the_start_is_status_4(processes, command):
    url = f"mqtt://127.0.0.1:{free_port()}"

    assert "cannot use the broker" in processes.gda(command, "courier", "--broker", url).ends(4).err


def test_the_password_comes_from_the_environment_and_is_never_shown(processes, tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "rover", "s3cret"], check=True)
    with Mosquitto(tmp_path, f"password_file {passwords}") as broker:

        def start(password, url=broker.url):
            env = os.environ | {"GDA_MQTT_USERNAME": "rover", "GDA_MQTT_PASSWORD": password}
            return processes.gda("run", "courier", "--broker", url, "--trace", "t.jsonl", env=env)

        assert "wr0ng" not in start("wr0ng").ends(4).err
        assert "s3cret" not in start("", f"mqtt://rover:s3cret@127.0.0.1:{broker.port}").ends(2).err
        start("s3cret").says("for the robot to answer")
        assert "s3cret" not in (tmp_path / "t.jsonl").read_text()
