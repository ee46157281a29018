"""An agent in MiniGrid, from its own partial view: python explore.py [--env ID] [--episodes N]"""

import argparse
import asyncio
import statistics
import sys
from itertools import product
from pathlib import Path

from minigrid.core.actions import Actions
from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT, STATE_TO_IDX

import gda

HEADINGS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}
WALKABLE = ("empty", "floor", "goal")
ACTIONS = {
    "left": Actions.left,
    "right": Actions.right,
    "forward": Actions.forward,
    "take": Actions.pickup,
    "open": Actions.toggle,
    "unlock": Actions.toggle,
}


def name(x, y):
    return f"x{x}y{y}"


def describe(cell, code):
    """The facts about one cell of the view."""
    kind, colour, state = IDX_TO_OBJECT[code[0]], IDX_TO_COLOR[code[1]], code[2]
    is_open = kind == "door" and state == STATE_TO_IDX["open"]
    facts = {f"free {cell}": kind in WALKABLE or is_open}
    if kind == "goal":
        facts[f"exit {cell}"] = True
    elif kind == "key":
        facts[f"key {cell} {colour}"] = True
    elif kind == "door":
        facts[f"shut {cell}"] = state == STATE_TO_IDX["closed"]
        facts[f"locked {cell} {colour}"] = state == STATE_TO_IDX["locked"]
    return facts


class Mapper:
    """Turns the view ahead into facts. Cells are named from where the episode began."""

    def __call__(self, step):
        if step.action is None:
            self.x, self.y, self.seen = 0, 0, set()
        view, heading = step.observation["image"], list(HEADINGS)[step.observation["direction"]]
        (dx, dy), size = HEADINGS[heading], len(view)
        if step.action == Actions.forward and self.can_advance:
            self.x, self.y = self.x + dx, self.y + dy
        self.cells = []
        self.facts = {"position": name(self.x, self.y), "facing": heading}
        self.facts["escaped"] = step.reward > 0
        for column, row in product(range(size), repeat=2):
            ahead, right = size - 1 - row, column - size // 2
            x, y = self.x + ahead * dx - right * dy, self.y + ahead * dy + right * dx
            code = view[column, row].tolist()
            kind = IDX_TO_OBJECT[code[0]]
            if (ahead, right) == (0, 0):
                # In its own cell the agent sees what it carries.
                self.see(x, y, {f"free {name(x, y)}": True, "laden": kind != "empty"})
                if kind == "key":
                    self.facts[f"carrying {IDX_TO_COLOR[code[1]]}"] = True
            elif kind != "unseen":
                self.see(x, y, describe(name(x, y), code))
            if (ahead, right) == (1, 0):
                self.can_advance = self.facts[f"free {name(x, y)}"] or kind == "lava"
        return self.facts, {"cell": self.cells}

    def see(self, x, y, facts):
        self.facts |= facts
        if (x, y) in self.seen:
            return
        self.seen.add((x, y))
        self.cells.append(name(x, y))
        self.facts[f"unseen {name(x, y)}"] = False
        for heading, (dx, dy) in HEADINGS.items():
            neighbour = name(x + dx, y + dy)
            self.cells.append(neighbour)
            self.facts[f"next {name(x, y)} {heading} {neighbour}"] = True
            self.facts[f"unseen {neighbour}"] = (x + dx, y + dy) not in self.seen


async def play(env, seed, **options):
    robot = gda.GymnasiumRobot(env, Mapper(), ACTIONS, seed=seed)
    agent = gda.Agent(gda.load(Path(__file__).with_name("agent.yaml")))
    return robot, await agent.run(robot, **options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", default="MiniGrid-DoorKey-8x8-v0")
    parser.add_argument("--seed", type=int, default=0, help="of the first episode")
    parser.add_argument("--episodes", type=int, default=1, help="one alone tells its story")
    asked = parser.parse_args()
    story = sys.stderr if asked.episodes == 1 else None
    seeds = range(asked.seed, asked.seed + asked.episodes)
    robots = [asyncio.run(play(asked.env, seed, story=story))[0] for seed in seeds]
    rewards = [robot.reward for robot in robots]
    solved = sum(reward > 0 for reward in rewards)
    margin = 1.96 * statistics.stdev(rewards) / len(rewards) ** 0.5 if rewards[1:] else 0
    print(
        f"solved {solved} of {len(robots)}, reward {statistics.mean(rewards):.3f} +- {margin:.3f},"
        f" steps {statistics.mean(robot.steps for robot in robots):.1f}"
    )
    sys.exit(solved < len(robots))
