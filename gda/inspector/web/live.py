"""Listens to the events that an agent publishes. It sends the agent nothing."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import orjson

from gda.cycle.events import Connected, Disconnected
from gda.inspector.blocks import Record, parse
from gda.inspector.sources import LiveIndex
from gda.inspector.web.desk import Desk
from gda.inspector.web.telling import INPUTS
from gda.runtime.broker import Broker
from gda.runtime.mqtt import MqttTransport

_SETTLE = 0.05
_PATIENCE = 2.0


class Listener(MqttTransport):
    """Events go past the inbox, which would shed some of a flood."""

    def __init__(self, broker: Broker, index: LiveIndex, desk: Desk) -> None:
        super().__init__(broker, index.name, ["agent", "trace"], None)
        self._broker, self._index, self._desk = broker, index, desk
        self._heard: list[Record] = []
        self._latest = 0.0
        self._agent: object = None
        self._is_linked = True
        desk.link = "waiting", None

    def take(self, topic: str, payload: bytes | None, retained: bool) -> None:
        if topic.endswith("/agent"):
            with suppress(ValueError, AttributeError):
                self._agent = orjson.loads(payload or b"{}").get("status")
        elif not retained and (event := parse(payload or b"")):
            self._heard.append(event)
            self._latest = time.monotonic()

    async def follow(self, say: Callable[[str], None]) -> None:
        """Until cancelled. `say` is told when the reason for a lack of events changes."""
        patient_until, said = time.monotonic() + _PATIENCE, None
        while True:
            delivery = await self.receive(self.now() + _SETTLE)
            if isinstance(delivery, Connected | Disconnected):
                self._is_linked = isinstance(delivery, Connected)
            if events := self._whole_steps():
                await asyncio.to_thread(self._add, events)
            state, remark = self._state()
            remark = remark if time.monotonic() > patient_until else None
            self._desk.link = state, remark
            if remark and remark != said:
                say(remark)
            said = remark

    def _whole_steps(self) -> list[Record]:
        """What follows from the latest input may still be on its way."""
        heard, end = self._heard, len(self._heard)
        if time.monotonic() - self._latest < _SETTLE:
            end = next((n for n in range(end - 1, 0, -1) if heard[n]["event"] in INPUTS), 0)
        self._heard = heard[end:]
        return heard[:end]

    def _add(self, events: list[Record]) -> None:
        with self._desk.lock:
            self._index.add(events)

    def _state(self) -> tuple[str, str | None]:
        agent = f"the agent '{self._index.name}'"
        if not self._is_linked:
            return "offline", f"the broker at {self._broker} is lost; reconnecting"
        if self._agent == "offline":
            return "offline", f"{agent} is offline; its events will show once it starts"
        if len(self._index):
            return "live", None
        if self._agent is None:
            return "waiting", f"the broker at {self._broker} knows nothing of {agent} so far"
        return "waiting", (
            f"{agent} is online, but has published no events: start it with --publish-trace, "
            "or if you did, wait until it does something"
        )
