"""Corridor: fetch a parcel from the far half of a row of rooms, and take it to the near half."""

from itertools import pairwise
from pathlib import Path
from random import Random

from gda.knowledge.values import Json

DOMAIN = Path(__file__).with_suffix(".yaml")


def generate(dice: Random, size: int) -> dict[str, Json]:
    """`size` rooms, at least two. Their names say nothing of their order."""
    rooms = [f"r{i}" for i in range(size)]
    row = dice.sample(rooms, size)
    near, far = row[: size // 2], row[size // 2 :]
    doors = [f"door {a} {b}" for a, b in pairwise(row)]
    return {
        "objects": {"room": rooms},
        "initial": [f"position = {dice.choice(near)}", f"parcel-at {dice.choice(far)}", *doors],
        "goals": {"fetch": {"achieve": [f"parcel-at {dice.choice(near)}"]}},
    }
