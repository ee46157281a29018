"""Several devices, and perhaps a native robot, as one robot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from gda.knowledge.values import Json
from gda.runtime.devices.device import Device, DeviceKind, Port
from gda.runtime.devices.filters import covers, fewest
from gda.runtime.devices.ownership import expects_robot
from gda.runtime.transport import Message

_ROBOT = -1
"""Stands for the native robot among the numbers of the devices."""
_MOST_SENSES = 1000
"""The agent gives up a survey without a word, so old ones have to be let go."""
_MOST_TOPICS = 10_000


class Switchboard:
    """An action goes to the first device that takes it, and otherwise to the native robot."""

    def __init__(self, kinds: Sequence[DeviceKind], port: Port) -> None:
        self._port = port
        self._devices = [
            kind(replace(port, send=partial(self._from_device, i))) for i, kind in enumerate(kinds)
        ]
        self._has_robot = expects_robot(port.model, self._devices)
        self._senses: dict[str, dict[int, list[str]]] = {}
        """For each open `sense`, who has yet to answer, and for which keys."""
        self._listeners = lru_cache(_MOST_TOPICS)(self._find_listeners)
        self.topics = fewest(topic for device in self._devices for topic in device.topics)

    def request(self, leaf: str, payload: dict[str, Json]) -> bool:
        """Take a request of the agent's. False if it is to go to the native robot.

        Of a `sense`, only that robot's keys are then left in the payload.
        """
        if leaf == "sense":
            parts = self._sense(payload["id"], payload.get("variables") or [])
            if _ROBOT in parts:
                payload["variables"] = parts[_ROBOT]
            return _ROBOT not in parts
        id_, action, args = payload["id"], payload.get("action"), payload.get("args") or []
        device = next((d for d in self._devices if d.knows(id_)), None)
        if device is None and action is not None:
            device = next((d for d in self._devices if d.takes(action, args)), None)
        if device is not None:
            device.handle(Message(leaf, payload))
        elif self._has_robot:
            return False
        elif leaf == "command":
            self._devices[0].conclude(id_, "failed", "no device is mapped to carry it out")
        else:
            self._devices[0].conclude(id_, "unknown", uncertain=action is not None)
        return True

    def from_robot(self, message: Message) -> Message:
        """A native robot's `result`, as the agent should hear it."""
        result = message.payload
        id_ = result.get("id") if isinstance(result, dict) else None
        if not (isinstance(id_, str) and id_ in self._senses):
            return message
        if isinstance(facts := result.get("facts"), dict):
            own = {key: value for key, value in facts.items() if not self._reporters(key)}
            result = result | {"facts": own}
        return Message(message.leaf, self._part(_ROBOT, result))

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        for device in self._listeners(topic):
            device.receive(topic, payload, retained)

    def connected(self) -> None:
        for device in self._devices:
            device.connected()

    def disconnected(self) -> None:
        for device in self._devices:
            device.disconnected()

    def due(self) -> float:
        due = math.inf
        for device in self._devices:
            if (own := device.due()) < due:
                due = own
        return due

    def tick(self) -> None:
        for device in self._devices:
            device.tick()

    def _find_listeners(self, topic: str) -> list[Device]:
        return [d for d in self._devices if any(covers(wanted, topic) for wanted in d.topics)]

    def _reporters(self, key: str) -> list[int]:
        fact = tuple(key.split())
        return [i for i, device in enumerate(self._devices) if fact and device.reports(fact)]

    def _sense(self, id_: str, keys: list[str]) -> dict[int, list[str]]:
        """A repeated request goes only to those who have not answered."""
        if id_ not in self._senses:
            if len(self._senses) >= _MOST_SENSES:
                del self._senses[next(iter(self._senses))]
            self._senses[id_] = self._split(keys)
        parts = self._senses[id_].copy()
        if not parts:
            del self._senses[id_]
            self._port.send("result", {"id": id_, "status": "succeeded"})
        for i, own in parts.items():
            if i != _ROBOT:
                self._devices[i].handle(Message("sense", {"id": id_, "variables": own}))
        return parts

    def _split(self, keys: list[str]) -> dict[int, list[str]]:
        robot = [_ROBOT] * self._has_robot
        if not keys:
            return {i: [] for i in (*range(len(self._devices)), *robot)}
        parts: dict[int, list[str]] = {}
        for key in keys:
            for i in self._reporters(key) or robot:
                parts.setdefault(i, []).append(key)
        return parts

    def _from_device(self, i: int, leaf: str, payload: dict[str, Json]) -> None:
        if leaf == "result" and payload["id"] in self._senses:
            payload = self._part(i, payload)
        self._port.send(leaf, payload)

    def _part(self, i: int, result: dict[str, Json]) -> dict[str, Json]:
        """Each answer to a `sense` goes on at once, as `running` unless it is the last.

        Held back to be sent as one, it could overwrite what its sender has reported meanwhile.
        """
        id_, status = result["id"], result.get("status")
        waiting = self._senses[id_]
        if status == "succeeded":
            waiting.pop(i, None)
            if waiting:
                return result | {"status": "running"}
        if status in ("succeeded", "failed", "cancelled", "unknown"):
            del self._senses[id_]
        return result
