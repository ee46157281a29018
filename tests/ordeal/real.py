"""A mission in real time: `gda run` and Mosquitto as processes, which get `kill -9`."""

import asyncio
import os
import time
from random import Random

from mosquitto import Mosquitto
from processes import Processes

import gda
from gda.runtime.mqtt import MqttTransport
from gda.runtime.protocol import TO_ROBOT
from gda.runtime.transport import Message
from ordeal.judge import judge
from ordeal.operator import ENDED, Operator
from ordeal.record import Record
from ordeal.robot import Robot
from ordeal.timeline import Timeline

SPEED = 5
"""The robot's and the operator's. The agent's waits and timeouts take their real time."""
PATIENCE = 150
_NO_BROKER = 4


class Shooting:
    """`victims` says who is killed, in turn: `agent` or `broker`.

    Each kill comes a moment after a command, a result or an answer to the operator, which is when
    the agent writes its journal. Those that are left when the mission is over are not made.
    """

    def __init__(self, mission, seed, victims, folder):
        self.mission, self.record = mission, Record()
        self._victims, self._folder, self._dice = list(victims), folder, Random(seed)
        self._world = mission.world(seed)
        self._fuse = self._dice.randint(1, 5)
        self._has_boot = seed % 4 != 3

    def play(self):
        with Mosquitto(self._folder) as self._broker, Processes(self._folder) as self._processes:
            asyncio.run(self._play())
        return judge(self.mission, self._world, self.record, self._operator.listing)

    async def _play(self):
        name, leaves = (
            self.mission.knowledge.model.name,
            [*TO_ROBOT, "goal-status", "goals", "mode"],
        )
        self._link = link = MqttTransport(gda.Broker(self._broker.url), name, leaves, "robot")
        await link.open()
        try:
            self._start_agent()
            while not isinstance(first := await link.receive(link.now() + 0.1), Message):
                assert self._agent.poll() is None, self._agent.err
            self._begin()
            self._hear(*first)
            while not (self.record.mishaps or self._is_over()):
                await self._turn()
        finally:
            await link.close()

    def _begin(self):
        self._timeline = timeline = Timeline(time.time())
        self._began = time.monotonic()
        parts = self.mission, self._world, timeline, self.record, self._send
        self._robot = Robot(*parts, self._has_boot, speed=SPEED)
        self._operator = Operator(self.mission, timeline, self.record, self._send, speed=SPEED)
        self._watch()

    async def _turn(self):
        timeline, link = self._timeline, self._link
        due = min(timeline.due(), self._robot.due() - timeline.origin)
        delivery = await link.receive(link.now() + due - timeline.time)
        timeline.time = time.monotonic() - self._began
        if isinstance(delivery, Message):
            self._hear(*delivery)
        elif delivery:  # The robot has reconnected, and announces itself.
            self.record.upsets.append(timeline.time)
        self._robot.tick()
        while timeline.due() <= timeline.time:
            timeline.step()

    def _hear(self, leaf, payload):
        self.record.said.append((self._timeline.time, leaf, payload))
        if leaf in TO_ROBOT:
            self._robot.take(leaf, payload)
        else:
            self._operator.hear(leaf, payload)
        if leaf in ("command", "goal-status"):
            self._burn()

    def _send(self, leaf, payload):
        self._link.send(leaf, payload)
        if leaf == "result":
            self._burn()

    def _burn(self):
        self._fuse -= 1
        if self._fuse == 0 and self._victims:
            self._timeline.after(self._dice.uniform(0, self._dice.choice([0.003, 0.1])), self._kill)

    def _kill(self):
        victim = self._victims.pop(0)
        self.record.faults[f"kills of the {victim}"] += 1
        self.record.upsets.append(self._timeline.time)
        self._operator.listing = None
        if victim == "agent":
            self._agent.kill()
            self._agent.wait()
            self._start_agent()
        else:
            self._broker.stop()
            self._broker.start()
        self._fuse = self._dice.randint(2, 9)

    def _start_agent(self):
        options = "--broker", self._broker.url, "--verbose"
        env = os.environ | {"XDG_STATE_HOME": str(self._folder)}
        self._agent = self._processes.gda("run", self.mission.source, *options, env=env)

    def _watch(self):
        """As a service manager would, and a person who looks at the list of goals."""
        if self._agent.poll() == _NO_BROKER:
            self._start_agent()
        elif self._agent.poll() is not None:
            self.record.mishaps.append(f"the agent ended by itself: {self._agent.err[-500:]}")
        self._operator.look()
        self._timeline.after(0.3, self._watch)

    def _is_over(self):
        goals = (self._operator.listing or {"goals": []})["goals"]
        come_up = {self.mission.key_of(goal["name"]) for goal in goals}
        has_ended = all(goal["status"] in (*ENDED, "maintained") for goal in goals)
        is_still = not (self._robot.deeds or self._world.has_more)
        is_kept = all(
            not want.lacks(self._world) for want in self.mission.goals.values() if want.is_kept
        )
        is_done = has_ended and is_still and is_kept and come_up >= self.mission.goals.keys()
        return is_done or self._timeline.time > PATIENCE
