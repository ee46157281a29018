"""Building: towers out of blocks that all lie on the table, in the blocks domain."""

from itertools import pairwise
from random import Random

from gda.experiments.problems import blocks
from gda.knowledge.values import Json

DOMAIN = blocks.DOMAIN


def generate(dice: Random, size: int) -> dict[str, Json]:
    """`size` blocks, at least two, for up to three towers. The goal is in a random order."""
    names = [f"b{i}" for i in range(size)]
    goal = stacked(piles(dice, names))
    return {
        "objects": {"block": names},
        "initial": [
            *[f"{fact} {b}" for b in names for fact in ("clear", "on-table")],
            "hand-empty",
        ],
        "goals": {"build": {"achieve": dice.sample(goal, len(goal))}},
    }


def piles(dice: Random, names: list[str]) -> list[list[str]]:
    """Up to three towers, each from its top down. At least one has two blocks."""
    order = dice.sample(names, len(names))
    cuts = dice.sample(range(1, len(names)), dice.randint(0, min(2, len(names) - 2)))
    return [order[start:end] for start, end in pairwise([0, *sorted(cuts), len(names)])]


def stacked(towers: list[list[str]]) -> list[str]:
    return [f"on {upper} {lower}" for tower in towers for upper, lower in pairwise(tower)]
