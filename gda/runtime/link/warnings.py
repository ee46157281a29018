"""What a person should know about the link. A warning is repeated only after a long while."""

from __future__ import annotations

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable

from gda.cycle.events.operating import LinkWarned
from gda.runtime.link import delay
from gda.runtime.link.connection import Connection
from gda.runtime.link.refusals import who
from gda.runtime.transport import Delivery, Message

UNHEARD_AFTER = 10.0
_AGAIN_AFTER = 600.0
_MOST = 20
_ARRIVALS, _WITHIN = 5, 30.0


class Warnings:
    def __init__(self, connection: Connection, tell: Callable[[LinkWarned], None]) -> None:
        self._connection, self._tell = connection, tell
        self.heard = False
        """Whether anything has come on a topic of the robot's or the operator's."""
        self._given: dict[tuple[str, str], float] = {}
        self._arrivals: deque[float] = deque(maxlen=_ARRIVALS)
        self._inquiry: asyncio.Task[None] | None = None

    @property
    def latest(self) -> dict[str, str]:
        """The latest warning of each kind."""
        return {
            about: text for about, text in self._given if not (about == "unheard" and self.heard)
        }

    def give(self, about: str, warning: str) -> None:
        now, given = time.monotonic(), self._given
        if now - given.get((about, warning), -math.inf) < _AGAIN_AFTER:
            return
        given.pop((about, warning), None)
        same = [key for key in given if key[0] == about]
        if len(same) >= _MOST:
            if now - given[same[0]] < _AGAIN_AFTER:
                return
            del given[same[0]]
        given[about, warning] = now
        self._tell(LinkWarned(about, warning))

    def hear_robot(self, status: Delivery) -> None:
        """Two clients with one id throw each other off the broker, and each comes back."""
        match status:
            case Message(_, {"status": "online"}):
                self._arrivals.append(now := time.monotonic())
                if len(self._arrivals) == _ARRIVALS and now - self._arrivals[0] < _WITHIN:
                    often = f"the robot has come online {_ARRIVALS} times within {_WITHIN:.0f}s"
                    self.give("flapping", f"{often}; two clients may be sharing its client id")

    def look_into(self, retained_topic: str) -> None:
        """Check the broker's set-up, while the agent gets on with its work."""
        self._inquiry = asyncio.create_task(self._inquire(retained_topic))

    async def close(self) -> None:
        if self._inquiry:
            self._inquiry.cancel()
            await asyncio.wait([self._inquiry])

    async def _inquire(self, topic: str) -> None:
        connection, broker = self._connection, self._connection.broker
        if delay.is_first(connection) and await delay.holds_back(connection, topic):
            self.give("delay", delay.WARNING)
        if broker.username or broker.cert:
            # Mosquitto grants every subscription, and then withholds what its ACL does not allow.
            await asyncio.sleep(UNHEARD_AFTER)
            if connection.up and not self.heard:
                doubt = f"check that the broker lets it publish, and lets {who(broker)} read"
                self.give("unheard", f"nothing has come from the robot; if it is running, {doubt}")
