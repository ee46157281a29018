"""A long trace, quickly: a real shift of the warehouse, told again and again as one run."""

import asyncio
import re
import tempfile
from pathlib import Path

import orjson

import gda


def long_trace(path: Path, events: int = 1_000_000, world: str = "warehouse") -> Path:
    """Numbers, causes, times and command ids go on rising; the goals come again by their names."""
    with tempfile.TemporaryDirectory() as folder:
        short = Path(folder, "run.jsonl")
        asyncio.run(gda.Agent(gda.load(world)).run(trace=short))
        first, *body, last = gda.read_trace(short)
    length, span = len(body), last["time"] - first["time"] + 1
    command = re.compile(rb'"id":"' + re.escape(first["run"].encode()))
    shifts = -(-events // length)
    with path.open("wb") as file:
        file.write(orjson.dumps(first) + b"\n")
        for shift in range(shifts):
            lines = bytearray()
            for event in [*body, last] if shift == shifts - 1 else body:
                cause = event["cause"]
                moved = event | {
                    "seq": event["seq"] + shift * length,
                    "time": event["time"] + shift * span,
                    "cause": cause if cause in (None, 1) else cause + shift * length,
                }
                lines += orjson.dumps(moved, option=orjson.OPT_APPEND_NEWLINE)
            file.write(command.sub(rb"\g<0>.%d" % shift, lines))
    return path
