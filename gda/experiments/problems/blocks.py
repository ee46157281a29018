"""Blocks: from random towers to other random towers, with the goal's parts in a random order."""

from pathlib import Path
from random import Random

from gda.knowledge.values import Json

DOMAIN = Path(__file__).with_suffix(".yaml")


def generate(dice: Random, size: int) -> dict[str, Json]:
    """`size` blocks, at least two."""
    blocks = [f"b{i}" for i in range(size)]
    start, tops = _towers(dice, blocks)
    while sorted(goal := _towers(dice, blocks)[0]) == sorted(start):
        pass
    return {
        "objects": {"block": blocks},
        "initial": [*start, *[f"clear {top}" for top in tops], "hand-empty"],
        "goals": {"towers": {"achieve": dice.sample(goal, len(goal))}},
    }


def _towers(dice: Random, blocks: list[str]) -> tuple[list[str], list[str]]:
    """Where each block is, and the tops. Each goes on the table or on any tower, with like odds."""
    facts, tops = [], list[str]()
    for block in dice.sample(blocks, len(blocks)):
        tower = dice.randrange(len(tops) + 1)
        facts.append(f"on {block} {tops.pop(tower)}" if tower < len(tops) else f"on-table {block}")
        tops.append(block)
    return facts, tops
