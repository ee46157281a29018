"""The bundled missions: routing time, memory as pallets come and go, and a virtual week."""

import asyncio
import random
import resource
import statistics
import time

import gda
from gda.assembly.planning import wanted
from gda.planners.hierarchical import HierarchicalPlanner
from gda.planners.planner import Planning

ROUTES = 1000
ORDERS = 15_000


def routing():
    """Between random nodes, with one planner for all routes, as in an agent."""
    warehouse, dice = gda.load("warehouse"), random.Random(0)
    state, planner = warehouse.model.initial.copy(), HierarchicalPlanner(warehouse.model)
    times = []
    for _ in range(ROUTES):
        source, target = dice.sample(state.members("node"), 2)
        state.set(("position",), source)
        state.commit()
        start = time.perf_counter()
        [request] = wanted(warehouse.model, achieve=f"position = {target}").values()
        plan = Planning(planner(state, request), 10**9).advance(10**9)
        times.append((time.perf_counter() - start) * 1e3)
        assert plan.steps[-1].args[1] == target
    marks = statistics.quantiles(times, n=20)
    print(f"routing: median {marks[9]:.2f} ms, 95% {marks[18]:.2f} ms, first {times[0]:.1f} ms")


def memory():
    """Peak resident memory after so many orders. Short hauls keep the run to a few minutes."""
    order = {
        "every": "100s",
        "times": ORDERS,
        "add": {"p": "pallet"},
        "set": ["place $p = B5"],
        "goal": {"achieve": ["place $p = A5"]},
    }
    lorry = {"every": "30s", "when": ["place $p = A5"], "forget": ["$p"]}
    marks = {f"order {n}" for n in (100, 1000, 3000, 10_000, ORDERS)}

    def note(event):
        if event["event"] == "goal-achieved" and event["goal"] in marks:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"memory after {event['goal']}: {peak:.1f} MB")

    world = gda.Simulator(scenario={"surprises": [order, lorry]})
    assert asyncio.run(gda.Agent(gda.load("warehouse")).run(world, on_event=note)).ok


def week():
    start = time.perf_counter()
    assert asyncio.run(gda.Agent(gda.load("greenhouse")).run()).ok
    print(f"the greenhouse's week: {time.perf_counter() - start:.2f} s")


def dives():
    survey = gda.load("survey")
    runs = [asyncio.run(gda.Agent(survey).run(gda.Simulator(seed))) for seed in range(1000)]
    assert all(run.ok for run in runs)
    print(f"the survey had the energy to get home in each of {len(runs):,} noisy runs")


if __name__ == "__main__":
    routing()
    week()
    dives()
    memory()
