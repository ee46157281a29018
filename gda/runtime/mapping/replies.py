"""Replies that carry no id: which action one is for, and when it could pass for another's."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Set
from itertools import takewhile

from gda.knowledge.values import Json
from gda.runtime.devices.filters import covers
from gda.runtime.mapping.cells import Unit
from gda.runtime.mapping.payloads import MAX_PAYLOAD, MISSING, pick, word
from gda.runtime.mapping.stamps import is_news, stamp_of
from gda.runtime.mapping.templates import Texts
from gda.runtime.mapping.wiring import Command, Incoming

_NOT_DONE = frozenset(["null", "false"])
_NO_FAULT = _NOT_DONE | {"", "0", "none", "no", "off", "ok", "[]", "{}"}
_LEAST_WEIGHT = 1000
"""Of a remembered message, in bytes. It bounds their number."""


class Ear:
    """What one action listens for."""

    def __init__(self, command: Command, unit: Unit, texts: Texts) -> None:
        self._command, self._family, self._texts = command, unit.family, texts
        self._stamp = unit.stamp
        self.has_reply = False
        self.owed_until = -math.inf
        """If it was given up but not stopped, how long its reply may still come."""
        self.awaits = command.reply and (command.reply.topic.fill(texts), command.reply.aim(texts))
        """It is the same for two actions whose replies cannot be told apart."""

    def failure(self, topic: str, data: Json) -> Json:
        return self._pick(self._command.failure, _NO_FAULT, topic, data)

    def hears(self, topic: str, data: Json) -> bool:
        reply = None if self.has_reply else self._command.reply
        is_reply = self._pick(reply, _NOT_DONE, topic, data) is not MISSING
        return is_reply or self.failure(topic, data) is not MISSING

    def _pick(self, heard: Incoming | None, denials: Set[str], topic: str, data: Json) -> Json:
        """`{"error": null}` is no failure, unless `match` asks for just that."""
        if heard is None or not covers(heard.topic.fill(self._texts), topic):
            return MISSING
        if not is_news(stamp_of(self._family, data), self._stamp):
            return MISSING
        said = pick(data, *heard.aim(self._texts))
        return MISSING if heard.match is None and word(said) in denials else said


class Replies:
    """Those that have come lately, and those that are owed to actions that were given up."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, int, str, Json]] = deque()
        """The latest comes first."""
        self._weight = 0
        self._owed: list[Ear] = []

    def note(self, now: float, size: int, topic: str, data: Json) -> None:
        self._recent.appendleft((now, size + _LEAST_WEIGHT, topic, data))
        self._weight += size + _LEAST_WEIGHT
        while self._weight > 2 * MAX_PAYLOAD:
            self._weight -= self._recent.pop()[1]
        if self._owed:
            self._owed = [ear for ear in self._owed if not ear.hears(topic, data)]

    def expect(self, ear: Ear, now: float) -> None:
        self._owed = [other for other in [*self._owed, ear] if other.owed_until > now]

    def owed_until(self, ear: Ear) -> float:
        """How long the reply to an earlier action may still come, and pass for this one's."""
        alike = [other.owed_until for other in self._owed if other.awaits == ear.awaits]
        return max(alike, default=-math.inf)

    def echoes_until(self, ear: Ear, now: float, delay: float) -> float:
        """The same, of a second copy of a reply that has come."""
        recent = takewhile(lambda said: said[0] + delay > now, self._recent)
        return next((time + delay for time, _, *said in recent if ear.hears(*said)), now)
