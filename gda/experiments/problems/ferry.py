"""Ferry: each car is at a random port, and is wanted at another."""

from pathlib import Path
from random import Random

from gda.knowledge.values import Json

DOMAIN = Path(__file__).with_suffix(".yaml")


def generate(dice: Random, size: int) -> dict[str, Json]:
    """`size` objects in all, at least three. About a tenth of them are ports."""
    ports = [f"p{i}" for i in range(min(dice.randint(2, 3) + size // 10, size - 1))]
    trips = {f"c{i}": dice.sample(ports, 2) for i in range(size - len(ports))}
    facts = [f"at {car} {start}" for car, (start, _) in trips.items()]
    return {
        "objects": {"port": ports, "car": list(trips)},
        "initial": [f"ferry-at {dice.choice(ports)}", "empty", *facts],
        "goals": {"cross": {"achieve": [f"at {car} {end}" for car, (_, end) in trips.items()]}},
    }
