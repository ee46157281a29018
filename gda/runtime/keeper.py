"""Commit before send, and what may still be sent once the journal has failed."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from gda.cycle.commands import Command, Start, TellMode, TellStatus
from gda.cycle.cycle import Cycle
from gda.cycle.events import DropRequested, GoalRequested, RequestId
from gda.cycle.memory.parts import Rows
from gda.errors import GdaError

if TYPE_CHECKING:
    from gda.runtime.journal import Journal

_BELIEFS_WAIT = 5.0
"""Seconds for which mere readings stay unwritten. A stream of them must not wear out a card."""
_TIME_WAITS = 60.0
"""And the time, during a `wait`: a clock that wakes in the past cannot tell how much has gone."""
_COMPACTION_WAITS = 0.05
_UNSTORED = "the agent cannot store it, and is stopping"


class Keeper:
    def __init__(self, cycle: Cycle, knowledge: str, journal: Journal) -> None:
        # A simulated run starts sooner without this.
        from gda.cycle.memory.saving import Memory

        self._memory, self._journal = Memory(cycle.parts, knowledge), journal
        self._cycle = cycle
        self._unstored: set[tuple[str, RequestId]] = set()
        """Goals and requests of which the journal has missed the start or the end."""
        self.error: GdaError | None = None
        self.due = math.inf
        """When it next needs `catch_up`."""

    def commit(self, commands: list[Command], now: float) -> list[Command]:
        """Store a step. Returns those of its commands that may go out."""
        if self.error is None:
            self._memory.stopping = self._cycle.stopping
            if rows := self._memory.changes(now, now >= self.due):
                self._write(rows)
            if rows or self.due > now + _BELIEFS_WAIT:
                self._set_due(now)
        return commands if self.error is None else self._without_promises(commands)

    def catch_up(self, now: float) -> None:
        """Do what could wait until the commands had gone."""
        self.due = math.inf
        if self.error is None and (rows := self._memory.changes(now, is_due=True)):
            self._write(rows)
        if self.error is None and self._journal.is_long:
            try:
                self._journal.compact()
            except GdaError as error:
                self.error = error
        self._set_due(now)

    def finish(self, is_done: bool, now: float) -> None:
        if self.error is None and (rows := self._memory.ending(is_done, now)):
            self._write(rows)

    def _write(self, rows: Rows) -> None:
        try:
            self._journal.write(rows)
        except GdaError as error:
            self.error = error
        if not self._journal.is_long:
            self.due = math.inf

    def _set_due(self, now: float) -> None:
        if self.error:
            self.due = math.inf
        elif self._journal.is_long:
            self.due = min(self.due, now + _COMPACTION_WAITS)
        elif self._memory.is_behind:
            self.due = min(self.due, now + _BELIEFS_WAIT)
        elif self._memory.is_waiting:
            self.due = min(self.due, now + _TIME_WAITS)

    def _without_promises(self, commands: list[Command]) -> list[Command]:
        """No work starts. A valve that is open still gets closed."""
        kept: list[Command] = []
        for command in commands:
            if isinstance(command, TellMode) and command.mode in ("paused", "halted"):
                self._journal.note_halt()
            if isinstance(command, TellStatus):
                kept += self._truthful(command)
            elif isinstance(command, TellMode) and command.mode == "running":
                pass  # The next run would not know of it.
            elif not isinstance(command, Start) or self._memory.is_protected(command.id):
                kept.append(command)
        return kept

    def _truthful(self, told: TellStatus) -> list[TellStatus]:
        """Operators hear nothing that the next run would belie."""
        event, key = self._cycle.parts.core.out.entries[0].event, (told.name, told.id)
        request = event if isinstance(event, GoalRequested | DropRequested) else None
        is_repeat = request and request.id == told.id and self._memory.has_answer(told.id)
        if told.status == "refused" or (is_repeat and told.status == "accepted"):
            return [told]
        is_given_up = told.status == "dropped" or (told.status == "failed" and told.id is not None)
        if told.status == "accepted" or (is_given_up and not is_repeat):
            self._unstored.add(key)
        if key not in self._unstored:
            return [told]
        is_drop = isinstance(request, DropRequested) and request.id == told.id
        is_answer = told.status == ("dropped" if is_drop else "accepted")
        return [replace(told, status="refused", reason=_UNSTORED)] if is_answer else []
