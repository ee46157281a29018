"""Whether a broker holds small packets back, which costs 40 ms a message.

With Nagle's algorithm on, the second of two packets waits until the first is acknowledged, and the
client's system puts that off. A subscription to a retained topic is answered with two packets.
Distance and load delay both alike: only Nagle's algorithm keeps opening a gap between them.
"""

from __future__ import annotations

import asyncio
import contextlib
from weakref import WeakKeyDictionary

import aiomqtt

from gda.errors import InputError
from gda.runtime.link.client import Client
from gda.runtime.link.connection import Connection
from gda.runtime.link.refusals import Refusal

WARNING = (
    "the broker holds small messages back for about 40 ms, which slows every action; "
    "put 'set_tcp_nodelay true' in mosquitto.conf, or turn on TCP_NODELAY in another broker"
)
_GAP = 0.025
_HELD, _PROMPT = 5, 8
"""How many tries of either kind settle it. The first few on a connection are often prompt."""

_asked: WeakKeyDictionary[asyncio.AbstractEventLoop, set[str]] = WeakKeyDictionary()


def is_first(connection: Connection) -> bool:
    """Of the agents that share an event loop and a broker, one finds out."""
    asked, broker = _asked.setdefault(asyncio.get_running_loop(), set()), str(connection.broker)
    first = broker not in asked
    asked.add(broker)
    return first


async def holds_back(connection: Connection, topic: str) -> bool:
    """It asks on a connection of its own: the agent's traffic would carry the acknowledgements."""
    loop, arrived = asyncio.get_running_loop(), asyncio.Event()

    def receive(_: str, __: bytes | None, retained: bool) -> None:
        if retained:
            arrived.set()

    async def is_held() -> bool:
        arrived.clear()
        began = loop.time()
        await client.subscribe(topic)
        # The loop reads its sockets before it runs its timers, so its own lateness opens no gap.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(loop.time() - began + _GAP):
                await arrived.wait()
        held = not arrived.is_set()
        async with asyncio.timeout(2):
            await arrived.wait()
        return held

    with contextlib.suppress(Refusal, InputError, aiomqtt.MqttError, TimeoutError):
        client = Client(connection.broker, connection.spare_id(), connection.versions[0], receive)
        try:
            await client.connect()
            tries: list[bool] = []
            while tries.count(True) < _HELD and tries.count(False) < _PROMPT:
                tries.append(await is_held())
            return tries.count(True) == _HELD
        finally:
            client.hang_up()
    return False
