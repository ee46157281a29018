"""Devices on a connection: they hear their topics, and speak to the agent through its inbox."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from gda.cycle.events import MessageIgnored
from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.knowledge.values import Json
from gda.runtime.devices.device import DeviceKind, Port
from gda.runtime.devices.switchboard import Switchboard
from gda.runtime.link.connection import Connection
from gda.runtime.link.culling import MOST_BYTES
from gda.runtime.link.inbox import Inbox
from gda.runtime.transport import Message, Transport

_MOST_EARLY = 50_000


class Bridge:
    def __init__(
        self,
        kinds: Sequence[DeviceKind],
        model: Model,
        beliefs: State,
        transport: Transport,
        connection: Connection,
        inbox: Inbox,
    ) -> None:
        self._transport, self._connection, self._inbox = transport, connection, inbox
        self._size = 0
        """Of the message in hand, which is what the devices' news of it is taken to weigh."""
        self._early: deque[tuple[str, bytes, bool]] = deque()
        """What came before the agent was sure of its name. A device might answer it."""
        self._early_bytes = 0
        clocks = transport.now, transport.wall_time
        self.board = Switchboard(
            kinds, Port(model, beliefs, self._publish, self._send, self._ignore, *clocks)
        )

    def take(self, topic: str, payload: bytes, retained: bool) -> None:
        if not self._connection.up:
            self._hold(topic, payload, retained)
            return
        self._size = len(payload)
        try:
            self.board.receive(topic, payload, retained)
        except Exception as error:  # One odd message must not cost the connection.
            self._ignore(topic, f"its device could not read it: {error!r}")
        self._size = 0

    def connected(self) -> None:
        self.board.connected()

    def catch_up(self) -> None:
        early, self._early, self._early_bytes = self._early, deque(), 0
        for message in early:
            self.take(*message)

    def disconnected(self, was_up: bool) -> None:
        self._early, self._early_bytes = deque(), 0
        if was_up:
            self.board.disconnected()

    def _hold(self, topic: str, payload: bytes, retained: bool) -> None:
        self._early_bytes += len(payload) + len(topic)
        self._early.append((topic, payload, retained))
        while len(self._early) > _MOST_EARLY or self._early_bytes > MOST_BYTES:
            # What was retained comes first, and may never be said again.
            gone = self._early.pop()
            self._early_bytes -= len(gone[0]) + len(gone[1])
            self._inbox.shedding.count("lost")

    def _publish(self, topic: str, payload: bytes, qos: int) -> None:
        try:
            if self._connection.up:
                self._connection.outbox.publish(topic, payload, qos)
        except ValueError as error:
            self._ignore(topic, f"nothing can be published there: {error}")

    def _send(self, leaf: str, payload: dict[str, Json]) -> None:
        self._inbox.append(Message(leaf, payload), self._size)
        self._transport.wake()

    def _ignore(self, topic: str, reason: str) -> None:
        self._transport.deliver(MessageIgnored(topic[:200], reason[:1000]))
