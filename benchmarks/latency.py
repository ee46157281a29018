"""From an observation to the next command over Mosquitto, beside a bare aiomqtt round trip.

One client plays the robot for two other processes in turn: `gda run` with its journal and trace on,
and a program that only answers each observation with a command. Both see the same messages at
QoS 1. The ratio is of the medians of 30 pairs of blocks, with its 95% interval.
"""

import asyncio
import json
import statistics
import sys
import time
from itertools import product

from beside import BLOCKS, PATIENCE, WARM_UP, bench, connect, describe_disk, gda, python, shown

from gda.experiments.intervals import ratio

ROUNDS_A_BLOCK = 20
PAUSES = {"idle": 0.01, "busy": 0.0}
"""Seconds before each message: from an idle start, as on a robot, and back to back."""
TARGET = 2.0

SENTRY = """
name: sentry
objects:
  zone: [{zones}]
variables:
  position: {{value: zone}}
  alarm: {{args: [zone]}}
actions:
  go: {{params: {{z: zone}}, effects: [position = $z]}}
  silence: {{params: {{z: zone}}, pre: [position = $z, alarm $z], effects: [not alarm $z]}}
methods:
  attend: {{achieves: [not alarm $z], steps: [go $z, silence $z]}}
rules:
  respond: {{when: [alarm $z], goal: {{achieve: [not alarm $z]}}}}
initial: [position = z0]
"""


async def echo(port):
    """The bare peer: the same two commands for each alarm, with nothing decided."""
    async with connect(port) as client:
        await client.subscribe([("gda/bare/observe", 1), ("gda/bare/result", 1)])
        await client.publish("gda/bare/sense", '{"id": "ready", "variables": []}', qos=1)
        async for message in client.messages:
            facts = json.loads(message.payload)["facts"]
            if "position" in facts or any(value is True for value in facts.values()):
                action = "silence" if "position" in facts else "go"
                command = {"id": "bare-1", "action": action, "args": ["z1"], "expires": 2e9}
                await client.publish("gda/bare/command", json.dumps(command), qos=1)


class Robot:
    def __init__(self, client, pause):
        self.client, self.pause, self.inbox = client, pause, asyncio.Queue()

    async def listen(self):
        async for message in self.client.messages:
            self.inbox.put_nowait((time.perf_counter(), message))

    async def send(self, name, leaf, payload):
        await self.client.publish(f"gda/{name}/{leaf}", json.dumps(payload), qos=1)

    async def exchange(self, name, leaf, payload):
        """Seconds from sending this to receiving a command, and the command."""
        await asyncio.sleep(self.pause)
        start = time.perf_counter()
        await self.send(name, leaf, payload)
        while True:
            arrived, message = await self.inbox.get()
            if message.topic.value == f"gda/{name}/command":
                return arrived - start, json.loads(message.payload)
            await self.answer(message)

    async def answer(self, sense):
        name, asked = sense.topic.value.split("/")[1], json.loads(sense.payload)
        await self.send(name, "result", {"id": asked["id"], "status": "succeeded", "facts": {}})
        return name

    async def round(self, name, zone):
        new_goal, go = await self.exchange(name, "observe", {"facts": {f"alarm {zone}": True}})
        arrived = {"id": go["id"], "status": "succeeded", "facts": {"position": zone}}
        next_step, silence = await self.exchange(name, "result", arrived)
        assert (go["action"], silence["action"]) == ("go", "silence")
        done = {"id": silence["id"], "status": "succeeded", "facts": {f"alarm {zone}": False}}
        await self.send(name, "result", done)
        return new_goal, next_step


async def compare(folder, broker, zones, pause):
    """For each side, its blocks of samples."""
    file = folder / "sentry.yaml"
    file.write_text(SENTRY.format(zones=", ".join(f"z{i}" for i in range(zones))))
    times = {"sentry": [], "bare": []}
    async with connect(broker.port) as client, asyncio.timeout(PATIENCE):
        await client.subscribe([("gda/+/command", 1), ("gda/+/sense", 1)])
        robot = Robot(client, pause)
        listener = asyncio.create_task(robot.listen())
        with gda(folder, broker, "run", file), python(folder, __file__, "echo", broker.port):
            ready = set()
            while len(ready) < 2:
                ready.add(await robot.answer((await robot.inbox.get())[1]))
            for block in range(BLOCKS + WARM_UP):
                turns = range(block * ROUNDS_A_BLOCK, (block + 1) * ROUNDS_A_BLOCK)
                for name in sorted(times, reverse=block % 2):
                    times[name].append([await robot.round(name, f"z{i % zones}") for i in turns])
        listener.cancel()
    return [blocks[WARM_UP:] for blocks in times.values()]


def main():
    print(describe_disk())
    print("| Objects | Link | From | gda: median, 95% (ms) | Bare: median, 95% (ms) | Ratio |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for zones, (link, pause) in product([10, 10_000], PAUSES.items()):
        with bench() as (folder, broker):
            sides = asyncio.run(compare(folder, broker, zones, pause))
        for column, case in enumerate(["An observation", "A result"]):
            medians, cells = [], []
            for blocks in sides:
                samples = [[sample[column] * 1e3 for sample in block] for block in blocks]
                medians.append([statistics.median(block) for block in samples])
                ms = statistics.quantiles([one for block in samples for one in block], n=20)
                cells.append(f"{ms[9]:.2f}, {ms[18]:.2f}")
            ratios.append(ratio(*medians))
            row = f"{zones:,}", link, case, *cells, shown(ratios[-1])
            print(f"| {' | '.join(row)} |", flush=True)
    return 0 if all(one.value <= TARGET for one in ratios) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(echo(int(sys.argv[2]))) if sys.argv[1:2] == ["echo"] else main())
