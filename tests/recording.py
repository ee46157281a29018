"""Traces to replay, for the tests and the benchmarks."""

import asyncio
import json
from functools import partial

from ordeal import schedules

import gda
from gda.assembly.replay import cycle_of
from gda.assembly.sources import knowledge_of, roots_of
from gda.cycle.events import Input
from gda.runtime.checkpoints.restoring import restore
from gda.runtime.checkpoints.saving import save
from gda.runtime.records import entry_of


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


def write(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def tails(trace, count, length=2000):
    """The trace as if it had been rotated, at up to `count` places, and its start deleted."""
    lines = list(gda.read_trace(trace))
    started, entries = lines[0], list(map(entry_of, lines))
    inputs = [i for i, entry in enumerate(entries) if isinstance(entry.event, Input)]
    knowledge, is_due = knowledge_of(started), False
    cycle = cycle_of(started, knowledge)
    if started.get("checkpoint"):  # What learners had in hand from an earlier run.
        restore(cycle, roots_of(knowledge), started["checkpoint"])
    heading = {key: started[key] for key in ("name", "run", "knowledge", "settings", "sources")}
    heading |= {"event": "segment-started", "segment": 2, "started": started["time"]}
    for number, i in enumerate(inputs):
        is_due |= number > 0 and not number % (len(inputs) // (count + 1) + 1)
        if is_due and (checkpoint := save(cycle, roots_of(knowledge))):
            place = {"seq": lines[i]["seq"], "time": lines[i]["time"], "checkpoint": checkpoint}
            yield write(trace.with_name("tail.json"), [heading | place, *lines[i : i + length]])
            is_due = False
        cycle.step(entries[i].event, entries[i].time)
