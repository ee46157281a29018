"""Keeps up with a trace, and answers the page's questions between slices of that work."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from gda.errors import InputError
from gda.inspector.damage import reading
from gda.inspector.index import Index
from gda.inspector.web.inspection import Inspection
from gda.inspector.web.telling import sentence
from gda.knowledge.model import Model

_LOOK_EVERY = 0.1
_LIVE_FOR = 10.0
"""Seconds after its last event for which a trace counts as being written."""


class Desk:
    def __init__(
        self, index: Index, model: Model | None = None, written: float = -math.inf
    ) -> None:
        self.index, self._model, self._written = index, model, written
        self._inspection = Inspection(index, model)
        self._trouble: str | None = None
        self._turn = threading.Lock()
        self.lock = threading.Lock()
        """Whoever adds to the index holds it."""
        self.link: tuple[str, str | None] | None = None
        """For a live agent: its state in a word, and anything to be said about that."""

    def answer(self, question: str, numbers: Mapping[str, int]) -> Any:
        """`None` if there is no such question."""
        with self._turn, self.lock, reading(self.index):
            inspection = self._current()
            match question, numbers:
                case "status", _:
                    return self._status(inspection)
                case "stretch", {"seq": seq}:
                    return inspection.around(seq)
                case "beliefs", {"first": first, "last": last} if first <= last:
                    return inspection.beliefs(first, last)
                case "chain", {"seq": seq}:
                    return inspection.chain(seq)
        return None

    @contextmanager
    def working(self) -> Iterator[None]:
        stop = threading.Event()
        worker = threading.Thread(target=self._work, args=[stop], daemon=True)
        worker.start()
        try:
            yield
        finally:
            stop.set()
            worker.join()

    def _work(self, stop: threading.Event) -> None:
        look, is_behind = 0.0, False
        while not stop.wait(0 if is_behind else _LOOK_EVERY):
            # Locks are not fair: a question that waits holds the turn, and so comes next.
            with self._turn:
                pass
            with self.lock:
                if time.monotonic() >= look:
                    look = time.monotonic() + _LOOK_EVERY
                    self._refresh()
                is_behind = False
                with suppress(InputError):  # The page's next question is answered with it.
                    is_behind = self._current().ledger.advance()

    def _refresh(self) -> None:
        try:
            if self.index.refresh():
                self._written, self._trouble = time.time(), None
        except InputError as error:
            self._trouble = str(error)

    def _current(self) -> Inspection:
        if self._inspection.edition != self.index.runs:
            self._inspection = Inspection(self.index, self._model)
        return self._inspection

    def _status(self, inspection: Inspection) -> dict[str, Any]:
        status = inspection.status()
        is_fresh = time.time() - self._written < _LIVE_FOR
        state, remark = self.link or ("live" if is_fresh else "unfinished", None)
        if status.get("state") != "finished":
            status |= {"state": state, "grows": True}
            status["notices"] += [sentence(remark)] if remark else []
        status["notices"] += [self._trouble] if self._trouble else []
        return status
