"""One connection's life. This is the only file that reaches inside aiomqtt and paho."""

from __future__ import annotations

import asyncio
import contextlib
import io
import socket
import ssl
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar, cast

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from gda.runtime.broker import Broker
from gda.runtime.link import refusals, tls
from gda.runtime.link.framing import Framing, Receiver
from gda.runtime.link.refusals import Refusal
from gda.runtime.protocol import MAX_PAYLOAD

KEEPALIVE = 10
_TIMEOUT = 5.0
_CHUNK = 2**15
_READ_FOR = 0.02
"""Seconds. Reading outpaces deciding, so that a flood is thinned here and not cut at the broker."""
_WINDOW = 1000
"""Messages that the broker may send ahead of their acknowledgements."""
_NOT_YET = (BlockingIOError, InterruptedError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
_T = TypeVar("_T")


class Client(aiomqtt.Client):
    """aiomqtt's client with its socket read and written in bulk, and no task for a publish.

    It is used once: entered again, it would send what had failed before.
    """

    def __init__(
        self,
        broker: Broker,
        identifier: str,
        version: int,
        receive: Receiver,
        will: aiomqtt.Will | None = None,
    ) -> None:
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.ReceiveMaximum = _WINDOW
        context = tls.context(broker) if broker.tls else None
        super().__init__(
            broker.host,
            broker.port,
            identifier=identifier,
            protocol=aiomqtt.ProtocolVersion(version),
            properties=properties if version == 5 else None,
            will=will,
            keepalive=KEEPALIVE,
            timeout=_TIMEOUT,
            tls_context=context,
        )
        self.version = version
        self.ended = asyncio.Event()
        self.acknowledged: Callable[[int, str | None], None] = lambda *_: None
        """Takes a message's number and, from MQTT 5 on, why the broker refused it if it did."""
        self.unsent = bytearray()
        self._broker = broker
        self._framing = Framing(MAX_PAYLOAD, version == 5, receive, self._write, self._handle)
        self._socket: Any = None
        self._packet = io.BytesIO()
        self._failure: Exception | None = None
        self._refusal: Refusal | None = None
        self._flush_due = self._blocked = False
        self._timer: asyncio.TimerHandle | None = None
        self._acks: list[tuple[int, str | None]] = []
        self._paho = cast("Any", self._client)
        self._paho.disable_logger()
        self._paho.on_socket_register_write = self._paho.on_socket_unregister_write = None
        self._paho._sock_recv, self._paho._sock_send = self._recv, self._write
        if context:  # paho's own leaves the socket open when the handshake fails.
            self._paho._ssl_wrap_socket = partial(context.wrap_socket, server_hostname=broker.host)
        if broker.username:
            secret = broker.password
            self._paho.username_pw_set(broker.username, secret and secret.get_secret_value())

    async def connect(self) -> None:
        """Raises a `Refusal`."""
        try:
            await self.__aenter__()
        except (aiomqtt.MqttError, UnicodeError):
            self._refusal = self._refusal or Refusal(f"it did not answer within {_TIMEOUT:.0f}s")
        except BaseException:
            self.hang_up()
            raise
        if self._refusal:
            self.hang_up()
            raise self._refusal

    def send(self, topic: str, payload: bytes, qos: int, retain: bool = False) -> int:
        """Its number. At QoS 1 it is on its way when this returns."""
        number: int = self._paho.publish(topic, payload, qos, retain).mid
        if qos:
            self._flush()
        return number

    def hang_up(self) -> None:
        """Leave in good order, if the connection still stands, so that the will does not fire."""
        if self._socket and self._connected.done():
            self._paho.disconnect()
        self._end()

    async def _wait_for(self, fut: Awaitable[_T], timeout: float | None) -> _T:  # noqa: ASYNC109
        """Before Python 3.12, `asyncio.wait_for` can swallow a cancellation."""
        try:
            async with asyncio.timeout(_TIMEOUT):
                return await fut
        except TimeoutError:
            raise aiomqtt.MqttError("no answer") from None

    def _client_connect(self) -> None:
        """In a thread. The event loop takes the socket over only when that is done with it."""
        try:
            super()._client_connect()
        except (OSError, UnicodeError) as error:
            self._refusal = refusals.on_connecting(self._broker, error)
            raise
        self._loop.call_soon_threadsafe(self._begin)

    def _begin(self) -> None:
        self._socket = self._paho.socket()
        if self.ended.is_set():
            self._end()
            return
        with contextlib.suppress(OSError):
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._loop.add_reader(self._socket.fileno(), self._read)
        self._keep_alive()

    def _keep_alive(self) -> None:
        self._timer = self._loop.call_later(KEEPALIVE / 5, self._keep_alive)
        self._paho.loop_misc()
        self._flush()

    def _read(self) -> None:
        until = time.perf_counter() + _READ_FOR
        while self._socket:
            try:
                data = self._socket.recv(_CHUNK)
                self._framing.feed(data)
            except _NOT_YET:
                break
            except (OSError, ValueError) as error:
                self._failure, data = error, b""
            if not data:
                self._end()
            elif time.perf_counter() > until or (len(data) < _CHUNK and not self._broker.tls):
                break

    def _handle(self, packet: bytes) -> None:
        self._packet, self._acks = io.BytesIO(packet), []
        try:
            while self._socket and self._packet.tell() < len(packet):
                self._paho.loop_read()
        except Exception as error:  # paho fails in many ways at what is not MQTT.
            raise ValueError("not a packet") from error
        self._packet = io.BytesIO()
        for ack in self._acks:
            self.acknowledged(*ack)

    def _recv(self, size: int) -> bytes:
        if data := self._packet.read(size):
            return data
        raise BlockingIOError

    def _write(self, data: bytes) -> int:
        self.unsent += data
        if not self._flush_due and self._socket:
            # Whoever a message has woken goes first, and its command takes this along.
            self._flush_due = True
            self._loop.call_soon(self._flush)
        return len(data)

    def _flush(self) -> None:
        self._flush_due = False
        try:
            while self.unsent and self._socket:
                del self.unsent[: self._socket.send(self.unsent)]
        except _NOT_YET:
            pass
        except OSError:
            self.unsent.clear()  # Reading finds out why, and ends the connection.
        if self._socket and self._blocked != bool(self.unsent):
            self._blocked = not self._blocked
            if self._blocked:
                self._loop.add_writer(self._socket.fileno(), self._flush)
            else:
                self._loop.remove_writer(self._socket.fileno())

    def _end(self) -> None:
        if self._socket:
            self._paho._sock_close()
        self.ended.set()

    def _on_socket_close(self, *_: Any) -> None:
        if self._socket is None:
            return
        self._flush()
        self._loop.remove_reader(self._socket.fileno())
        self._loop.remove_writer(self._socket.fileno())
        self._socket = None
        if self._timer:
            self._timer.cancel()
        if not self._connected.done():
            self._refusal = refusals.on_hanging_up(self._broker, self._failure)
            self._connected.set_result(None)
        for waiting in self._pending_subscribes.values():
            if not waiting.done():
                waiting.set_result([])
        self.ended.set()

    def _on_connect(self, _: Any, __: Any, ___: Any, code: Any, properties: Any = None) -> None:
        if code.is_failure:
            self._refusal = refusals.on_answer(self._broker, code.value, str(code))
        most = getattr(properties, "ReceiveMaximum", _WINDOW)
        self._paho._max_inflight_messages = min(most, _WINDOW) if self.version == 5 else 20
        if not self._connected.done():
            self._connected.set_result(None)

    def _on_publish(self, _: Any, __: Any, mid: int, code: Any, properties: Any) -> None:
        if self._packet.tell():  # paho also calls this for what it has sent at QoS 0.
            self._acks.append((mid, str(code).lower() if code.is_failure else None))

    def _on_socket_open(self, *_: Any) -> None:
        """See `_begin`."""

    def _on_disconnect(self, *_: Any) -> None:
        """See `_on_socket_close`."""
