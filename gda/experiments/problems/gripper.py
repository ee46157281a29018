"""Gripper: each ball is in a random room, and belongs in another."""

from pathlib import Path
from random import Random

from gda.knowledge.values import Json

DOMAIN = Path(__file__).with_suffix(".yaml")


def generate(dice: Random, size: int) -> dict[str, Json]:
    """`size` objects in all, at least four. Only the smallest problems may have one hand."""
    rooms = [f"r{i}" for i in range(2 + size // 100)]
    hands = ["left", "right"][: 2 if size > 5 else dice.randint(1, size - 3)]
    trips = {f"b{i}": dice.sample(rooms, 2) for i in range(size - len(rooms) - len(hands))}
    facts = [f"at {ball} {start}" for ball, (start, _) in trips.items()]
    return {
        "objects": {"room": rooms, "hand": hands, "ball": list(trips)},
        "initial": [f"position = {dice.choice(rooms)}", *[f"free {h}" for h in hands], *facts],
        "goals": {"tidy": {"achieve": [f"at {ball} {end}" for ball, (_, end) in trips.items()]}},
    }
