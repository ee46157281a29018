"""Seeded schedules of crashes and network faults, on virtual time.

python benchmarks/faults.py [SCHEDULES] [--first SEED] [--journal sound|none|late]
python benchmarks/faults.py --sweep      # a crash at every journal write of every mission
python benchmarks/faults.py --tell SEED  # one schedule, message by message
"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from ordeal import schedules
from ordeal.faults import Faults


def report(stages):
    totals, faults, wrong = Counter(), Counter(), defaultdict(list)
    start = time.process_time()
    for label, stage in stages:
        verdict = stage.play()
        faults += stage.record.faults
        totals["schedules"] += 1
        totals["actions run"] += len(stage.record.deeds)
        totals["goals wanted"] += sum(want.times for want in stage.mission.goals.values())
        totals["goals rightly failed in doubt"] += len(verdict.in_doubt)
        totals["schedules with violations"] += bool(verdict.violations)
        for violation in verdict.violations[:1]:
            wrong[stage.mission.name, violation.split(":")[0]].append((label, violation))
    for name, number in [*totals.items(), *sorted(faults.items())]:
        print(f"{number:>9,}  {name}")
    print(f"{time.process_time() - start:9.0f}  CPU seconds")
    for (mission, kind), cases in sorted(wrong.items()):
        print(f"{mission}, {kind}: {len(cases)}")
        for label, violation in cases[:4]:
            print(f"    {label}: {violation}")
    return not wrong


def swept():
    for mission in dict.fromkeys(schedules.ROTA):
        for has_boot in True, False:
            for stage in schedules.sweep(mission, Faults(has_boot=has_boot)):
                yield f"{stage.faults.crashes}, {'with' if has_boot else 'no'} boot", stage


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("schedules", type=int, nargs="?", default=10_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--journal", choices=["sound", "none", "late"], default="sound")
    parser.add_argument("--sweep", action="store_true")
    parser.add_argument("--tell", type=int)
    given = parser.parse_args()
    if given.tell is not None:
        stage = schedules.seeded(given.tell, journal=given.journal, telling=sys.stdout)
        print(stage.mission.name, stage.faults)
        return report([(f"seed {given.tell}", stage)])
    seeds = range(given.first, given.first + given.schedules)
    seeded = ((f"seed {seed}", schedules.seeded(seed, journal=given.journal)) for seed in seeds)
    return report(swept() if given.sweep else seeded)


if __name__ == "__main__":
    sys.exit(not main())
