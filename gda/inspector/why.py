"""`gda.why`: from a trace's path, a question and filters to an answer."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime, time
from pathlib import Path
from typing import overload

from gda.errors import InputError, suggest
from gda.inspector import history
from gda.inspector.answers import Answer, plain
from gda.inspector.damage import reading
from gda.inspector.index import Index
from gda.inspector.questions import ask
from gda.inspector.sources import TraceIndex
from gda.inspector.subjects import View, goal_names
from gda.inspector.summary import Summary, summarise
from gda.knowledge.words import as_seconds

Moment = float | str | None
"""Seconds from the start of the run, a duration such as `10min`, or a local date and time."""


@overload
def why(trace: str | Path) -> Summary: ...
@overload
def why(
    trace: str | Path,
    what: str | int,
    *,
    goal: str | None = None,
    since: Moment = None,
    until: Moment = None,
) -> Answer: ...
def why(
    trace: str | Path,
    what: str | int | None = None,
    *,
    goal: str | None = None,
    since: Moment = None,
    until: Moment = None,
) -> Answer | Summary:
    """Why a goal, action, fact or numbered event came about; with no `what`, a summary."""
    index = TraceIndex(trace)
    if what is None and (goal, since, until) != (None, None, None):
        raise InputError("goal, since and until narrow a question, so give one")
    with reading(index):
        if what is None:
            return summarise(index)
        check_goal(index, goal)
        return ask(view_of(index, goal, *window(index, since, until)), str(what))


def check_goal(index: Index, goal: str | None) -> None:
    if goal is not None and not index.last(goal=goal):
        hint = suggest(goal, goal_names(index))
        raise InputError(plain(f"{index.name}: there is no goal '{goal}'{hint}"))


def window(index: Index, since: Moment, until: Moment) -> tuple[float | None, float | None]:
    first, last = _instant(index, since), _instant(index, until, end=True)
    if first is not None and last is not None and first > last:
        raise InputError(f"the time from {since} until {until} ends before it begins")
    return first, last


def view_of(index: Index, goal: str | None, first: float | None, last: float | None) -> View:
    after = before = None
    if first is not None:
        earliest = next(index.select(since=first), None)
        after = earliest["seq"] - 1 if earliest else history.number(index.last())
    if last is not None:
        before = (history.number(next(index.select(until=last, backward=True), None)) or 0) + 1
    return View(index, goal, after, before)


def _instant(index: Index, moment: Moment, end: bool = False) -> float | None:
    """Times are shown rounded, so one that is copied from an answer covers its event."""
    if moment is None:
        return None
    seconds = as_seconds(moment) if isinstance(moment, str) else moment
    if seconds is not None:
        return index.started + seconds + (0.05 if end else -0.05)
    with suppress(ValueError, OverflowError, OSError):
        return _dated(index, str(moment).strip()).timestamp() + 0.999 * end
    examples = "90s or 10min from the start, 14:05, or 2027-03-28 14:05:30"
    raise InputError(plain(f"'{moment}' is not a time; write {examples}"))


def _dated(index: Index, text: str) -> datetime:
    if ":" not in text[:3]:
        return _zoned(index, datetime.fromisoformat(text))
    days = {
        datetime.fromtimestamp(event["time"], index.zone).date()
        for event in (next(index.select(), None), index.last())
        if event
    }
    of_day = time.fromisoformat(text if text[2:3] == ":" else f"0{text}")
    if len(days) != 1:
        raise InputError(f"this trace covers several days; write '{max(days)} {of_day}'")
    return _zoned(index, datetime.combine(days.pop(), of_day))


def _zoned(index: Index, moment: datetime) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or index.zone)
