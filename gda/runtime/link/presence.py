"""An agent's retained status: it tells others how the agent is, and keeps its name its own.

An agent that connects says that it is `starting`. Whoever hears a status that is not its own
either gives way or says its own again. So only an answer counts, and never what was retained.
"""

from __future__ import annotations

import asyncio
import math
import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

import orjson

from gda.errors import BrokerError
from gda.knowledge.values import Json
from gda.runtime.link.connection import Connection
from gda.runtime.link.refusals import who

ONLINE, OFFLINE = b'{"status":"online"}', b'{"status":"offline"}'
PATIENCE = 2.0
"""Seconds in which an agent that is said to be online must answer, or count as dead."""
HEALTH_EVERY = 1.0
_ANSWER_EVERY = 0.1


class Claim(NamedTuple):
    """The least has the name. Clocks only settle ties, so a wrong one unseats nobody."""

    starting: bool
    since: float
    instance: str


class Presence:
    def __init__(
        self,
        connection: Connection,
        name: str,
        health: Callable[[], dict[str, Json]],
        warn: Callable[[str, str], None],
        fail: Callable[[Exception], None],
    ) -> None:
        self._connection, self._name, self.topic = connection, name, f"gda/{name}/agent"
        self._health, self._warn, self._fail = health, warn, fail
        self._mine = Claim(True, round(time.time(), 3), secrets.token_hex(6))
        self._present = self._contested = self._echoed = False
        self._rival: Claim | None = None
        self._claimed: asyncio.Future[None] | None = None
        self._said = b""
        self._looked_at = self._answered_at = -math.inf
        self.look: asyncio.TimerHandle | None = None
        self._answer: asyncio.TimerHandle | None = None

    async def claim(self) -> None:
        """It costs one round trip, unless another agent may be there. Raises if one is."""
        loop, connection = asyncio.get_running_loop(), self._connection
        if self._rival is None:
            # An agent with the same id has just been thrown off, and needs time to return.
            if connection.broker.client_id and (connection.flaps > 1 or not connection.reconnects):
                self._contested = True
            self._present, self._echoed, self._claimed = True, False, loop.create_future()
            self._say()
            timer = loop.call_later(PATIENCE, self._decide)
            try:
                await self._claimed
            finally:
                timer.cancel()
        if self._rival:
            raise self._lost_to(self._rival)
        if not self._echoed:
            unseen = f"{who(connection.broker)} cannot read back {self.topic}"
            self._warn("denied", f"{unseen}, so a second agent of this name would go unnoticed")

    def hold(self) -> None:
        self._mine, self._contested = self._mine._replace(starting=False), False
        self._say()

    def leave(self) -> None:
        """Say nothing more until the next claim."""
        self._present, self._mine = False, self._mine._replace(starting=True)
        for timer in filter(None, [self.look, self._answer]):
            timer.cancel()
        self.look = self._answer = None

    def hear(self, payload: bytes, retained: bool) -> None:
        theirs = _read(payload)
        if theirs and theirs.instance == self._mine.instance:
            if not retained:
                self._echoed = True
                self.settle()
            return
        self._contested |= theirs is not None and self._mine.starting
        if retained:
            return
        if theirs and theirs < self._mine:
            self._give_way(theirs)
            return
        if theirs and not self._mine.starting:
            self._warn(
                "rival", f"a second agent called '{self._name}' has connected; this one goes on"
            )
        if self._present and self._answer is None:
            # Also after the late will of an agent that died: it must not have the last word.
            loop = asyncio.get_running_loop()
            self._answer = loop.call_at(
                max(self._answered_at + _ANSWER_EVERY, loop.time()), self._repeat
            )

    def settle(self) -> None:
        """The broker has dealt with the claim."""
        if not self._contested:
            self._decide()

    def look_soon(self) -> None:
        """The health may have changed. An idle agent sets no timer."""
        loop = asyncio.get_running_loop()
        self.look = loop.call_at(max(self._looked_at + HEALTH_EVERY, loop.time()), self._look)

    def _look(self) -> None:
        self.look, self._looked_at = None, asyncio.get_running_loop().time()
        if not self._mine.starting and (status := self._status()) != self._said:
            self._say(status)

    def _give_way(self, rival: Claim) -> None:
        was_at_work, self._rival = not self._mine.starting, rival
        self.leave()
        self._decide()
        if was_at_work:
            self._fail(self._lost_to(rival))

    def _lost_to(self, rival: Claim) -> BrokerError:
        return BrokerError(
            f"another agent called '{self._name}' is running on the broker at "
            f"{self._connection.broker} (instance {rival.instance!a}); "
            "stop it, or give this one another name with --name"
        )

    def _decide(self) -> None:
        if self._claimed and not self._claimed.done():
            self._claimed.set_result(None)

    def _repeat(self) -> None:
        self._answer, self._answered_at = None, asyncio.get_running_loop().time()
        self._say()

    def _say(self, status: bytes | None = None) -> None:
        self._said = status or self._status()
        self._connection.outbox.publish(self.topic, self._said, retain=True)

    def _status(self) -> bytes:
        starting, since, instance = self._mine
        more = {"starting": True} if starting else self._health()
        return orjson.dumps({"status": "online", "instance": instance, "since": since, **more})


def _read(payload: bytes) -> Claim | None:
    try:
        status = orjson.loads(payload)
    except ValueError:
        return None
    match status:
        case {"status": "online", "instance": str(instance), "since": int() | float() as since}:
            return Claim(status.get("starting") is True, since, instance[:40])
    return None
