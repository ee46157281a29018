"""Cycles a second with the trace going to a file, on worlds of growing size.

A cycle is one input taken through every phase. Times include planning and the simulator, and
leave out reading the knowledge.
"""

import asyncio
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import gda

REPEATS = 5


def shuttle(rooms, trips=2000):
    """A robot shuttles a parcel, which slips now and then. The other rooms are only ballast."""
    names = [f"r{i}" for i in range(rooms)]
    return gda.define(
        objects={"room": names, "parcel": ["box"]},
        variables={
            "position": {"value": "room"},
            "door": {"args": ["room", "room"], "internal": True},
            "holder": {"args": ["parcel"], "value": "room"},
            "carrying": {"args": ["parcel"]},
            "trips": {"value": "number"},
        },
        actions={
            "drive": {
                "params": {"from": "room", "to": "room"},
                "pre": ["position = $from", "door $from $to"],
                "effects": ["position = $to"],
            },
            "pick": {
                "pre": ["holder box = position", "not carrying box"],
                "effects": ["carrying box"],
            },
            "drop": {
                "pre": ["carrying box"],
                "effects": ["not carrying box", "holder box = position", "trips += 1"],
            },
        },
        methods={
            "stay": {"task": "reach $r", "pre": ["position = $r"]},
            "cross": {"task": "reach $r", "pre": ["position = $from"], "steps": ["drive $from $r"]},
            "carry": {
                "task": "trip",
                "pre": ["holder box = $from", "door $from $to", "$to = r0 or $to = r1"],
                "steps": ["reach $from", "pick", "reach $to", "drop"],
            },
        },
        events={
            "slip": {"pre": ["carrying box"], "effects": ["not carrying box"], "probability": 0.1}
        },
        explanations={"slipped": {"observed": ["not carrying $p"]}},
        rules={"again": {"when": [f"trips < {trips}"], "goal": {"task": "trip"}}},
        initial=["position = r0", "holder box = r0", "trips = 0"]
        + [f"door {a} {b}" for pair in pairwise(names) for a, b in (pair, pair[::-1])],
        agent={"retries": 20},
    )


async def timed(runs, folder):
    cycles = actions = 0
    start = time.perf_counter()
    for seed, knowledge in enumerate(runs):
        trace = folder and folder / f"{time.perf_counter_ns()}.jsonl"
        result = await gda.Agent(knowledge).run(gda.Simulator(seed), trace=trace)
        assert result.achieved and not result.failed, result
        cycles, actions = cycles + result.cycles, actions + result.actions
    seconds = time.perf_counter() - start
    return cycles / seconds, actions / seconds


def main():
    workloads = {
        "courier, 200 runs": [gda.load("courier")] * 200,
        "marsworld, 10 runs": [gda.load("marsworld", seed=seed) for seed in range(10)],
        **{f"shuttle, {rooms:,} rooms": [shuttle(rooms)] for rooms in (10, 1000, 30_000)},
    }
    print("| Workload | Cycles a second | Actions a second | Cycles a second, trace off |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, runs in workloads.items():
            on, off = (
                [asyncio.run(timed(runs, where)) for _ in range(REPEATS)]
                for where in (Path(folder), None)
            )
            cells = [
                statistics.median(r[i] for r in rates) for rates, i in ((on, 0), (on, 1), (off, 0))
            ]
            print(f"| {name} | {' | '.join(f'{cell:,.0f}' for cell in cells)} |")


if __name__ == "__main__":
    main()
