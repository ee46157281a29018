"""Traces to replay, for the tests and the benchmarks."""

import asyncio
import json
from functools import partial

from mosquitto import Mosquitto
from ordeal import schedules
from paho.mqtt.publish import single
from processes import Processes, until

import gda
from gda.assembly.replay import cycle_of
from gda.assembly.sources import knowledge_of, roots_of
from gda.cycle.events import Input
from gda.runtime.checkpoints.saving import save
from gda.runtime.records import entry_of

GARDEN = """
objects: {bed: [herbs]}
variables: {dry: {args: [bed]}, watering: {args: [bed]}}
actions:
  open: {params: {bed: bed}, effects: [watering $bed], repeatable: true}
rules:
  water: {when: [dry $bed], goal: {achieve: [watering $bed]}}
mqtt:
  devices:
    garden:
      facts:
        - {fact: dry $bed, topic: garden/$bed/soil, path: moisture, below: 30}
        - {fact: watering $bed, topic: garden/$bed/valve}
      actions:
        open: {topic: garden/$bed/valve/set, payload: "ON"}
"""


def record(knowledge, path, seed=0, duration=None, scenario=None, **options):
    agent = knowledge if isinstance(knowledge, gda.Agent) else gda.Agent(knowledge, **options)
    robot = gda.Simulator(seed, scenario)
    asyncio.run(agent.run(robot, duration=duration, until_done=duration and True, trace=path))
    return getattr(path, "path", path)


def through_faults(seed, path):
    """A mission with crashes, restarts and a bad network, on virtual time."""
    stage = schedules.seeded(seed)
    begin = stage.begin_life

    def begin_traced(*folders):
        agent, life = begin(*folders)
        agent.run = partial(agent.run, trace=path)
        return agent, life

    stage.begin_life = begin_traced
    stage.play()
    return path


def with_devices(folder):
    """`gda run` over Mosquitto, killed while a valve opens, and started again."""
    (folder / "garden.yaml").write_text(GARDEN)
    with Mosquitto(folder) as broker, Processes(folder) as processes:
        options = "garden.yaml", "--broker", broker.url, "--state", "s", "--trace", "run.jsonl"
        say = partial(single, hostname="127.0.0.1", port=broker.port, qos=1, retain=True)
        say("garden/herbs/valve", "OFF")
        say("garden/herbs/soil", '{"moisture": 22}')
        first = processes.gda("run", *options).says("open herbs")
        until(lambda: "action-dispatched" in (folder / "run.jsonl").read_text())
        first.kill()
        first.wait()
        say("garden/herbs/valve", "ON")
        second = processes.gda("run", *options).says("achieved")
        second.terminate()
        second.wait()
    return folder / "run.jsonl"


def write(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def tails(trace, count, length=2000):
    """The trace as if it had been rotated, at up to `count` places, and its start deleted."""
    lines = list(gda.read_trace(trace))
    started, entries = lines[0], list(map(entry_of, lines))
    inputs = [i for i, entry in enumerate(entries) if isinstance(entry.event, Input)]
    knowledge, is_due = knowledge_of(started), False
    cycle = cycle_of(started | {"checkpoint": None}, knowledge)
    heading = {key: started[key] for key in ("name", "run", "knowledge", "settings", "sources")}
    heading |= {"event": "segment-started", "segment": 2, "started": started["time"]}
    for number, i in enumerate(inputs):
        is_due |= number > 0 and not number % (len(inputs) // (count + 1) + 1)
        if is_due and (checkpoint := save(cycle, roots_of(knowledge))):
            place = {"seq": lines[i]["seq"], "time": lines[i]["time"], "checkpoint": checkpoint}
            yield write(trace.with_name("tail.json"), [heading | place, *lines[i : i + length]])
            is_due = False
        cycle.step(entries[i].event, entries[i].time)
