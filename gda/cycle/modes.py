"""Running, paused by an operator, held by a condition, or halted by a rule."""

from __future__ import annotations

import math
from collections.abc import Collection

from gda.cycle.commands import TellMode
from gda.cycle.core import Core
from gda.cycle.events import ModeChanged, PauseRequested, RequestId, ResumeRefused, ResumeRequested
from gda.cycle.goals import Abort
from gda.cycle.link import Link
from gda.knowledge.evidence import support
from gda.knowledge.formulas import Condition
from gda.knowledge.values import Fact, Json

_REMEMBERED = 1000
_ASK_EVERY = 2.0


class Modes:
    def __init__(self, core: Core, link: Link) -> None:
        self._core, self._link = core, link
        self.mode = "running"
        self.reason: str | None = None
        self._paused = False
        self._holding: dict[Condition, list[Fact]] = {}
        """The `hold_when` lines in force, with the facts that made them true."""
        self.due = math.inf
        self._halts: dict[str, str] = {}
        """By the names of their rules."""
        self._frozen_at = 0.0
        self._watched = frozenset[str]().union(*[held.reads for held in core.model.hold_when])
        self._answered: dict[RequestId, None] = {}

    def request(self, request: PauseRequested | ResumeRequested) -> None:
        """A repeated id is only told the mode, so that a late copy cannot undo a newer request."""
        out = self._core.out
        refusal = None
        if request.id not in self._answered:
            if isinstance(request, ResumeRequested):
                refusal = self._still_halted()
                self._halts = self._halts if refusal else {}
            self._paused = isinstance(request, PauseRequested) or (self._paused and bool(refusal))
        if refusal:
            out.emit(ResumeRefused(refusal), out.input)
        elif request.id is not None:
            self._answered[request.id] = None
            if len(self._answered) > _REMEMBERED:
                del self._answered[next(iter(self._answered))]
        self._update(out.input, announce=False)
        out.commands.append(TellMode(self.mode, request.id, refusal or self.reason))

    def halt(self, abort: Abort, reason: str) -> None:
        self._halts.setdefault(abort.rule.name, f"{abort.name}: {reason}")
        self._update(abort.cause)

    def stored(self) -> Json:
        return {"paused": self._paused, "halts": dict(self._halts), "ids": list(self._answered)}

    def restore(self, row: Json) -> None:
        self._paused, self._halts = row["paused"], dict(row["halts"])
        self._answered = dict.fromkeys(row["ids"])
        self._update(self._core.out.input)
        for flight in self._core.dispatcher.flights.values() if self._paused else ():
            flight.deadline = self._core.out.now + flight.step.action.timeout

    def watch(self, changed: Collection[Fact] | None) -> None:
        if self._watched and (changed is None or any(fact[0] in self._watched for fact in changed)):
            state = self._core.beliefs.state
            for held in self._core.model.hold_when:
                if held.holds(state, ()):
                    self._holding[held] = support(held, state, ())
                # A hold does not end just because its sensor has gone quiet.
                elif not any(
                    state.get(f) is None and state.has_objects_of(f)
                    for f in self._holding.get(held, ())
                ):
                    self._holding.pop(held, None)
            self.due = (
                min(self.due, self._core.out.now + _ASK_EVERY) if self._polled() else math.inf
            )
            self._update(self._core.out.input)

    def check_time(self) -> None:
        """Nobody volunteers that a `sense` fact has stopped holding the agent."""
        core = self._core
        if self.due <= core.out.now:
            self.due = core.out.now + _ASK_EVERY
            if not core.sensing.open:
                core.sensing.ask(self._polled(), "it holds the agent", core.out.input)

    def _polled(self) -> list[Fact]:
        variables = self._core.model.vocabulary.variables
        return [f for facts in self._holding.values() for f in facts if variables[f[0]].sense]

    def _still_halted(self) -> str | None:
        """A standing rule rests while its condition holds, and so would not fire again."""
        for rule in filter(None, map(self._core.model.rules.get, self._halts)):
            for args in () if rule.explanation else rule.when.matches(self._core.beliefs.state, {}):
                return f"{rule.name} still applies: {', '.join(rule.when.texts(args))}"
        return None

    def _update(self, cause: int, announce: bool = True) -> None:
        core, out = self._core, self._core.out
        held = next((", ".join(line.texts(())) for line in self._holding), None)
        self._freeze(self._paused or held is not None)
        mode = "paused" if self._paused else "held" if held else "running"
        mode, reason = ("halted", "; ".join(self._halts.values())) if self._halts else (mode, held)
        if (mode, reason) == (self.mode, self.reason):
            return
        self.mode, self.reason = mode, reason
        out.emit(ModeChanged(mode, reason), cause)
        if announce:
            out.commands.append(TellMode(mode, None, reason))
        if mode == "running":
            for goal in core.agenda.live.values():
                goal.sound_at = None
            self._link.start_afresh("resuming")

    def _freeze(self, frozen: bool) -> None:
        core = self._core
        if frozen == core.dispatcher.frozen:
            return
        core.dispatcher.frozen = frozen
        if frozen:
            self._frozen_at = core.out.now
            for goal in core.agenda.started:
                goal.accept_last_step()
            return
        lapse = core.out.now - self._frozen_at
        for flight in core.dispatcher.flights.values():
            flight.deadline += 0 if flight.protected else lapse
        for goal in core.agenda.live.values():
            if goal.retry_at is not None and goal.source != "clean-up":
                goal.retry_at += lapse
