"""Replay on every bundled world: python benchmarks/replay.py [SEEDS] [WORLD]...

Each run is recorded here, and replayed by `gda replay` in a process with another hash seed and
time zone. Every fifth is also replayed from checkpoints, and with an input changed. `faults`
stands for missions with crashes on virtual time, and `mosquitto` for some in real time.
"""

import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from mosquitto import Mosquitto
from ordeal.missions import COURIER, KITCHEN, VALVES
from ordeal.real import Shooting
from paho.mqtt.publish import single
from processes import Processes, until
from recording import record, tails, through_faults, write

import gda
from gda.domains.catalogue import bundled

LEARNING = {"expectations": True, "methods": True, "templates": True}
SECONDS = {"greenhouse": 12 * 3600}
"""Of simulated time; the others get 300."""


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


class TracedShooting(Shooting):
    def _start_agent(self):
        options = "--broker", self._broker.url, "--state", "state", "--trace", "run.jsonl"
        self._agent = self._processes.gda("run", self.mission.source, *options)


def with_failure(trace):
    """The first action that succeeded has failed."""
    lines = list(gda.read_trace(trace))
    ids = {line["id"] for line in lines if line["event"] == "action-dispatched"}
    for line in lines:
        if line["event"] == "result-received" and line["id"] in ids:
            line["status"] = "failed" if line["status"] == "succeeded" else "succeeded"
            return write(trace.with_name("changed.json"), lines)
    return None


def simulated(name, seed, path):
    """Odd seeds have learners on, and every other one of those has run before."""
    agent = gda.Agent(gda.load(name, seed=seed, learning=LEARNING if seed % 2 else None))
    if seed % 4 == 3:
        record(agent, None, seed + 1, 100)
    return record(agent, path, seed, SECONDS.get(name, 300))


def with_devices(folder):
    """`gda run` over Mosquitto, killed while a valve opens, and started again."""
    logging.getLogger("paho").setLevel(logging.CRITICAL)  # `single` logs its own disconnecting.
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
        second = processes.gda("run", *options)
        until(lambda: say("garden/herbs/valve", "ON") or "achieved" in second.err)
        second.terminate()
        second.wait()


def over_mosquitto(seed, path):
    """The agent gets `kill -9`, and so does the broker."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if seed % 4 == 3:
            with_devices(folder)
        else:
            mission, victims = (COURIER, KITCHEN, VALVES)[seed % 4], ["agent", "broker", "agent"]
            TracedShooting(mission, seed, victims, folder).play()
        for file in folder.glob("run*.jsonl"):
            shutil.move(file, path.with_name(file.name.replace("run", path.stem)))
    return path


def check(name, seeds, folder):
    counts = Counter()
    make = {"faults": through_faults, "mosquitto": over_mosquitto}.get(name)
    for seed in seeds:
        trace = (make or partial(simulated, name))(seed, folder / f"{seed}.jsonl")
        if seed % 5 == 0:
            for number, tail in enumerate(tails(trace, 3)):
                tail.rename(folder / f"{seed}-tail-{number}.jsonl")
            if changed := with_failure(trace):
                counts["changed"] += 1
                counts["caught"] += not gda.replay(changed)
    env = os.environ | {"PYTHONHASHSEED": "4321", "TZ": "Pacific/Auckland"}
    command = [sys.executable, "-m", "gda", "replay", "--json", str(folder)]
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False)
    runs = json.loads(done.stdout)["runs"]
    assert len(runs) >= len(seeds)
    for run in runs:
        kind = "tails" if run["first"] > 1 else "runs"
        counts[kind] += 1
        counts[f"{kind} match"] += not run["divergence"]
        counts["inputs"] += run["inputs"]
        if run["divergence"]:
            print(gda.replay(run["file"]), run["divergence"], sep="\n", file=sys.stderr)
    return counts


def main(seeds, names):
    totals = Counter()
    print("| World | Runs that match | From a checkpoint | Changed input caught | Inputs |")
    print("|---|---|---|---|---|")
    pairs = ("runs match", "runs"), ("tails match", "tails"), ("caught", "changed")
    for name in [*names, "all"]:
        chosen = range(min(seeds, 8) if name == "mosquitto" else seeds)
        with tempfile.TemporaryDirectory() as folder:
            counts = check(name, chosen, Path(folder)) if name != "all" else totals.copy()
        totals += counts
        shares = " | ".join(f"{counts[part]}/{counts[whole]}" for part, whole in pairs)
        print(f"| {name} | {shares} | {counts['inputs']:,} |", flush=True)
    return any(totals[part] != totals[whole] for part, whole in pairs)


if __name__ == "__main__":
    worlds = sys.argv[2:] or [*bundled(), "faults", "mosquitto"]
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100, worlds))
