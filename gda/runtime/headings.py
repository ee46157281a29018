"""What each segment opens with, so that it can be replayed once those before it are gone."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import orjson

from gda.cycle.events import Entry, RunStarted
from gda.knowledge.values import Json
from gda.runtime.records import encode
from gda.runtime.segments import SegmentStarted

_SHARE = 4
"""A heading may take one part in so many of the limit, on top of its segment's room."""
_FIRST_TRY, _NEXT_TRY = 0.8, 0.04
"""In parts of a segment's room. It ends as soon as a checkpoint can be had."""

_log = logging.getLogger("gda")


class Headings:
    def __init__(
        self, path: Path, room: float, limit: float, checkpoint: Callable[[], Json]
    ) -> None:
        self._path, self._room, self._most, self._take = path, room, limit / _SHARE, checkpoint
        self._segment, self._try_at, self._refusals = 1, room * _FIRST_TRY, 0
        self._rests_until = 0
        self._checkpoint: Json = None

    @property
    def is_ready(self) -> bool:
        """The next entry has to open a segment, as the checkpoint is of just before it."""
        return self._checkpoint is not None

    def first(self, started: Entry) -> Entry:
        run = started.event
        assert isinstance(run, RunStarted)
        if run.sources and (size := len(encode([started]))) > self._most:
            _log.warning("%s: %s", self._path, _no_room("the knowledge", size))
            run = replace(run, sources=None, learned=None, checkpoint=None)
        self._run, self._time = run, started.time
        return started._replace(event=run)

    def prepare(self, filled: int) -> None:
        """Call it between two inputs, with the bytes that the segment's events will soon take."""
        if filled < self._try_at or self.is_ready or not self._run.sources:
            return
        self._try_at = filled + self._room * _NEXT_TRY
        if self._segment < self._rests_until:
            return
        try:
            checkpoint = self._take()
        except Exception as error:
            # The robot's work matters more than its replay.
            self._rest(f"no checkpoint can be taken, which replay may need: {error!r}")
            return
        if checkpoint and (size := len(orjson.dumps([checkpoint, self._run.sources]))) > self._most:
            self._rest(_no_room("checkpoints", size))
        else:
            self._checkpoint = checkpoint

    def next(self, first: Entry, previous: str | None) -> Entry:
        run, checkpoint, self._checkpoint = self._run, self._checkpoint, None
        self._segment += 1
        self._try_at = self._room * _FIRST_TRY if checkpoint else 0
        place = run.name, run.run, self._segment, previous, self._time
        whole = {"sources": run.sources, "checkpoint": checkpoint}
        heading = SegmentStarted(*place, run.knowledge, run.settings, **whole)
        return Entry(first.seq, first.time, None, heading)

    def _rest(self, why: str) -> None:
        """The state may change, but looking at every segment would cost more than the run."""
        if not self._refusals:
            _log.warning("%s: %s", self._path, why)
        self._refusals += 1
        self._rests_until = self._segment + 2 ** min(self._refusals, 8)


def _no_room(what: str, size: int) -> str:
    least = math.ceil(size * _SHARE / 1000)
    return f"the limit leaves no room for {what}, which replay needs; raise it to over {least} kB"
