"""A simulated robot on the far side of a real broker, on virtual time.

Agent and robot each have their own MQTT connection. The clock jumps only while no message is on
its way between them, so a week passes in seconds and the broker's speed decides nothing.
"""

import math

import gda
from gda.cycle.events.operating import LinkWarned
from gda.runtime.mqtt import MqttTransport
from gda.runtime.protocol import TO_AGENT, TO_ROBOT
from gda.runtime.simulated import SimulatedRobot, SimulatedTransport
from gda.runtime.transport import Message


class ThroughBroker(SimulatedTransport):
    def __init__(self, world, broker):
        super().__init__(world)
        url, name = gda.Broker(broker.url), world.model.name
        self._agent_side = MqttTransport(url, name, TO_AGENT[:-1], "agent")
        self._robot_side = MqttTransport(url, name, [*TO_ROBOT, "goal-status"], None)
        self._to_agent = self._to_robot = 0
        self.robot = SimulatedRobot(world, self, self._robot_sends)
        self.statuses = []
        """What an operator on the broker heard."""

    async def open(self):
        for side in self._robot_side, self._agent_side:
            await side.open()
            connected = await side.receive(math.inf)
        self.deliver(connected)

    async def close(self):
        await self._carry()
        await self._agent_side.close()
        await self._robot_side.close()

    def send(self, leaf, payload):
        self._to_robot += leaf in (*TO_ROBOT, "goal-status")
        self._agent_side.send(leaf, payload)

    def _robot_sends(self, leaf, payload):
        self._to_agent += 1
        self._robot_side.send(leaf, payload)

    async def _carry(self):
        while self._to_robot or self._to_agent:
            if self._to_robot:
                message = await self._next(self._robot_side)
                self._to_robot -= 1
                if message.leaf == "goal-status":
                    self.statuses.append(message.payload)
                else:
                    self.robot.handle(message)
            else:
                self.deliver(await self._next(self._agent_side))
                self._to_agent -= 1

    async def _next(self, side):
        message = await side.receive(side.now() + 10)
        if isinstance(message, LinkWarned):
            return await self._next(side)
        assert isinstance(message, Message), message
        return message

    async def receive(self, until):
        await self._carry()
        delivery = await super().receive(until)
        await self._carry()
        return delivery
