"""The trace as a story for a terminal: what the agent did, and why, one line at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TextIO

import click
import structlog
from structlog.typing import EventDict

from gda.cycle import events as e
from gda.knowledge.values import Json, show, words

_COLOURS = {
    **dict.fromkeys(["surprise", "because", "retry", "cancel", "ignored", "waiting"], "yellow"),
    **dict.fromkeys(
        ["failed", "blocked", "refused", "no plan", "timeout", "abort", "halted", "broken"], "red"
    ),
    "goal": "cyan",
    "plan": "blue",
    "achieved": "green",
}


def printable(text: str) -> str:
    """Text from a robot or an operator must not steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


class Story:
    """A sink. With `verbose`, routine sensing and results are told too."""

    def __init__(
        self, stream: TextIO, verbose: bool = False, clock: Callable[[float], str] | None = None
    ) -> None:
        self._clock = clock or (lambda time: f"{time - self._start:7.1f}s")
        self._verbose, self._colour = verbose, stream.isatty()
        self._start = 0.0
        self._log = structlog.wrap_logger(
            structlog.WriteLogger(stream),
            processors=[self._render],
            wrapper_class=structlog.make_filtering_bound_logger(0),
            context_class=dict,
        ).bind()

    def __call__(self, entries: Sequence[e.Entry]) -> None:
        for entry in entries:
            if isinstance(entry.event, e.RunStarted):
                self._start = entry.time
            line = self._tell(entry.event) or (self._verbose and _routine(entry.event))
            if line:
                self._log.info(line[1], label=line[0], time=entry.time)

    def _render(self, _: object, __: str, fields: EventDict) -> str:
        label = f"{fields['label']:<9}"
        if self._colour:
            label = click.style(label, fg=_COLOURS.get(fields["label"]), bold=True)
        return f"{self._clock(fields['time'])}  {label} {printable(fields['event'])}".rstrip()

    def _tell(self, event: e.Event) -> tuple[str, str] | None:
        match event:
            case e.ActionDispatched(_, _, action, args):
                return "do", words(action, args)
            case e.ActionEnded(_, step, "failed" | "unknown" as status, reason):
                return "failed", f"{step}: {reason or f'the robot said {status}'}"
            case e.GoalRaised(goal, wants, priority):
                return "goal", f"{goal}: {wants} (priority {show(priority)})"
            case e.PlanFound(_, steps):
                more = f", and {len(steps) - 8} more" if len(steps) > 8 else ""
                return ("plan", ", ".join(steps[:8]) + more) if steps else None
            case e.DiscrepancyDetected(_, facts):
                return "surprise", "; ".join(map(_departure, facts[:6]))
            case e.Explained(explanation, args):
                return "because", words(explanation, args)
            case e.CancelSent(_, step, reason):
                return "cancel", f"{step}: {reason}"
            case e.ActionTimedOut(_, step):
                return "timeout", step
            case e.RetryScheduled(_, step, _, delay):
                return "retry", f"{step} in {show(delay)}s"
            case e.WaitStarted(_, seconds):
                return "wait", f"{show(round(seconds, 1))}s"
            case e.InvariantBroken(_, reason):
                return "broken", reason
            case e.Aborted(rule, reason):
                return "abort", f"{rule}: {reason}"
            case e.ModeChanged(mode, reason):
                return mode, reason or ""
            case e.ResumeRefused(reason):
                return "refused", f"to resume: {reason}"
            case e.WentStale(facts):
                return "stale", ", ".join(facts[:8])
            case e.SenseFailed(_, reason):
                return "failed", f"to sense: {reason}"
            case e.GoalActivated():
                return None
            case e.GoalChanged(goal, reason) | e.GoalRefused(goal, reason):
                return event.kind.removeprefix("goal-"), f"{goal}: {reason}" if reason else goal
            case e.FactDropped(key, reason) | e.MessageIgnored(key, reason):
                return "ignored", f"{key}: {reason}"
            case e.Disconnected(reason):
                return "waiting", f"{reason}; reconnecting"
            case e.RobotAnnounced(status):
                return "robot", status
            case e.RequestRepeated(_, request, 3):
                return "waiting", f"for the robot to answer a {request}"
            case e.StopRequested():
                return "stopping", "after cancelling what is running"
        return None


def _routine(event: e.Event) -> tuple[str, str] | None:
    match event:
        case e.SenseSent(_, variables, reason):
            return "sense", f"{', '.join(variables[:12]) or 'everything'} ({reason})"
        case e.Observed(facts) if facts:
            told = [f"{key} is {value}" for key, value in list(facts.items())[:8]]
            return "observed", ", ".join(told) + ", ..." * (len(facts) > 8)
        case e.ActionEnded(_, step, status):
            return status, step
        case e.PlanNotFound(goal, _, reason):
            return "no plan", f"{goal}: {reason}"
        case e.PlanKept(goal):
            return "plan", f"{goal}: the rest still works"
    return None


def _departure(detail: dict[str, Json]) -> str:
    if "fact" not in detail:
        return f"the plan needs {detail['condition']}"
    seen = f"{detail['fact']} is {show(detail['observed'])}"
    if "expected" in detail:
        return f"{seen}, expected {show(detail['expected'])}"
    return f"{seen}, but the plan needs {detail['condition']}"
