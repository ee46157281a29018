"""Replay on every bundled world: python benchmarks/replay.py [SEEDS] [WORLD]...

Each run is recorded here, and replayed by `gda replay` in a process with another hash seed and
time zone. Every fifth is also replayed from checkpoints, and with an input changed.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from recording import record, tails, write

import gda
from gda.domains.catalogue import bundled

LEARNING = {"expectations": True, "templates": True}
SECONDS = {"greenhouse": 2 * 86400}
"""Of simulated time; the others get 1,000."""


def with_failure(trace):
    """The first action that succeeded has failed."""
    lines = list(gda.read_trace(trace))
    ids = {line["id"] for line in lines if line["event"] == "action-dispatched"}
    for line in lines:
        if line["event"] == "result-received" and line["id"] in ids:
            line["status"] = "failed" if line["status"] == "succeeded" else "succeeded"
            return write(trace.with_name("changed.json"), lines)
    return None


def check(name, seeds, folder):
    """Odd seeds have learners on, and every other one of those has run before."""
    counts = Counter()
    for seed in range(seeds):
        agent = gda.Agent(gda.load(name, seed=seed, **{"learning": LEARNING} if seed % 2 else {}))
        if seed % 4 == 3:
            record(agent, None, seed + 1, 200)
        trace = record(agent, folder / f"{seed}.jsonl", seed, SECONDS.get(name, 1000))
        if seed % 5 == 0:
            for tail in tails(trace, 3):
                tail.rename(folder / f"{seed}-tail-{counts['tails']}.jsonl")
                counts["tails"] += 1
            if changed := with_failure(trace):
                counts["changed"] += 1
                counts["caught"] += not gda.replay(changed)
    env = os.environ | {"PYTHONHASHSEED": "4321", "TZ": "Pacific/Auckland"}
    command = [sys.executable, "-m", "gda", "replay", "--json", str(folder)]
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False)
    for run in json.loads(done.stdout)["runs"]:
        counts["tails match" if run["first"] > 1 else "runs match"] += not run["divergence"]
        counts["inputs"] += run["inputs"]
        if run["divergence"]:
            print(gda.replay(run["file"]), run["divergence"], sep="\n", file=sys.stderr)
    return counts + Counter(runs=seeds)


def main(seeds, names):
    totals = Counter()
    print("| World | Runs that match | From a checkpoint | Changed input caught | Inputs |")
    print("|---|---|---|---|---|")
    pairs = ("runs match", "runs"), ("tails match", "tails"), ("caught", "changed")
    for name in [*names, "all"]:
        with tempfile.TemporaryDirectory() as folder:
            counts = check(name, seeds, Path(folder)) if name != "all" else totals.copy()
        totals += counts
        shares = " | ".join(f"{counts[part]}/{counts[whole]}" for part, whole in pairs)
        print(f"| {name} | {shares} | {counts['inputs']:,} |", flush=True)
    return any(totals[part] != totals[whole] for part, whole in pairs)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:] or list(bundled())))
