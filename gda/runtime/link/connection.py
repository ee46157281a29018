"""A connection to a broker that comes back by itself. It knows topics, but no protocol on them."""

from __future__ import annotations

import asyncio
import contextlib
import random
import secrets
import time
from collections.abc import Callable, Sequence
from typing import Protocol

import aiomqtt

from gda.errors import BrokerError, InputError
from gda.runtime.broker import Broker
from gda.runtime.link.client import Client
from gda.runtime.link.outbox import Outbox
from gda.runtime.link.refusals import Refusal, who

_RECONNECT = 0.1, 2.0
_SHORT_LIVED = 15.0
_FLAPS = 3
_WHILE_FLAPPING = 1.0


class Listener(Protocol):
    def take(self, topic: str, payload: bytes | None, retained: bool) -> None: ...

    async def greet(self) -> None:
        """The subscriptions are in place. A `BrokerError` ends the connection for good."""

    def connected(self) -> None: ...

    def disconnected(self, was_up: bool) -> None:
        """Unless it `was_up`, the connection ended during the greeting."""

    def failed(self, error: Exception) -> None:
        """The connection has ended for good."""

    def refused(self, topic: str, payload: bytes, reason: str) -> None:
        """The broker would not take a message."""

    def warn(self, about: str, warning: str) -> None: ...


class Connection:
    """`will` is a topic and a payload to retain there. That topic need not be readable."""

    def __init__(
        self, broker: Broker, listener: Listener, will: tuple[str, bytes] | None, own_id: bool
    ) -> None:
        self.broker, self._listener = broker, listener
        self._will = aiomqtt.Will(*will, 1, True) if will else None
        self.identifier = broker.client_id if own_id and broker.client_id else self.spare_id()
        self.versions = [5, 4]
        """MQTT 5 says when a publish is denied; 4 is 3.1.1. The first that works is kept."""
        self.up = False
        self.reconnects = 0
        self.flaps = 0
        """How many connections in a row were cut short by a broker that was still there."""
        self._client: Client | None = None
        self._keeper: asyncio.Task[None] | None = None
        self.outbox = Outbox(self._refused)

    def spare_id(self) -> str:
        """A broker cuts off a client when another comes with its id."""
        return f"{self.broker.client_id or 'gda'}{secrets.token_hex(8)}"

    async def open(self, topics: Sequence[str]) -> None:
        """Trouble with the first connection is an error. After that it keeps trying."""
        try:
            client = await self._connect(topics)
        except Refusal as refusal:
            reason = f"cannot use the broker at {self.broker}: {refusal}"
        else:
            self._keeper = asyncio.create_task(self._keep_up(client, topics))
            return
        raise BrokerError(reason)

    async def close(self) -> None:
        """Give what is on its way two seconds, and leave."""
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await self.outbox.settle()
        finally:
            self.abandon()
        if self._keeper:
            await asyncio.wait([self._keeper])

    def abandon(self) -> None:
        """Leave now, and send nothing more."""
        self._drop()
        if self._keeper:
            self._keeper.cancel()

    def _refused(self, topic: str, payload: bytes, why: str) -> None:
        denial = f"the broker does not let {who(self.broker)} publish to {topic} ({why})"
        self._listener.refused(topic, payload, denial)

    async def _keep_up(self, client: Client, topics: Sequence[str]) -> None:
        try:
            while True:
                began = time.monotonic()
                await client.ended.wait()
                self._drop()
                self._listener.disconnected(True)
                self.flaps = self.flaps + 1 if time.monotonic() - began < _SHORT_LIVED else 0
                client = await self._reconnect(topics)
        except Exception as error:
            self._listener.failed(error)

    async def _reconnect(self, topics: Sequence[str]) -> Client:
        delay = _RECONNECT[0] if self.flaps < _FLAPS else _WHILE_FLAPPING
        while True:
            # Many agents that lost one broker should not all come back in the same instant.
            await asyncio.sleep(delay * random.uniform(0.75, 1))
            try:
                return await self._connect(topics, self._note_return)
            except _CutOff:
                self.flaps += 1
                delay = min(delay * 2, _WHILE_FLAPPING)
            except (Refusal, InputError) as error:
                self.flaps, delay = 0, min(delay * 2, _RECONNECT[1])
                if not isinstance(error, Refusal) or error.lasting:
                    self._listener.warn("denied", f"cannot get back to the broker: {error}")

    def _note_return(self) -> None:
        self.reconnects += 1
        if self.flaps >= _FLAPS:
            self._listener.warn(
                "flapping", f"the broker keeps cutting this link off; {self._twin()}"
            )

    def _twin(self) -> str:
        return f"another client may be using its id, '{self.identifier}'"

    async def _connect(
        self, topics: Sequence[str], note: Callable[[], None] | None = None
    ) -> Client:
        client = self._client = await self._log_in()
        self.outbox.attach(client)
        greeting = asyncio.create_task(self._greet(client, topics))
        ending = asyncio.create_task(client.ended.wait())
        try:
            if note:
                note()
            await asyncio.wait([greeting, ending], return_when=asyncio.FIRST_COMPLETED)
            if greeting.done():
                greeting.result()
            if not self.up:
                raise _CutOff(f"it let this client in, and then cut it off; {self._twin()}")
        except BaseException:
            self._drop()
            self._listener.disconnected(False)
            raise
        finally:
            greeting.cancel()
            ending.cancel()
        return client

    async def _log_in(self) -> Client:
        for version in self.versions:
            client = Client(self.broker, self.identifier, version, self._listener.take, self._will)
            try:
                await client.connect()
            except Refusal as refusal:
                if not refusal.older or version == self.versions[-1]:
                    raise
            else:
                break
        self.versions = [version]
        return client

    async def _greet(self, client: Client, topics: Sequence[str]) -> None:
        try:
            granted = await client.subscribe([(topic, 1) for topic in topics])
        except aiomqtt.MqttError:
            if client.ended.is_set():
                return
            raise Refusal("it did not answer a subscription") from None
        for topic, code in zip(topics, granted, strict=False):
            if getattr(code, "is_failure", False) and not (
                self._will and topic == self._will.topic
            ):
                raise Refusal(f"it does not let {who(self.broker)} subscribe to {topic}", True)
        await self._listener.greet()
        if client.ended.is_set():
            return
        self.up = True
        self._listener.connected()
        self.outbox.release()

    def _drop(self) -> None:
        client, self._client, self.up = self._client, None, False
        if client:
            client.hang_up()
        self.outbox.detach()


class _CutOff(Refusal):
    """The connection was made, and ended before it was of any use."""
