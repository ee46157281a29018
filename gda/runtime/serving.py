"""A robot of async functions, on a broker for an agent elsewhere."""

from __future__ import annotations

import math
from typing import Protocol

from gda.knowledge.model import Model
from gda.runtime.broker import Broker
from gda.runtime.functions import FunctionEnd, Robot
from gda.runtime.mqtt import MqttTransport
from gda.runtime.protocol import TO_ROBOT
from gda.runtime.transport import Message


class _Knowledge(Protocol):
    @property
    def model(self) -> Model: ...


async def serve(robot: Robot, knowledge: _Knowledge, broker: Broker | str) -> None:
    """Speak the native protocol for the robot until cancelled, which also stops its actions."""
    broker = Broker(broker) if isinstance(broker, str) else broker
    link = MqttTransport(broker, knowledge.model.name, TO_ROBOT, "robot")
    end = FunctionEnd(robot, knowledge.model, link.send, link.wall_time)
    try:
        await end.open()
        await link.open()
        while True:
            if isinstance(delivery := await link.receive(math.inf), Message):
                end.handle(delivery)
    finally:
        try:
            await end.close()
        finally:
            await link.close()
