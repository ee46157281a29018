"""Logistics: three or four cities of three or four places, a truck in each, one or two planes."""

from pathlib import Path
from random import Random

from gda.knowledge.values import Json

DOMAIN = Path(__file__).with_suffix(".yaml")


def generate(dice: Random, size: int) -> dict[str, Json]:
    """`size` packages, none of which starts where it belongs. Many bring more cities."""
    cities = [f"city{i}" for i in range(dice.randint(3, 4) + size // 5)]
    within = {city: [f"{city}-{i}" for i in range(dice.randint(3, 4))] for city in cities}
    places = [place for own in within.values() for place in own]
    airports = [dice.choice(own) for own in within.values()]
    planes = [f"plane{i}" for i in range(dice.randint(1, 2))]
    trucks = {f"truck{i}": dice.choice(within[city]) for i, city in enumerate(cities)}
    journeys = {f"package{i}": dice.sample(places, 2) for i in range(size)}
    starts = trucks | {plane: dice.choice(airports) for plane in planes}
    starts |= {package: origin for package, (origin, _) in journeys.items()}
    objects = {"city": cities, "place": places, "airport": airports, "plane": planes}
    return {
        "objects": objects | {"truck": list(trucks), "package": list(journeys)},
        "initial": [f"in-city {place} {city}" for city in cities for place in within[city]]
        + [f"at {thing} {place}" for thing, place in starts.items()],
        "goals": {"deliveries": {"achieve": [f"at {p} {to}" for p, (_, to) in journeys.items()]}},
    }
