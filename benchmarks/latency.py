"""From an observation to the next command over Mosquitto, beside a bare aiomqtt round trip.

One client plays the robot for two other processes in turn: `gda run` with its trace on, and a
program that only answers each observation with a command. Both see the same messages at QoS 1.
"""

import asyncio
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import aiomqtt

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from mosquitto import Mosquitto

BLOCKS, ROUNDS_A_BLOCK, WARM_UP = 20, 25, 2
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


def connect(port):
    nodelay = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return aiomqtt.Client("127.0.0.1", port, socket_options=[nodelay])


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
    file = folder / "sentry.yaml"
    file.write_text(SENTRY.format(zones=", ".join(f"z{i}" for i in range(zones))))
    times = {"sentry": [], "bare": []}
    async with connect(broker.port) as client:
        await client.subscribe([("gda/+/command", 1), ("gda/+/sense", 1)])
        robot = Robot(client, pause)
        listener = asyncio.create_task(robot.listen())
        peers = [
            start("-m", "gda", "run", file, "--broker", broker.url, "--trace", folder / "t.jsonl"),
            start(__file__, "echo", str(broker.port)),
        ]
        try:
            ready = set()
            while len(ready) < 2:
                ready.add(await robot.answer((await robot.inbox.get())[1]))
            for block in range(BLOCKS + WARM_UP):
                for name, samples in times.items():
                    for i in range(ROUNDS_A_BLOCK):
                        sample = await robot.round(name, f"z{(block * ROUNDS_A_BLOCK + i) % zones}")
                        samples += [sample] * (block >= WARM_UP)
        finally:
            listener.cancel()
            for peer in peers:
                peer.terminate()
                peer.wait()
    return times


def start(*arguments):
    quiet = subprocess.DEVNULL
    return subprocess.Popen([sys.executable, *arguments], stdout=quiet, stderr=quiet)


def main():
    print("| Zones | Link | From | gda: median, 95% (ms) | Bare: median, 95% (ms) | Ratio |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for zones, (link, pause) in product([10, 10_000], PAUSES.items()):
        with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder)) as broker:
            times = asyncio.run(compare(Path(folder), broker, zones, pause))
        for column, case in enumerate(["an observation that raises a goal", "an action's result"]):
            ours, bare = (
                statistics.quantiles([sample[column] * 1e3 for sample in samples], n=20)
                for samples in times.values()
            )
            ratios.append(ours[9] / bare[9])
            cells = [f"{ms[9]:.2f}, {ms[18]:.2f}" for ms in (ours, bare)]
            print(f"| {zones:,} | {link} | {case} | {' | '.join(cells)} | {ratios[-1]:.2f} |")
    return 0 if max(ratios) <= TARGET else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(echo(int(sys.argv[2]))) if sys.argv[1:2] == ["echo"] else main())
