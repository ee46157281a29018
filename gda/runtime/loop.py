"""The loop: feeds the cycle what arrives, sends what it answers, and hands on its trace."""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from gda.cycle.cycle import Cycle
from gda.cycle.events import Entry, Input, RunEnded, RunStarted, StopRequested, TimePassed
from gda.runtime.protocol import Wire
from gda.runtime.transport import Message, Transport

Sink: TypeAlias = Callable[[Sequence[Entry]], None]

STOP_GRACE = 5.0
"""Seconds that a stopping agent waits for the robot to confirm its cancels."""
_FLUSH_AFTER = 0.005
_FLUSH_AT = 512


class Loop:
    """Entries reach the sinks a few milliseconds late, so that no command waits for a disk."""

    def __init__(self, cycle: Cycle, transport: Transport, sinks: Sequence[Sink]) -> None:
        self._cycle, self._transport, self._sinks = cycle, transport, list(sinks)
        self._wire = Wire(transport)
        self._entries: list[Entry] = []
        self._timer: asyncio.TimerHandle | None = None
        self._give_up_at = math.inf
        self._error: Exception | None = None

    async def run(self, started: RunStarted, until_done: bool) -> RunEnded:
        """However it ends, by an error or by being cancelled too, running actions are cancelled."""
        cycle, transport = self._cycle, self._transport
        try:
            await transport.open()
            self._feed(started)
            try:
                await self._serve(until_done)
            except BaseException:
                with contextlib.suppress(Exception):
                    self._feed(StopRequested())
                    await self._serve(until_done)
                raise
            finally:
                last = cycle.finish(transport.now(), live_goals_fail=until_done)
                self._entries.append(last)
                self._flush()
        finally:
            await transport.close()
        if self._error:
            raise self._error
        assert isinstance(last.event, RunEnded)
        return last.event

    async def _serve(self, until_done: bool) -> None:
        cycle, transport = self._cycle, self._transport
        while True:
            if cycle.stopping and (cycle.quiet or transport.now() >= self._give_up_at):
                return
            if until_done and not cycle.stopping and cycle.done and transport.drained:
                return
            delivery = await transport.receive(min(cycle.due, self._give_up_at))
            if isinstance(delivery, Message):
                self._feed(self._wire.read(delivery))
            elif delivery is not None:
                self._feed(delivery)
            elif transport.now() >= cycle.due:
                self._feed(TimePassed())

    def _feed(self, event: Input) -> None:
        now = self._transport.now()
        if isinstance(event, StopRequested):
            # Asked twice, it waits no longer.
            self._give_up_at = now if self._cycle.stopping else now + STOP_GRACE
        commands, entries = self._cycle.step(event, now)
        for command in commands:
            self._wire.write(command)
        self._entries += entries
        if len(self._entries) >= _FLUSH_AT:
            self._flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_FLUSH_AFTER, self._flush)

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        entries, self._entries, self._timer = self._entries, [], None
        for sink in list(self._sinks):
            try:
                sink(entries)
            except Exception as error:
                # Acting on with no record is not safe, and neither is dying mid-action.
                self._sinks.remove(sink)
                if self._error is None:
                    self._error = error
                    self._transport.deliver(StopRequested())
