"""Readings a second through mapping and monitoring, beside a bare aiomqtt program that drops them.

A kiln is firing. A rule watches every probe, and so does the live plan, whose later steps need each
to be cool. Bursts go to `gda run` and to the bare program in turn, at QoS 0 and faster than either
reads. Every reading differs from that probe's last. A burst ends with one that is too hot, and is
timed until the `cancel` that answers it.

gda coalesces a flood, which would flatter it. So a paced burst waits for an answer after every 800
readings, and only readings that reached the cycle count. The last row, a flood, is not judged.
`python inbound.py JSON` runs only the rows of such paths.
"""

import asyncio
import json
import random
import sys
import time
from itertools import product

import psutil
from beside import BLOCKS, PATIENCE, WARM_UP, bench, connect, describe_disk, gda, python, shown

from gda import read_trace
from gda.experiments.intervals import ratio
from gda.runtime.protocol import TO_ROBOT

BURST, PACED = 4800, 800
PROBES = (20, 1000)
COOL, HOT = 20, 99
TARGET = 0.7

KILN = """
name: kiln
objects:
  probe: [{probes}]
variables:
  heat: {{args: [probe], value: number}}
  logged: {{args: [probe]}}
actions:
  fire: {{timeout: 1h}}
  log: {{params: {{p: probe}}, pre: [heat $p < 90], effects: [logged $p]}}
  vent: {{params: {{p: probe}}, effects: [heat $p = 20]}}
methods:
  batch: {{task: bake, steps: [fire, {steps}]}}
rules:
  too-hot: {{when: [heat $p > 80], goal: {{task: vent $p, priority: 9}}}}
goals:
  pots: {{task: bake}}
agent: {{damping: false}}
"""
MAPPING = "mqtt: {{devices: {{probes: {{delay: 100ms, facts: [{{fact: heat $p, {}}}]}}}}}}"
LIST = b'{"list": true}'
PATHS = {
    "Mapped, a bare number": (
        MAPPING.format("topic: kiln/$p/heat"),
        lambda name, probe, heat: (f"{name}/{probe}/heat", heat),
    ),
    "Mapped, a JSON path": (
        MAPPING.format("topic: kiln/$p/state, path: sensor.celsius"),
        lambda name, probe, heat: (
            f"{name}/{probe}/state",
            {"sensor": {"celsius": heat}, "battery": 97, "linkquality": 120},
        ),
    ),
    "Native `observe`": (
        "",
        lambda name, probe, heat: (f"gda/{name}/observe", {"facts": {f"heat {probe}": heat}}),
    ),
}


async def drop(port, last):
    """The bare peer. It does not even parse what it is sent."""
    async with connect(port) as client:
        await client.subscribe([("bare/#", 1), ("gda/bare/observe", 1), ("gda/bare/goal", 1)])
        await client.publish("gda/bare/command", '{"id": "1", "action": "fire"}', qos=1)
        async for message in client.messages:
            if message.payload == LIST:
                await client.publish("gda/bare/goals", "{}", qos=1)
            elif message.payload == last:
                await client.publish("gda/bare/cancel", '{"id": "1"}', qos=1)
                await client.publish("gda/bare/command", '{"id": "1", "action": "fire"}', qos=1)


def packet(kind, text, rest):
    """MQTT by hand, since a client library could not send faster than it receives."""
    body = len(text).to_bytes(2, "big") + text.encode() + rest
    assert len(body) < 128
    return bytes([kind, len(body)]) + body


class Kiln:
    """The probes, and a native robot for the actions."""

    def __init__(self, client, wire, form, probes):
        self.client, self.wire, self.form, self.probes = client, wire, form, probes
        self.firing = {"kiln": asyncio.Event(), "bare": asyncio.Event()}
        self.caught_up, self.cancelled_at = asyncio.Event(), 0.0

    def packets(self, name, readings):
        sent = (self.form(name, probe, heat) for probe, heat in readings)
        return b"".join(packet(0x30, topic, json.dumps(said).encode()) for topic, said in sent)

    async def serve(self):
        async for message in self.client.messages:
            _, name, leaf = message.topic.value.split("/")
            asked, answer = json.loads(message.payload), {"status": "succeeded"}
            if leaf == "goals":
                self.caught_up.set()
                continue
            if leaf == "cancel":
                self.cancelled_at, answer = time.perf_counter(), {"status": "cancelled"}
            elif leaf == "query" or asked.get("action") == "fire":
                answer = {"status": "running"}
            else:
                probes = asked.get("args") or self.probes
                self.wire.write(self.packets(name, [(probe, COOL) for probe in probes]))
            await self.client.publish(f"gda/{name}/result", json.dumps(asked | answer), qos=1)
            if asked.get("action") == "fire":
                self.firing[name].set()

    async def burst(self, name, process, readings, window):
        """Its seconds on the clock, and of that process's CPU."""
        *parts, last = (
            self.packets(name, readings[i : i + window]) for i in range(0, BURST, window)
        )
        await asyncio.sleep(0.05)
        self.firing[name].clear()
        process = psutil.Process(process.pid)
        cpu, start = sum(process.cpu_times()[:2]), time.perf_counter()
        for part in parts:
            self.caught_up.clear()
            self.wire.write(part + packet(0x30, f"gda/{name}/goal", LIST))
            await self.caught_up.wait()
        self.wire.write(last)
        await self.firing[name].wait()
        assert self.cancelled_at > start
        return self.cancelled_at - start, sum(process.cpu_times()[:2]) - cpu


async def compare(folder, broker, path, size, window):
    (mapping, form), dice = PATHS[path], random.Random(0)
    probes = [f"p{i}" for i in range(size)]
    everyone = [*probes, "flue"]
    steps = ", ".join(f"log {probe}" for probe in everyone)
    file = folder / "kiln.yaml"
    file.write_text(KILN.format(probes=", ".join(everyone), steps=steps) + mapping)
    _, wire = await asyncio.open_connection("127.0.0.1", broker.port)
    wire.write(packet(0x10, "MQTT", b"\x04\x02\x00\x00\x00\x06probes"))
    last, times = json.dumps(form("bare", "flue", HOT)[1]), {"kiln": [], "bare": []}
    async with connect(broker.port) as client, asyncio.timeout(PATIENCE):
        await client.subscribe([(f"gda/+/{leaf}", 1) for leaf in (*TO_ROBOT, "goals")])
        kiln = Kiln(client, wire, form, everyone)
        serving = asyncio.create_task(kiln.serve())
        with (
            gda(folder, broker, "run", file) as agent,
            python(folder, __file__, "drop", broker.port, last) as bare,
        ):
            for firing in kiln.firing.values():
                await firing.wait()
            heats = dict.fromkeys(probes, 300)
            for block in range(BLOCKS + WARM_UP):
                readings = []
                for probe in (probes[i % size] for i in range(BURST - 1)):
                    heats[probe] = (heats[probe] + dice.randrange(1, 400)) % 400
                    readings.append((probe, (300 + heats[probe]) / 10))
                readings.append(("flue", HOT))
                for name, process in [("kiln", agent), ("bare", bare)][:: (-1) ** block]:
                    times[name].append(await kiln.burst(name, process, readings, window))
            await asyncio.sleep(0.2)
        serving.cancel()
    wire.close()
    return [list(zip(*blocks[WARM_UP:], strict=True)) for blocks in times.values()], heats


def monitored(trace, heats):
    """The share of readings that the cycle got, and how many at once. The last must be there."""
    count, cycles, believed = 0, 0, {}
    for event in read_trace(trace):
        if event["event"] == "observed":
            believed |= (facts := event["facts"])
            count += sum(heat != COOL for heat in facts.values())
            cycles += 1
    assert all(believed[f"heat {probe}"] == (300 + heat) / 10 for probe, heat in heats.items())
    return count / (BURST * (BLOCKS + WARM_UP)), count / cycles


def main(only):
    print(describe_disk())
    print("| Path | Probes | Coalesced | In a cycle | gda (1/s) | Bare (1/s) | Ratio | By CPU |")
    print("|---|---|---|---|---|---|---|---|")
    paths, ratios = [path for path in PATHS if only in path], []
    for path, size, window in [*product(paths, PROBES, [PACED]), (paths[0], PROBES[0], BURST)]:
        with bench() as (folder, broker):
            (ours, bare), heats = asyncio.run(compare(folder, broker, path, size, window))
            share, at_once = monitored(folder / "trace", heats)
        taken = f"{1 - share:.1%}", f"{at_once:.0f}"
        if window == PACED:
            ours = [[seconds / share for seconds in times] for times in ours]
            ratios.append(ratio(bare[0], ours[0]).value)
        rates = [f"{BURST * BLOCKS / sum(side[0]):,.0f}" for side in (ours, bare)]
        title = path if window == PACED else f"{path}, in a flood"
        row = title, f"{size:,}", *taken, *rates, *map(shown, map(ratio, bare, ours))
        print(f"| {' | '.join(row)} |", flush=True)
    return 0 if min(ratios) >= TARGET else 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["drop"]:
        asyncio.run(drop(int(sys.argv[2]), sys.argv[3].encode()))
    sys.exit(main("".join(sys.argv[1:])))
