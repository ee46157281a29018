"""Marsworld's map, which YAML cannot say: a grid, with lights scattered by the seed."""

from random import Random
from typing import Any

SIZE = 10
LIGHTS_OF_EACH_KIND = 25
NEEDED = 6


def layout(seed: int) -> dict[str, Any]:
    tiles = {(x, y): f"t{x}-{y}" for x in range(SIZE) for y in range(SIZE)}
    initial = [f"needed = {NEEDED}", f"position = {tiles[SIZE // 2, SIZE // 2]}"]
    for (x, y), tile in tiles.items():
        initial += [f"x {tile} = {x}", f"y {tile} = {y}"]
        around = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
        initial += [f"next-to {tile} {tiles[cell]}" for cell in around if cell in tiles]
    objects = {"tile": list(tiles.values())}
    # Not the simulator's stream of numbers, though it has the same seed.
    vacant = Random(f"layout {seed}").sample(objects["tile"], len(tiles))
    for kind in "beacon", "fire", "flare":
        objects[kind] = [f"{kind}{i + 1}" for i in range(LIGHTS_OF_EACH_KIND)]
        for light in objects[kind]:
            initial += [f"place {light} = {vacant.pop()}", f"kind {light} = {kind}s"]
            initial.append(f"not lit {light}")
    return {"objects": objects, "initial": initial}
