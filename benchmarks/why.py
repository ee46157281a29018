"""How long `gda why` takes on a trace of a million events, and how much memory. Exits 1 past
2 s or 500 MB. Seconds are those of the whole command, the start of Python included."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

QUESTIONS = {
    "warehouse": [
        [],
        ["order 12"],
        ["not", "order 5"],
        ["drive A1 A2"],
        ["drop", "--until", "1000"],
        ["position"],
        ["500000"],
        ["not", "drive A1 Z9"],
        ["ordr 3"],
        ["--event", "discrepancy-detected"],
    ],
    "skirmish": [[], ["play"], ["action-dispatched"], ["turn"], ["nothing-like-it"]],
}
SECONDS, MEGABYTES = 2, 500


def measure(*arguments: str) -> tuple[float, float, float]:
    began = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "gda", "why", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    complaint = child.stderr.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0 or "no goal, action, fact or event" in complaint, complaint
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    missed = False
    print("| World | Question | Seconds | Of CPU | MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.jsonl")
        for world, questions in QUESTIONS.items():
            # Made elsewhere, since a child's peak memory starts at its parent's.
            make = f"import long_trace as t; t.long_trace(t.Path({str(path)!r}), world={world!r})"
            search = os.pathsep.join([str(Path(__file__).parent), *sys.path[1:]])
            subprocess.run(
                [sys.executable, "-c", make], env=os.environ | {"PYTHONPATH": search}, check=True
            )
            for question in questions:
                seconds, cpu, megabytes = measure(str(path), *question)
                missed |= seconds > SECONDS or megabytes > MEGABYTES
                asked = " ".join(question) or "the summary"
                print(f"| {world} | {asked} | {seconds:.2f} | {cpu:.2f} | {megabytes:.0f} |")
    return missed


if __name__ == "__main__":
    sys.exit(main())
