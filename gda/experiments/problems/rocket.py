"""Rocket: crates for one site. Some are aboard already, and some are to stay where they are."""

from pathlib import Path
from random import Random

from gda.knowledge.values import Json

DOMAIN = Path(__file__).with_suffix(".yaml")


def generate(dice: Random, size: int) -> dict[str, Json]:
    """`size` objects in all, at least three."""
    sites = [f"s{i}" for i in range(2 + size // 50)]
    crates = [f"c{i}" for i in range(size - len(sites))]
    start, end = dice.sample(sites, 2)
    sent = [crate for crate in crates if dice.random() < 0.9] or crates
    facts = {crate: f"at {crate} {dice.choice(sites)}" for crate in crates}
    facts |= {c: f"aboard {c}" if dice.random() < 0.2 else f"at {c} {start}" for c in sent}
    return {
        "objects": {"site": sites, "crate": crates},
        "initial": [f"position = {start}", "fuel", *facts.values()],
        "goals": {"deliver": {"achieve": [f"at {crate} {end}" for crate in sent]}},
    }
