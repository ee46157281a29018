"""`kill -9` of the agent and the broker in mid-mission: python benchmarks/kills.py [KILLS]"""

import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from ordeal.missions import CELL, COURIER, KITCHEN, LOBBY, PHARMACY, PRESS, VALVES
from ordeal.real import Shooting

MISSIONS = PHARMACY, VALVES, KITCHEN, PRESS, LOBBY, COURIER, CELL
MOST_IN_A_MISSION = 8


def main(wanted):
    kills, totals = Counter(), Counter()
    for seed in count():
        if kills.total() >= wanted:
            break
        mission, number = MISSIONS[seed % len(MISSIONS)], wanted - kills.total()
        victims = Random(seed).choices(
            ["agent", "broker"], [2, 1], k=min(number, MOST_IN_A_MISSION)
        )
        with tempfile.TemporaryDirectory() as folder:
            shooting = Shooting(mission, seed, victims, Path(folder))
            verdict = shooting.play()
        kills += shooting.record.faults
        totals["missions"] += 1
        totals["actions run"] += len(shooting.record.deeds)
        totals["goals wanted"] += len(mission.goals)
        totals["goals rightly failed in doubt"] += len(verdict.in_doubt)
        totals["violations"] += len(verdict.violations)
        print(mission.name, dict(shooting.record.faults), *verdict.violations, sep="; ", flush=True)
    for name, number in [*kills.items(), *totals.items()]:
        print(f"{number:>6}  {name}")
    return totals["violations"]


if __name__ == "__main__":
    sys.exit(bool(main(int(sys.argv[1]) if sys.argv[1:] else 100)))
