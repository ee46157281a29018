"""A mission on virtual time: the real agent, loop and journal, in a world of seeded faults."""

import asyncio
import math
import os
import tempfile
import traceback
from itertools import count, cycle
from pathlib import Path

import gda
from gda.cycle.events import StopRequested
from gda.runtime.protocol import TO_ROBOT
from gda.runtime.transport import Message
from ordeal.journals import JOURNALS
from ordeal.judge import judge
from ordeal.life import Killed, Life
from ordeal.network import Network
from ordeal.operator import Operator
from ordeal.record import Record
from ordeal.robot import Robot
from ordeal.timeline import Timeline

# A crash is a copy of the files, so waiting for a real disk would add nothing.
_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
_NUDGE = 1e-6
_ANCHOR = "stay"
"""A goal that never ends. A run stopped with none left is over, and the next starts anew."""


class Stage:
    """`journal` is one of `JOURNALS`, and `telling` a file for the story of the run."""

    def __init__(self, mission, faults, journal="sound", telling=None):
        self.mission, self.faults, self.telling = mission, faults, telling
        self.world = mission.world(faults.seed)
        self.timeline = timeline = Timeline(self.world.scenario.start)
        self.record = record = Record()
        self.network = Network(faults, timeline, record, mission.span)
        self.operator = Operator(mission, timeline, record, self._from_operator, faults.nagging)
        self.robot = self.make_robot()
        self.life, self.writes = None, 0
        self._journal_kind = JOURNALS[journal]
        self._robot_down = self._robot_session = 0
        self._over = False
        for share in faults.kills:
            timeline.at(share * mission.span, self._kill)
        for share in faults.stops:
            timeline.at(share * mission.span, self._stop)
        if faults.stops:
            self.operator.ask("goal", {"name": _ANCHOR, "maintain": "1 = 1"})
        for share, seconds in faults.outages:
            timeline.at(share * mission.span, self._lose_broker, seconds)
        for share, seconds in faults.reboots:
            timeline.at(share * mission.span, self._lose_robot, seconds)
        if faults.full_at:  # Whoever frees the disk lets the agent go on.
            timeline.at(mission.span + 200, self.operator.ask, "control", {"request": "resume"})
        timeline.at(mission.end - 1, self.operator.look)
        timeline.at(mission.end, self._finish)

    def make_robot(self):
        parts = self.mission, self.world, self.timeline, self.record, self._from_robot
        robot = Robot(*parts, self.faults.has_boot, self.faults.has_seq)
        if self.faults.careless:
            robot.answer_to_a_strange_cancel = "cancelled"
        return robot

    def begin_life(self, folder, heir):
        return gda.Agent(self.mission.knowledge), Life(self, folder, heir)

    def play(self):
        with tempfile.TemporaryDirectory(dir=_MEMORY) as root:
            asyncio.run(self._play(Path(root)))
        return judge(self.mission, self.world, self.record, self.operator.listing)

    async def _play(self, root):
        downtimes = cycle(self.faults.downtimes)
        for number in count():
            agent, self.life = self.begin_life(root / str(number), root / str(number + 1))
            await self._live(agent, self.life)
            self.life, back = None, self.timeline.now() + next(downtimes)
            while not self._over and (self.timeline.now() < back or self.network.outages):
                self.advance(back if self.timeline.now() < back else math.inf)
            if self._over or self.record.mishaps:
                return

    async def _live(self, agent, life):
        place = life.folder, self.mission.knowledge.model.name, "the ordeal"
        try:
            self.journal = journal = self._journal_kind and self._journal_kind(self, *place)
            await agent.run(life, until_done=False, state=journal, story=self.telling, verbose=True)
            mishap = None if life.stopped and not life.disk_is_full else "it ended by itself"
        except Killed:
            return
        except Exception as error:
            is_clear = isinstance(error, gda.GdaError) and "cannot write the journal" in str(error)
            mishap = None if is_clear and life.disk_is_full else traceback.format_exc(limit=-3)
        if not life.dead:
            self.record.mishaps += filter(None, [mishap])
            life.bequeath()

    def advance(self, until):
        """Let the next thing happen, or else time pass until the given Unix time."""
        timeline, origin = self.timeline, self.timeline.origin
        robot_due, until = self.robot.due() - origin + _NUDGE, until - origin + _NUDGE
        if timeline.due() <= min(robot_due, until):
            timeline.step()
        else:
            timeline.time = max(timeline.time, min(robot_due, until))
            if robot_due <= until:
                self.robot.tick()

    def fault(self, kind):
        self.record.faults[kind] += not self._over
        self.tell(f"*** {kind}")

    def tell(self, *words):
        if self.telling:
            print(f"{self.timeline.time:50.3f}", *words, file=self.telling)

    def intend(self, command, boot):
        self.record.choose(self.timeline.time, command)
        self.robot.addressed[command["id"]] = boot

    def note(self, leaf, payload):
        self.record.said.append((self.timeline.time, leaf, payload))
        self.tell("agent says", leaf, payload)

    def from_agent(self, leaf, payload):
        if leaf in TO_ROBOT:
            self.network.carry(self._to_robot, self._robot_session, leaf, payload)
        else:
            self.network.carry(self.operator.hear, leaf, payload)

    def _to_robot(self, session, leaf, payload):
        # As with a clean MQTT session, what was on its way to a robot dies with it.
        if session == self._robot_session and not self._robot_down:
            self.tell("robot hears", leaf, payload)
            self.robot.take(leaf, payload)

    def _from_robot(self, leaf, payload):
        if leaf in ("goal", "control"):
            self.operator.ask(leaf, payload)
        elif not self._robot_down:
            # With no `seq`, nobody could tell an old reading from a new one.
            self.network.carry(self._to_agent, leaf, payload, in_order=not self.faults.has_seq)

    def _from_operator(self, leaf, payload):
        self.network.carry(self._to_agent, leaf, payload)

    def _to_agent(self, leaf, payload):
        if self.life:
            self.tell("agent hears", leaf, payload)
            if leaf == "robot":
                self.record.upsets.append(self.timeline.time)
            self.life.deliver(Message(leaf, payload))

    def _kill(self):
        if self.life:
            self.life.die("between steps")

    def _stop(self):
        if self.life and _ANCHOR in self.operator.accepted:
            self.fault("stops")
            self.life.stopped = self.record.was_stopped = True
            self.life.deliver(StopRequested())

    def _finish(self):
        self._over = True
        self._kill()

    def _lose_broker(self, seconds):
        self.fault("broker outages")
        self.network.outages += 1
        if self.life and self.network.outages == 1:
            self.life.disconnect()
        self.timeline.after(seconds, self._regain_broker)

    def _regain_broker(self):
        self.network.outages -= 1
        if not self.network.outages:
            if self.life:
                self.life.connect()
            self.announce("online")

    def _lose_robot(self, seconds):
        self.fault("robot restarts")
        self.announce("offline")
        self._robot_down += 1
        self._robot_session += 1
        self.robot.lose_power()
        self.timeline.after(seconds, self._regain_robot)

    def _regain_robot(self):
        self._robot_down -= 1
        self.announce("online")

    def announce(self, status):
        if self.faults.has_will:
            self._from_robot("robot", {"status": status})
