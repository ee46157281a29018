"""Lays out the quarry: each site's ground, and the length of each track."""

from __future__ import annotations

from itertools import combinations
from random import Random
from typing import Any

SITES = "pit crusher screen washer stockpile tip gate siding ramp pond yard bench".split()  # noqa: SIM905
SURFACES = "firm", "gravel", "clay"


def layout(seed: int) -> dict[str, Any]:
    dice = Random(f"quarry {seed}")
    grounds = dice.sample(SURFACES * 4, len(SITES))
    facts = [f"ground {site} = {ground}" for site, ground in zip(SITES, grounds, strict=True)]
    facts += [f"length {a} {b} = {dice.uniform(2, 8):.1f}" for a, b in combinations(SITES, 2)]
    facts += [f"height {site} = {dice.randrange(100)}" for site in SITES]
    facts += [f"lit {site}" for site in SITES if dice.random() < 0.5]
    return {"initial": facts}
