"""The peak memory of 500 agents in one process, beside 500 bare aiomqtt clients. Linux only.

Each agent is a courier with its own connection, journal and trace, and a simulated robot that has
its own surprises. Each delivers the sample, and is then ordered to carry it to and fro. Where the
sample ends up is read from the simulator.
"""

import asyncio
import json
import re
import sys
import time
from collections import Counter
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import psutil
from beside import PATIENCE, bench, connect, describe_disk, gda, python

from gda import Simulator, load
from gda.runtime.descriptors import allow_open_files
from gda.runtime.protocol import TO_ROBOT
from gda.runtime.simulated import SimulatedRobot
from gda.runtime.transport import Message, Transport

AGENTS = 500
NAMES = [f"courier-{number + 1}" for number in range(AGENTS)]
ERRANDS = ["lab", "store", "lab", "store", "lab"]
TARGET = 500


async def idle(port):
    async with AsyncExitStack() as stack:
        for name in NAMES:
            client = await stack.enter_async_context(connect(port))
            await client.subscribe(f"bare/{name}/#", 1)
        await client.publish("ready", qos=1)
        await asyncio.Event().wait()


class Depot:
    """All the robots and their operator, on one connection."""

    def __init__(self, client):
        self.client, self.outbox, self.left = client, [], {name: list(ERRANDS) for name in NAMES}
        self.counts, courier = Counter(), load("courier")
        self.robots = {
            name: SimulatedRobot(
                Simulator(seed).world(courier), Transport(), partial(self.send, name), speed=1e6
            )
            for seed, name in enumerate(NAMES)
        }

    def send(self, name, leaf, payload):
        self.outbox.append((f"gda/{name}/{leaf}", json.dumps(payload)))

    async def serve(self):
        async for message in self.client.messages:
            _, name, leaf = message.topic.value.split("/")
            robot, said = self.robots[name], json.loads(message.payload)
            self.counts[leaf] += 1
            if leaf in TO_ROBOT:
                robot.handle(Message(leaf, said))
                while robot.due() < float("inf"):
                    robot.tick()
            elif said["name"].startswith("deliver") and said["status"] != "accepted":
                self.next_errand(name, said)
            while self.outbox:
                await self.client.publish(*self.outbox.pop(0))
            if not self.left:
                return

    def next_errand(self, name, said):
        assert said["status"] == "achieved", (name, said)
        left = self.left[name]
        assert self.robots[name].world.state.get(("at", "sample", left.pop(0)))
        if left:
            self.send(
                name, "goal", {"name": f"deliver-{len(left)}", "achieve": f"at sample {left[0]}"}
            )
        else:
            del self.left[name]


def peak(process):
    """In MB of a million bytes."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


async def measure(folder, broker, arguments):
    async with connect(broker.port) as client, asyncio.timeout(PATIENCE):
        await client.subscribe([(f"gda/+/{leaf}", 0) for leaf in (*TO_ROBOT, "goal-status")])
        depot, start = Depot(client), time.perf_counter()
        with gda(folder, broker, "fleet", *arguments, "--metrics", 0) as fleet:
            await depot.serve()
            used = psutil.Process(fleet.pid)
            seconds, cpu = time.perf_counter() - start, sum(used.cpu_times()[:2])
            links = [c for c in used.net_connections() if c.raddr and c.raddr.port == broker.port]
            assert len(links) == len(list(folder.glob("state/*.sqlite"))) == AGENTS
            megabytes, files = peak(fleet), used.num_fds()
            fleet.terminate()
            assert await asyncio.to_thread(fleet.wait) == 0
    return megabytes, f"{depot.counts['command']:,} | {seconds:.0f}, {cpu:.0f} | {files:,}"


async def measure_bare(folder, broker):
    async with connect(broker.port) as client, asyncio.timeout(PATIENCE):
        await client.subscribe("ready", 1)
        with python(folder, __file__, "idle", broker.port) as bare:
            await anext(client.messages)
            return peak(bare)


def own_files(folder, text):
    (folder / "robots").mkdir()
    for number, name in enumerate(NAMES):
        (folder / "robots" / f"{name}.yaml").write_text(text.format(number))
    return "--shared", "courier", folder / "robots"


FLEETS = {
    "One file under 500 names": lambda _: ("courier", "--copies", AGENTS),
    "A deployment file each": partial(own_files, text="agent: {{silence: 1{}0s}}"),
    "Knowledge of its own each": partial(own_files, text="objects: {{parcel: [box{}]}}"),
}


def main():
    allow_open_files(2 * AGENTS, "the broker")
    print(describe_disk())
    print("| 500 of | Peak memory (MB) | Actions | Seconds, CPU seconds | Open files |")
    print("|---|---|---|---|---|")
    with bench() as (folder, broker):
        print(f"| Bare clients, idle | {asyncio.run(measure_bare(folder, broker)):.0f} | | | |")
    peaks = []
    for title, arguments in FLEETS.items():
        with bench() as (folder, broker):
            megabytes, rest = asyncio.run(measure(folder, broker, arguments(folder)))
        print(f"| {title} | {megabytes:.0f} | {rest} |", flush=True)
        peaks.append(megabytes)
    return 0 if max(peaks) < TARGET else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(idle(int(sys.argv[2]))) if sys.argv[1:2] == ["idle"] else main())
