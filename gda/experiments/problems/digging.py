"""Digging: uncover the lowest block of the tallest tower, in the blocks domain."""

from random import Random

from gda.experiments.problems import blocks
from gda.experiments.problems.building import piles, stacked
from gda.knowledge.values import Json

DOMAIN = blocks.DOMAIN


def generate(dice: Random, size: int) -> dict[str, Json]:
    """`size` blocks, at least two, in up to three towers."""
    names = [f"b{i}" for i in range(size)]
    towers = piles(dice, names)
    ends = [fact for tower in towers for fact in (f"clear {tower[0]}", f"on-table {tower[-1]}")]
    return {
        "objects": {"block": names},
        "initial": [*stacked(towers), *ends, "hand-empty"],
        "goals": {"dig": {"achieve": [f"clear {max(towers, key=len)[-1]}"]}},
    }
