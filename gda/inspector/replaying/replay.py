"""Replays each run that a path stands for."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from itertools import chain, dropwhile, pairwise
from pathlib import Path
from typing import Any

from gda.assembly.files import Knowledge
from gda.assembly.replay import cycle_of
from gda.cycle.events import Input
from gda.errors import InputError
from gda.inspector.damage import require_shape
from gda.inspector.replaying.comparing import Exact, Loose, differing
from gda.inspector.replaying.report import Divergence, Replay, Replayed
from gda.inspector.replaying.runs import Record, Step, is_set_aside, last_files, runs_in
from gda.runtime.records import entry_of
from gda.runtime.story import printable

_log = logging.getLogger("gda")


def replay(
    trace: str | Path, knowledge: Knowledge | None = None, *, latest: bool = False, **phases: Any
) -> Replay:
    """Decide again from the recorded inputs, by the trace's own knowledge unless other is given.

    `latest` leaves out the runs that were set aside. Other keywords are those of `Agent`.
    """
    return Replay(list(replay_each(trace, lambda _: knowledge, latest, phases)))


def replay_each(
    trace: str | Path,
    changed: Callable[[Record], Knowledge | None],
    latest: bool,
    phases: dict[str, Any],
) -> Iterator[Replayed]:
    """`changed` gives the knowledge for a run's heading."""
    files = last_files(Path(trace), latest)
    for file in files:
        for steps in runs_in(file):
            # The limit leaves such a remnant behind, which must not hold up the later runs.
            is_spare = is_set_aside(file) and file not in (files[-1], Path(trace))
            if run := _run(str(file), steps, changed, phases, is_spare):
                yield run


def _run(
    file: str,
    steps: Iterator[Step],
    changed: Callable[[Record], Knowledge | None],
    phases: dict[str, Any],
    is_spare: bool,
) -> Replayed | None:
    steps = dropwhile(lambda s: s[0]["event"] != "run-started" and "checkpoint" not in s[0], steps)
    if (first := next(steps, None)) is None:
        _give_up(file, "the start of this run is gone, and no segment has a checkpoint", is_spare)
        return None
    heading, knowledge = first[0], changed(first[0])
    _event(file, heading)
    try:
        judge = _judge(heading, knowledge, phases)
    except InputError as error:
        _give_up(file, str(error), is_spare and heading["event"] != "run-started")
        return None
    inputs, decisions, ended, divergence = 0, 0, False, None
    # A crash may have cut the last step short, so each is taken with the one after it.
    for step, following in pairwise(chain([first], steps, [[]])):
        line = step[0]
        if line["event"] == "segment-started":
            continue
        event, ended = _event(file, line), line["event"] == "run-ended"
        try:
            if isinstance(event, Input):
                found = judge.step(event, step, is_last=not following)
                inputs, decisions = inputs + 1, decisions + len(step) - 1
            else:
                found = judge.end(line) or ((step[1], None) if step[1:] else None)
        except Exception as error:
            require_shape(file, line)
            said = f"{type(error).__name__}: {error}"
            divergence = Divergence(line, step[1] if step[1:] else None, None, [], said)
            break
        if found:
            old, new = found
            is_alike = old and new and old["event"] == new["event"]
            fields = differing(old or {}, new or {}, not knowledge) if is_alike else []
            divergence = Divergence(line, old, new, fields)
            break
    names = str(heading.get("name")), str(heading.get("run"))
    start = heading["started" if "started" in heading else "time"], heading["seq"]
    return Replayed(file, *names, *start, inputs, decisions, ended, divergence)


def _judge(heading: Record, knowledge: Knowledge | None, phases: dict[str, Any]) -> Exact | Loose:
    cycle = cycle_of(heading, knowledge, **phases)
    if not knowledge:
        return Exact(cycle)
    # A phase in Python may have a state, so it cannot serve two cycles.
    return Loose(cycle, cycle_of(heading, None) if "sources" in heading and not phases else None)


def _give_up(file: str, problem: str, is_spare: bool) -> None:
    said = "\n".join(map(printable, f"{file}: {problem}".split("\n")))
    if not is_spare:
        raise InputError(said) from None
    _log.warning("%s; it is passed over", said)


def _event(file: str, line: Record) -> object:
    numbers = line.get("seq"), line.get("time"), line.get("started", 0)
    if not all(type(number) in (int, float) for number in numbers):
        raise InputError(f"{file}: a {line['event']} has no number for its seq or time")
    try:
        entry = entry_of(line)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    return entry and entry.event
