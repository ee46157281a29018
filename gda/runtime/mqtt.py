"""The native protocol through an MQTT broker, and the devices that share its connection."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Sequence

import orjson

from gda.cycle.events import Connected, Disconnected, MessageIgnored, StopRequested
from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.knowledge.values import Json
from gda.runtime.broker import Broker
from gda.runtime.devices.device import DeviceKind
from gda.runtime.link.bridge import Bridge
from gda.runtime.link.connection import Connection
from gda.runtime.link.inbox import Inbox
from gda.runtime.link.presence import OFFLINE, ONLINE, Presence
from gda.runtime.link.warnings import Warnings
from gda.runtime.protocol import TO_ROBOT, TOO_LARGE, parse
from gda.runtime.transport import Delivery, Message, Transport

_KEPT = ("goal", "goal-status", "control", "mode")
_BUSY = "too many goals are waiting to be read; send it again later"


class MqttTransport(Transport):
    """Listens to `leaves` under `gda/<name>/`. `role` is the leaf that says it is online.

    What is sent while the link is down is lost, and the protocol makes up for it: a command
    that went out late could do harm. Only what concerns operators waits for the link.
    """

    _inbox: Inbox

    def __init__(self, broker: Broker, name: str, leaves: Sequence[str], role: str | None) -> None:
        super().__init__()
        self._prefix = prefix = f"gda/{name}/"
        self._leaves = {prefix + leaf: leaf for leaf in leaves}
        self._status = prefix + role if role else None
        will = (self._status, OFFLINE) if self._status else None
        self._connection = connection = Connection(broker, self, will, own_id=role == "agent")
        self._outbox = connection.outbox
        self._inbox = Inbox(self._refuse, self.wake)
        self._warnings = Warnings(connection, self.deliver)
        self._presence = (
            Presence(connection, name, self._health, self.warn, self.failed)
            if role == "agent"
            else None
        )
        self._bridge: Bridge | None = None
        self._due = math.inf
        """When the devices next need a tick, as of the last wait."""
        self._failure: Exception | None = None

    def attach(self, devices: Sequence[DeviceKind], model: Model, beliefs: State) -> None:
        """Have devices take the requests that are theirs. Call it before `open`."""
        self._bridge = Bridge(devices, model, beliefs, self, self._connection, self._inbox)

    async def open(self) -> None:
        own = [self._presence.topic] if self._presence else []
        theirs = self._bridge.board.topics if self._bridge else []
        await self._connection.open(list(dict.fromkeys([*own, *self._leaves, *theirs])))
        if self._presence:
            self._warnings.look_into(self._presence.topic)

    async def close(self) -> None:
        if self._presence:
            self._presence.leave()
        if self._status and self._connection.up:
            self._outbox.publish(self._status, OFFLINE, retain=True)
        try:
            await self._connection.close()
        finally:
            self._inbox.shedding.close()
            await self._warnings.close()

    def send(self, leaf: str, payload: dict[str, Json]) -> None:
        if leaf in TO_ROBOT:
            self._inbox.asked.append(payload.get("id"))
            if self._bridge and self._bridge.board.request(leaf, payload):
                return
        if leaf in _KEPT:
            self._outbox.post(self._prefix + leaf, orjson.dumps(payload))
        elif self._connection.up:
            self._outbox.publish(self._prefix + leaf, orjson.dumps(payload), int(leaf != "trace"))

    def deliver(self, delivery: Delivery) -> None:
        if isinstance(delivery, StopRequested):
            self._inbox.shedding.flush()
        super().deliver(delivery)

    async def receive(self, until: float) -> Delivery | None:
        if self._presence and self._presence.look is None:
            self._presence.look_soon()
        if self._bridge:
            board = self._bridge.board
            if (due := board.due()) <= self.now():
                board.tick()
                due = board.due()
            self._due, until = due, min(until, due)
        inbox = self._inbox
        if self._failure is None and not inbox:
            await self._wait(until)
        elif self._is_hogging():
            inbox.review()
            await asyncio.sleep(0)
        if self._failure:
            raise self._failure
        return inbox.popleft() if inbox else None

    # What the connection tells it.

    def take(self, topic: str, payload: bytes | None, retained: bool) -> None:
        leaf = self._leaves.get(topic)
        if leaf is None and self._presence and topic == self._status:
            self._presence.hear(payload or b"", retained)
            return
        self._warnings.heard = True
        if payload is None:
            self.deliver(MessageIgnored(leaf or topic[:200], TOO_LARGE))
        elif leaf is None and self._bridge:
            self._bridge.take(topic, payload, retained)
            if not self._inbox and self._bridge.board.due() < self._due:
                self.wake()
        elif not retained or topic.endswith("/agent"):
            parsed = parse(leaf or topic, payload)
            if leaf == "result" and self._bridge and isinstance(parsed, Message):
                parsed = self._bridge.board.from_robot(parsed)
            elif leaf == "robot":
                self._warnings.hear_robot(parsed)
            self._inbox.append(parsed, len(payload))
            self.wake()
        elif leaf != "robot":
            self.deliver(
                MessageIgnored(leaf or topic, "it was retained, so it may be long out of date")
            )
        # A robot's retained status is old news: the survey on connecting finds out for sure.

    async def greet(self) -> None:
        if self._presence:
            await self._presence.claim()

    def connected(self) -> None:
        if self._presence:
            self._presence.hold()
        elif self._status:
            self._outbox.publish(self._status, ONLINE, retain=True)
        if self._bridge:
            self._bridge.connected()
        self.deliver(Connected())
        if self._bridge:
            self._bridge.catch_up()

    def disconnected(self, was_up: bool) -> None:
        if self._presence:
            self._presence.leave()
        if self._bridge:
            self._bridge.disconnected(was_up)
        if was_up:
            self.deliver(Disconnected(f"lost the broker at {self._connection.broker}"))

    def failed(self, error: Exception) -> None:
        self._failure = error
        self._connection.abandon()
        self.wake()

    def refused(self, topic: str, payload: bytes, reason: str) -> None:
        self.warn("denied", reason)
        if topic == self._prefix + "command":
            # Or the action would seem to run until its timeout.
            failed = {"status": "failed", "reason": reason, "uncertain": False}
            self.deliver(Message("result", {"id": orjson.loads(payload).get("id"), **failed}))
        elif self._presence and topic == self._status:
            self._presence.settle()

    def warn(self, about: str, warning: str) -> None:
        self._warnings.give(about, warning)

    def _refuse(self, name: str, id_: str | int | None) -> None:
        """At QoS 0, so that nothing queues up behind it. Whoever gets no answer asks again."""
        told: dict[str, Json] = {"name": name, "status": "refused", "reason": _BUSY}
        if id_ is not None:
            told["id"] = id_
        if self._connection.up:
            self._outbox.publish(self._prefix + "goal-status", orjson.dumps(told), 0)

    def _health(self) -> dict[str, Json]:
        shedding = self._inbox.shedding
        link = {
            "reconnects": self._connection.reconnects,
            "flooded": shedding.flooded,
            "shed": shedding.totals,
            "warnings": self._warnings.latest,
        }
        return self.health() | {"link": link}
