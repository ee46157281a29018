"""The examples in other people's simulators, judged by those: python benchmarks/simulators.py"""

import argparse
import asyncio
import random
import runpy
import statistics
from collections import Counter, deque
from pathlib import Path

import gymnasium

import gda

EXAMPLES = Path(__file__).parents[1] / "examples"
MAZES = ["DoorKey-8x8-v0", "DoorKey-16x16-v0", "MultiRoom-N4-S5-v1", "LavaCrossingS9N2-v0"]
STRIDES = [(1, 0), (0, 1), (-1, 0), (0, -1)]


def mean(values):
    margin = 1.96 * statistics.stdev(values) / len(values) ** 0.5
    return f"{statistics.mean(values):.3f} +- {margin:.3f}"


async def fetch(seed, **options):
    robot = gda.PyrobosimRobot(EXAMPLES / "pyrobosim" / "world.yaml", seed=seed)
    execute, deeds = robot.body.execute_action, Counter()

    def counted(action, *more):
        result = execute(action, *more)
        deeds[action.type, result.is_success()] += 1
        return result

    robot.body.execute_action = counted
    await gda.Agent(robot.knowledge(EXAMPLES / "pyrobosim" / "mission.yaml"), **options).run(robot)
    lies = {item.name: item.parent.name for item in robot.world.objects}
    is_done = (lies["basil"], lies["old-trowel"]) == ("desk_top", "staging_top")
    return is_done, deeds["pick", False], deeds["open", False] > 0


async def nursery(seeds):
    for label, options in ("the example", {}), ("with retries: 0", {"retries": 0}):
        runs = await asyncio.gather(*(fetch(seed, **options) for seed in seeds))
        done, misses, met = zip(*runs, strict=True)
        print(
            f"pyrobosim, {label}: finished {sum(done)} of {len(runs)}, met the locked door"
            f" {sum(met)}, missed a pick {sum(map(bool, misses))}, misses {mean(misses)}"
        )


def at_random(env, seed):
    dice, ended = random.Random(seed), [False]
    env.reset(seed=seed)
    while not any(ended):
        _, reward, *ended, _ = env.step(dice.choice([0, 1, 2, 3, 5]))
    return reward


def at_best(env, seed):
    """The reward for the fewest steps, by breadth-first search on the true map."""
    env.reset(seed=seed)
    maze = env.unwrapped
    start = tuple(maze.agent_pos), maze.agent_dir, frozenset()
    queue, steps = deque([start]), {start: 0}
    while queue:
        (x, y), heading, cleared = state = queue.popleft()
        ahead = x + STRIDES[heading][0], y + STRIDES[heading][1]
        cell = None if ahead in cleared else maze.grid.get(*ahead)
        moves = [((x, y), (heading + turn) % 4, cleared) for turn in (1, 3)]
        has_key = any(maze.grid.get(*place).type == "key" for place in cleared)
        if cell is None:
            moves.append((ahead, heading, cleared))
        elif cell.type == "goal":
            return 1 - 0.9 * (steps[state] + 1) / maze.max_steps
        elif cell.type == "key" or (cell.type == "door" and (has_key or not cell.is_locked)):
            moves.append(((x, y), heading, cleared | {ahead}))
        for move in moves:
            if move not in steps:
                steps[move] = steps[state] + 1
                queue.append(move)
    return 0.0


def mazes(seeds):
    play = runpy.run_path(str(EXAMPLES / "minigrid" / "explore.py"))["play"]
    for name in MAZES:
        env = gymnasium.make(f"MiniGrid-{name}")
        arms = {
            "gda": [asyncio.run(play(env, seed))[0].reward for seed in seeds],
            "random": [at_random(env, seed) for seed in seeds],
            "best": [at_best(env, seed) for seed in seeds],
        }
        for arm, rewards in arms.items():
            solved = sum(reward > 0 for reward in rewards)
            print(f"{name}, {arm}: solved {solved} of {len(seeds)}, reward {mean(rewards)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    seeds = range(100, 100 + max(parser.parse_args().seeds, 2))
    asyncio.run(nursery(seeds))
    mazes(seeds)
