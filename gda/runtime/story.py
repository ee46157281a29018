"""The trace as a story for a terminal: what the agent did, and why, one line at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TextIO

import click
import structlog
from structlog.typing import EventDict

from gda.cycle import events as e

_COLOURS = {
    **dict.fromkeys(["surprise", "because", "retry", "cancel", "ignored", "waiting"], "yellow"),
    **dict.fromkeys(
        ["failed", "blocked", "refused", "no plan", "timeout", "abort", "halted", "broken"], "red"
    ),
    **dict.fromkeys(["warning", "flood"], "yellow"),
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
            if type(entry.event) is e.Observed and not self._verbose:
                continue  # These come by the thousand, and wording one takes a while.
            if isinstance(entry.event, e.RunStarted):
                self._start = entry.time
            line = entry.event.tell()
            if line and (self._verbose or not line.routine):
                self._log.info(line.text, label=line.label, time=entry.time)

    def _render(self, _: object, __: str, fields: EventDict) -> str:
        label = f"{fields['label']:<9}"
        if self._colour:
            label = click.style(label, fg=_COLOURS.get(fields["label"]), bold=True)
        return f"{self._clock(fields['time'])}  {label} {printable(fields['event'])}".rstrip()


class Voice:
    """A stream for one story among many: each line starts with who tells it."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name = stream, name
        self.flush, self.isatty = stream.flush, stream.isatty

    def write(self, line: str) -> int:
        return self._stream.write(f"{self._name} {line}")
