"""Senses, queries and cancels that await an answer. Each is repeated, with back-off."""

import math
from dataclasses import dataclass

from gda.cycle.commands import Request
from gda.cycle.events import RequestRepeated
from gda.cycle.output import Output

FIRST_REPEAT = 0.5
SLOWEST_REPEAT = 4.0


@dataclass
class Pending:
    request: Request
    cause: int
    due: float
    attempts: int


class Requests:
    def __init__(self, out: Output) -> None:
        self._out = out
        self._open: dict[str, Pending] = {}
        self.waiting_since = math.inf
        """Since when something has been asked and nothing has been answered."""

    def send(self, request: Request, cause: int) -> None:
        """A new request for an id replaces the one before."""
        self.follow_up(request, cause, attempts=1)
        self._out.commands.append(request)

    def follow_up(self, request: Request, cause: int, attempts: int = 0) -> None:
        """Send it only if its id has had no answer by the time that a repeat would be due."""
        self._open[request.id] = Pending(request, cause, self._out.now + FIRST_REPEAT, attempts)
        self.waiting_since = min(self.waiting_since, self._out.now)

    def replace(self, id_: str, request: Request) -> None:
        """Ask again under a new id when the next repeat is due. The wait goes on counting."""
        pending = self._open[request.id] = self._open.pop(id_)
        pending.request = request

    @property
    def overdue(self) -> bool:
        return self.waiting_since + FIRST_REPEAT <= self._out.now

    def get(self, id_: str) -> Pending | None:
        return self._open.get(id_)

    def close(self, id_: str) -> None:
        if self._open.pop(id_, None):
            self.waiting_since = self._out.now if self._open else math.inf

    def due(self) -> float:
        return min([entry.due for entry in self._open.values()]) if self._open else math.inf

    def hurry(self) -> None:
        for entry in self._open.values():
            entry.due = self._out.now
        self.repeat()

    def repeat(self) -> None:
        out = self._out
        for entry in self._open.values():
            if entry.due <= out.now:
                entry.due = out.now + min(
                    FIRST_REPEAT * 2 ** min(entry.attempts, 9), SLOWEST_REPEAT
                )
                entry.attempts += 1
                kind = type(entry.request).__name__.lower()
                out.emit(RequestRepeated(entry.request.id, kind, entry.attempts), entry.cause)
                out.commands.append(entry.request)
