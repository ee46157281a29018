"""A link through an MQTT broker that reconnects by itself."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import secrets
import socket
import ssl
from collections import deque
from collections.abc import Sequence

import aiomqtt
import orjson

from gda.cycle.events import Connected, Disconnected, MessageIgnored
from gda.errors import BrokerError
from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.knowledge.values import Json
from gda.runtime.broker import Broker
from gda.runtime.devices.device import DeviceKind, Port
from gda.runtime.devices.switchboard import Switchboard
from gda.runtime.protocol import TO_ROBOT, parse
from gda.runtime.transport import Delivery, Message, Transport

KEEPALIVE = 10
_TIMEOUT = 5.0
_RECONNECT = 0.1, 2.0
_OUTBOX_SIZE = 10_000
_KEPT = ("goal", "goal-status", "control", "mode")
_Held = tuple[str, dict[str, Json]]
_ONLINE, _OFFLINE = b'{"status":"online"}', b'{"status":"offline"}'

_QUIET = logging.Logger("gda.mqtt", logging.CRITICAL)
"""The client library's log says nothing that the trace does not."""


class MqttTransport(Transport):
    """Listens to `leaves` under `gda/<name>/`. `role` is the leaf that says it is online.

    What is sent while the link is down is lost, and the protocol makes up for it: a command
    that went out late could do harm. Only what concerns operators waits for the link.
    """

    def __init__(self, broker: Broker, name: str, leaves: Sequence[str], role: str | None) -> None:
        super().__init__()
        self._broker, self._prefix, self._leaves, self._role = broker, f"gda/{name}/", leaves, role
        self._identifier = f"gda{secrets.token_hex(8)}"
        self._client: aiomqtt.Client | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._sending: set[asyncio.Task[None]] = set()
        self._held: deque[_Held] = deque(maxlen=_OUTBOX_SIZE)
        self._board: Switchboard | None = None

    def attach(self, devices: Sequence[DeviceKind], model: Model, beliefs: State) -> None:
        """Have devices take the requests that are theirs. Call it before `open`."""
        port = Port(
            model,
            beliefs,
            self._publish_raw,
            lambda *sent: self.deliver(Message(*sent)),
            lambda *why: self.deliver(MessageIgnored(*why)),
            self.now,
            self.wall_time,
        )
        self._board = Switchboard(devices, port)

    def _publish_raw(self, topic: str, payload: bytes, qos: int) -> None:
        async def publish(client: aiomqtt.Client) -> None:
            with contextlib.suppress(aiomqtt.MqttError):
                await client.publish(topic, payload, qos)

        if self._client:
            task = asyncio.create_task(publish(self._client))
            self._sending.add(task)
            task.add_done_callback(self._sending.discard)

    async def receive(self, until: float) -> Delivery | None:
        if self._board is None:
            return await super().receive(until)
        if self._board.due() <= self.now():
            self._board.tick()
        return await super().receive(min(until, self._board.due()))

    async def open(self) -> None:
        first = asyncio.get_running_loop().create_future()
        self._keeper = asyncio.create_task(self._keep_up(first))
        await asyncio.wait([first, self._keeper], return_when=asyncio.FIRST_COMPLETED)
        if self._keeper.done():
            keeper, self._keeper = self._keeper, None
            keeper.result()

    async def close(self) -> None:
        if self._client and self._role:
            self._spawn(self._client, self._role, _OFFLINE, None)
        if self._sending:
            await asyncio.wait(self._sending, timeout=2)
        for task in [*self._sending, *filter(None, [self._keeper])]:
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task

    def send(self, leaf: str, payload: dict[str, Json]) -> None:
        if self._board and leaf in TO_ROBOT and self._board.request(leaf, payload):
            return
        keep = (leaf, payload) if leaf in _KEPT else None
        if self._client and len(self._sending) < _OUTBOX_SIZE:
            self._spawn(self._client, leaf, orjson.dumps(payload), keep)
        elif keep:
            self._held.append(keep)

    def _spawn(self, client: aiomqtt.Client, leaf: str, payload: bytes, keep: _Held | None) -> None:
        task = asyncio.create_task(self._publish(client, leaf, payload, keep))
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _publish(
        self, client: aiomqtt.Client, leaf: str, payload: bytes, keep: _Held | None
    ) -> None:
        qos, retain = int(leaf != "trace"), leaf == self._role
        try:
            await client.publish(self._prefix + leaf, payload, qos, retain)
            keep = None
        except aiomqtt.MqttError:
            pass
        finally:
            if keep:
                self._held.append(keep)

    async def _keep_up(self, first: asyncio.Future[None]) -> None:
        delay = _RECONNECT[0]
        while True:
            try:
                # A client that is entered again would send what failed before: use a new one.
                async with self._new_client() as client:
                    await self._greet(client)
                    delay = _RECONNECT[0]
                    if not first.done():
                        first.set_result(None)
                    await anext(client.messages)  # Nothing is queued, so this ends with the link.
            except (aiomqtt.MqttError, UnicodeError) as error:
                if not first.done():
                    raise BrokerError(f"cannot use the broker at {self._broker}: {error}") from None
                if self._client and self._board:
                    self._board.disconnected()
                if self._client:
                    self.deliver(Disconnected(f"lost the broker at {self._broker}"))
            finally:
                self._client = None
                for task in self._sending:
                    task.cancel()
            if (keeper := asyncio.current_task()) and keeper.cancelling():
                return
            await asyncio.sleep(delay)
            delay = min(delay * 2, _RECONNECT[1])

    def _new_client(self) -> aiomqtt.Client:
        broker, take = self._broker, self._take

        class Direct(asyncio.Queue[aiomqtt.Message]):
            """Hands each message on at once, which saves three turns of the event loop.

            The client reads one packet a turn, so a flood waits in the broker and not in memory.
            """

            def put_nowait(self, item: aiomqtt.Message) -> None:
                take(item)

        client = aiomqtt.Client(
            broker.host,
            broker.port,
            username=broker.username,
            password=broker.password,
            identifier=self._identifier,
            will=aiomqtt.Will(self._prefix + self._role, _OFFLINE, 1, True) if self._role else None,
            keepalive=KEEPALIVE,
            timeout=_TIMEOUT,
            tls_context=ssl.create_default_context() if broker.tls else None,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_QUIET,
            queue_type=Direct,
        )
        client.pending_calls_threshold = _OUTBOX_SIZE
        return client

    async def _greet(self, client: aiomqtt.Client) -> None:
        topics = [self._prefix + leaf for leaf in self._leaves]
        topics += self._board.topics if self._board else []
        granted = await client.subscribe([(topic, 1) for topic in topics])
        for topic, code in zip(topics, granted, strict=True):
            if getattr(code, "value", code) >= 0x80:  # type: ignore[operator]
                raise aiomqtt.MqttError(f"it refused a subscription to {topic}")
        self._client = client
        if self._role:
            self._spawn(client, self._role, _ONLINE, None)
        held, self._held = self._held, deque(maxlen=_OUTBOX_SIZE)
        for leaf, payload in held:
            self.send(leaf, payload)
        if self._board:
            self._board.connected()
        self.deliver(Connected())

    def _take(self, message: aiomqtt.Message) -> None:
        leaf = message.topic.value.removeprefix(self._prefix)
        if self._board and leaf not in self._leaves:
            self._board.receive(message.topic.value, message.payload, message.retain)
            self._wake()
        elif not message.retain or leaf.rpartition("/")[2] == "agent":
            parsed = parse(leaf, message.payload)
            if self._board and leaf == "result" and isinstance(parsed, Message):
                parsed = self._board.from_robot(parsed)
            self.deliver(parsed)
        elif leaf != "robot":
            self.deliver(MessageIgnored(leaf, "it was retained, so it may be long out of date"))
        # A robot's retained status is old news: the survey on connecting finds out for sure.
