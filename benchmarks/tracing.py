"""What a trace costs, in CPU time: python benchmarks/tracing.py [REPEATS]

Runs with and without a trace take turns, and the quickest of each counts. The simulator's own time
is taken out, so that the share is of the agent's cycle alone. Starting is timed apart.
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from cycles import shuttle

import gda
from gda.assembly.sources import roots_of
from gda.runtime.checkpoints.saving import save
from gda.runtime.simulated import SimulatedTransport

MOST = 0.3


class Playback(SimulatedTransport):
    """Gives the agent what the simulator gave it once, at no cost."""

    def __init__(self, world, tape):
        super().__init__(world)
        self._tape, self._is_new, self._more = tape, not tape, True
        self._turns, self.began = iter(tape), 0.0

    def send(self, leaf, payload):
        if self._is_new:
            super().send(leaf, payload)

    def has_more(self):
        return self._more

    @property
    def drained(self):
        return super().drained if self._is_new else self._drained

    async def open(self):
        self._drained = False
        await super().open()

    async def receive(self, until):
        self.began = self.began or time.process_time()
        if self._is_new:
            delivery = await super().receive(until)
            self._tape.append((delivery, self._time, super().has_more(), self.drained))
        delivery, self._time, self._more, self._drained = next(self._turns)
        return delivery


def readings():
    """The cheapest cycles there are: a sensor's stream, on which nothing depends."""
    return gda.define(
        variables={"level": {"value": "number"}},
        initial=["level = 0"],
        simulation={"surprises": [{"every": "1s", "times": 5000, "set": ["level += 1"]}]},
    )


def timed(knowledge, tape, trace):
    """Seconds to start, seconds for the cycles, and their number."""
    link = Playback(gda.Simulator().world(knowledge), tape)
    agent, start = gda.Agent(knowledge), time.process_time()
    result = asyncio.run(agent.run(link, trace=trace))
    return link.began - start, time.process_time() - link.began, result.cycles


def checkpoint(knowledge):
    """Seconds to take one, at the end of a run."""
    agent = gda.Agent(knowledge)
    cycle = agent.cycle()
    agent.cycle = lambda: cycle
    asyncio.run(agent.run(duration=100))
    save(cycle, roots_of(knowledge))
    start = time.process_time()
    assert save(cycle, roots_of(knowledge))
    return time.process_time() - start


def main(repeats):
    worlds = {"readings alone": readings()}
    worlds |= {name: gda.load(name) for name in ("marsworld", "quarry", "warehouse")}
    worlds |= {f"shuttle, {rooms:,} rooms": shuttle(rooms, 500) for rooms in (10, 1000, 30_000)}
    print("| World | A cycle | Traced | Cost | Start | Traced | A checkpoint |")
    print("|---|---|---|---|---|---|---|")
    worst = 0
    for name, knowledge in worlds.items():
        tape, off, on = [], [], []
        timed(knowledge, tape, None)
        for _ in range(repeats):
            with tempfile.TemporaryDirectory() as folder:
                off.append(timed(knowledge, tape, None))
                on.append(timed(knowledge, tape, Path(folder, "run.jsonl")))
        (start, plain, cycles), (opening, traced, same) = (map(min, *runs) for runs in (off, on))
        assert cycles == same
        worst = max(worst, traced / plain - 1)
        cells = [f"{seconds / cycles * 1e6:,.0f} µs" for seconds in (plain, traced)]
        cells += [f"{traced / plain - 1:.0%}"]
        cells += [f"{seconds * 1e3:.1f} ms" for seconds in (start, opening, checkpoint(knowledge))]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return worst > MOST


if __name__ == "__main__":
    sys.exit(main(max(int(sys.argv[1]), 2) if sys.argv[1:] else 9))
