"""One action on a device that has no ids, from its message to an honest result."""

from __future__ import annotations

import math
from collections.abc import Callable

from gda.knowledge.values import Json
from gda.runtime.mapping.cells import Doubt, Unit
from gda.runtime.mapping.ledger import Ledger
from gda.runtime.mapping.payloads import MISSING, quote
from gda.runtime.mapping.progress import Progress
from gda.runtime.mapping.replies import Ear
from gda.runtime.mapping.stamps import advance
from gda.runtime.mapping.templates import Texts
from gda.runtime.mapping.wiring import Command

_STARTING = 5
"""So many times its `delay` is how long a device may take to become `busy`."""
_RAREST_POLL = 4


class Job:
    """`conclude` takes a status, a reason, and `facts` and `uncertain`."""

    def __init__(
        self,
        ledger: Ledger,
        command: Command,
        unit: Unit,
        texts: Texts,
        progress: Progress,
        conclude: Callable[..., None],
    ) -> None:
        self._ledger, self._command, self._unit, self._texts = ledger, command, unit, texts
        self.progress, self._conclude = progress, conclude
        self.delay = self._pause = unit.family.delay
        self._started, self.ear = ledger.port.now(), Ear(command, unit, texts)
        self._is_cancelled = self._is_in_dark = False
        self._stop: tuple[int, float] | None = None
        """The serial and the time at which the cancel message went out."""

    def start(self) -> None:
        command = self._command
        self._ledger.publish(*command.message.fill(self._texts), command.qos)
        if self._unit.is_offline:
            self._end("failed", self._unit.absence, uncertain=True)
        elif not command.confirms:
            self._end("succeeded")
        else:
            self._after("poll", self.delay, self._poll)
            if command.busy:
                self._after("review", _STARTING * self.delay, self._review)

    def resume(self) -> None:
        """The agent has restarted or reconnected, so the command or its answers may be lost."""
        self._is_in_dark = True
        self.progress.lose_thread()
        self._ledger.ask(self.progress.cells())
        self._after("poll", self.delay, self._poll)
        if self._is_cancelled:
            self._send_stop()
        else:
            self._after("review", self.delay, self._review)

    def stop(self) -> None:
        if self._is_cancelled:
            return
        self._is_cancelled = True
        self._ledger.alarms.clear((self, "review"))
        if self._command.cancel:
            self._send_stop()
        else:
            # A quick action is about to say how it ended, which is better than not knowing.
            command = self._command
            is_blind = command.reply and not (command.action.repeatable or self.progress.effects)
            patience = min(_STARTING * self.delay, command.action.timeout) if is_blind else 0
            until = self._started + max(self.delay, patience)
            self._after("stop", until - self._ledger.port.now(), self._let_go)

    def hear(self, topic: str, data: Json, is_shared: bool) -> None:
        """Take a message that its ear `hears`, as another action would too if it `is_shared`."""
        advance(self._unit, data)
        if (said := self.ear.failure(topic, data)) is not MISSING:
            self._end("failed", f"{self._unit.title} says {quote(said, 200)}", uncertain=is_shared)
        else:
            self.ear.has_reply = True
            self.look()

    def look(self) -> None:
        command, progress = self._command, self.progress
        is_answered = self.ear.has_reply or self._is_in_dark or not command.reply
        progress.follow()
        if self._unit.is_offline:
            self._end("failed", self._unit.absence, uncertain=True)
        elif self._stop:
            self._look_for_stop(*self._stop)
        elif command.fails and progress.has_failed(self._started + self.delay):
            reason = f"{self._unit.title} reports {progress.text(command.fails)}"
            self._end("failed", reason, uncertain=self._is_in_dark, is_over=True)
        elif (self.ear.has_reply and not command.until) or (is_answered and progress.is_done()):
            has_arrived = self.ear.has_reply or progress.was_undone or progress.has_begun
            rest = 0 if has_arrived else self._started + self.delay - self._ledger.port.now()
            if rest > 1e-6 and not command.action.repeatable:
                # It was so already, and the next command must not overtake this one.
                self._after("review", rest, self.look)
            else:
                self._end("succeeded")

    def _look_for_stop(self, serial: int, sent: float) -> None:
        """The stop may itself bring about what `until` asks for, or be what a reply is to."""
        progress = self.progress
        if progress.has_all_effects() and not self._command.busy and progress.is_done():
            self._end("succeeded")
        elif progress.has_stopped(serial, sent + self.delay):
            is_sure = progress.is_undone() and not (self.ear.has_reply and not self._command.until)
            self._end("cancelled", uncertain=not is_sure, is_over=True)

    def _send_stop(self) -> None:
        ledger, cancel = self._ledger, self._command.cancel
        if cancel and not self._stop and ledger.is_connected:
            self._stop = ledger.serial, ledger.port.now()
            ledger.publish(*cancel.fill(self._texts), 1)
            self._pause = self.delay
            self._after("poll", self.delay, self._poll)
        if cancel and not self._stop:
            return
        self._after("stop", self.delay * (2 if self._command.stopped else 1), self._let_go)

    def _let_go(self) -> None:
        command, now = self._command, self._ledger.port.now()
        limit = self._stop[1] + command.action.timeout if self._stop else -math.inf
        if now < limit and self.progress.holds(command.stopped) is False:
            self._after("stop", self.delay, self._let_go)
            return
        if command.reply and not (command.cancel or self.ear.has_reply):
            self.ear.owed_until = self._started + command.action.timeout
        self._end("cancelled", uncertain=True)

    def _poll(self) -> None:
        """The message that would have ended it may have been lost."""
        ledger = self._ledger
        quiet_since = ledger.port.now() - self.delay / 2
        ledger.ask(cell for cell in self.progress.cells() if cell.heard <= quiet_since)
        self._after("poll", self._pause, self._poll)
        self._pause = min(2 * self._pause, _RAREST_POLL * self.delay)

    def _review(self) -> None:
        """It is left to run unless it never began, or seems to have ended unseen."""
        command, progress, title = self._command, self.progress, self._unit.title
        waited = self._ledger.port.now() - self._started
        is_idle = progress.is_idle() and waited >= _STARTING * self.delay - 1e-6
        if not self._ledger.is_connected:
            return
        if not self._is_in_dark:
            if is_idle:
                self._end("failed", f"{title} has not begun", uncertain=True, is_over=True)
            return
        is_no_use = progress.looks_done() or command.action.repeatable or not command.confirms
        is_starting = progress.is_idle() and not is_idle
        if progress.holds(command.busy) or is_starting or not (is_idle or is_no_use):
            self._after("review", self.delay, self._review)
        else:
            reason = f"{title} does not show what became of it"
            self._end("unknown", reason, uncertain=True, is_over=is_idle)

    def _end(
        self, status: str, reason: str | None = None, uncertain: bool = False, is_over: bool = False
    ) -> None:
        """Unless it `is_over`, an action in doubt may take effect up to its timeout."""
        ledger, progress, action = self._ledger, self.progress, self._command.action
        now, facts = ledger.port.now(), dict[str, Json]()
        longest = self.delay if is_over or action.repeatable else max(action.timeout, self.delay)
        for cell, effect in progress.effects.items():
            cell.is_owed = True
            if cell.is_own or not (uncertain or status == "succeeded"):
                continue
            is_fresh = cell.is_fresh(now)
            if (
                is_fresh
                and progress.has_moved(cell)
                and (not uncertain or ledger.shows(cell, effect))
            ):
                cell.doubt, facts[cell.key] = None, ledger.repeat(cell)
            elif uncertain:
                ledger.suspect(cell, Doubt(max(now, self._started + longest), effect))
            elif not (is_fresh and ledger.shows(cell, effect)):
                settled = now if self._command.confirms else now + self.delay
                ledger.suspect(cell, Doubt(settled, effect))
        if uncertain and not self.ear.has_reply and self._command.reply:
            self._unit.stamp = None  # Its count may have restarted, and the reply seemed late.
        for alarm in "poll", "review", "stop":
            ledger.alarms.clear((self, alarm))
        ledger.flush()
        self._conclude(status, reason, facts=facts, uncertain=uncertain)

    def _after(self, name: str, seconds: float, ring: Callable[[], None]) -> None:
        self._ledger.alarms.set((self, name), self._ledger.port.now() + seconds, ring)
