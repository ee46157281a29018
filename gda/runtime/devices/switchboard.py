"""Several devices, and perhaps a native robot, as one robot."""

from __future__ import annotations

from collections.abc import Sequence

from paho.mqtt.client import topic_matches_sub

from gda.knowledge.values import Json
from gda.runtime.devices.device import DeviceKind, Port
from gda.runtime.transport import Message


class Switchboard:
    def __init__(self, kinds: Sequence[DeviceKind], port: Port) -> None:
        self._devices = [kind(port) for kind in kinds]
        self.topics = list(dict.fromkeys(t for device in self._devices for t in device.topics))

    def request(self, leaf: str, payload: dict[str, Json]) -> bool:
        """Take a request of the agent's. False if it is to go to the native robot."""
        self._devices[0].handle(Message(leaf, payload))
        return True

    def from_robot(self, message: Message) -> Message:
        """A native robot's `result`, as the agent should hear it."""
        return message

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        for device in self._devices:
            if any(topic_matches_sub(wanted, topic) for wanted in device.topics):
                device.receive(topic, payload, retained)

    def connected(self) -> None:
        for device in self._devices:
            device.connected()

    def disconnected(self) -> None:
        for device in self._devices:
            device.disconnected()

    def due(self) -> float:
        return min([device.due() for device in self._devices])

    def tick(self) -> None:
        for device in self._devices:
            device.tick()
