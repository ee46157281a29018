"""What is on its way to the broker, and what waits for it to come back."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from gda.runtime.link.client import Client

MOST, MOST_BYTES = 10_000, 32 * 2**20
_KEPT_IN_FLIGHT = 16
"""So few that a command never queues behind answers to operators."""


class _Letter(NamedTuple):
    topic: str
    payload: bytes
    kept: bool


class Outbox:
    """`refused` takes the topic and payload that the broker would not take, and its reason."""

    def __init__(self, refused: Callable[[str, bytes, str], None]) -> None:
        self._refused = refused
        self._client: Client | None = None
        self._released = False
        self._in_flight: dict[int, _Letter] = {}
        self._kept: deque[_Letter] = deque()
        self._kept_bytes = 0
        self._settled = asyncio.Event()

    def attach(self, client: Client) -> None:
        """What was posted still waits, until `release`."""
        self._client, client.acknowledged = client, self._acknowledged

    def release(self) -> None:
        self._released = True
        self._send_kept()

    def detach(self) -> None:
        self._client, self._released = None, False
        again = [letter for letter in self._in_flight.values() if letter.kept]
        self._kept.extendleft(reversed(again))
        self._kept_bytes += sum(len(letter.payload) for letter in again)
        self._in_flight.clear()
        self._settled.set()

    async def settle(self) -> None:
        """Until the broker has it all, or is gone."""
        if self._in_flight:
            self._settled.clear()
            await self._settled.wait()

    def publish(self, topic: str, payload: bytes, qos: int = 1, retain: bool = False) -> None:
        """It is lost if the link is down, or too far behind."""
        client = self._client
        if client and len(self._in_flight) < MOST and len(client.unsent) < MOST_BYTES:
            number = client.send(topic, payload, qos, retain)
            if qos:
                self._in_flight[number] = _Letter(topic, payload, False)

    def post(self, topic: str, payload: bytes) -> None:
        """It waits for the link, and is sent again if that breaks. The oldest make room."""
        self._kept.append(_Letter(topic, payload, True))
        self._kept_bytes += len(payload)
        while len(self._kept) > MOST or self._kept_bytes > MOST_BYTES:
            self._kept_bytes -= len(self._kept.popleft().payload)
        self._send_kept()

    def _send_kept(self) -> None:
        client = self._client if self._released else None
        while client and self._kept and len(self._in_flight) < _KEPT_IN_FLIGHT:
            letter = self._kept.popleft()
            self._kept_bytes -= len(letter.payload)
            self._in_flight[client.send(letter.topic, letter.payload, 1)] = letter

    def _acknowledged(self, number: int, refusal: str | None) -> None:
        letter = self._in_flight.pop(number, None)
        if letter and refusal:
            self._refused(letter.topic, letter.payload, refusal)
        self._send_kept()
        if not self._in_flight:
            self._settled.set()
