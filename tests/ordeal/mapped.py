"""A mission on virtual time whose robot is reached through the `mqtt` section."""

import gda
from gda.cycle.events import MessageIgnored
from gda.runtime.devices.device import Port
from gda.runtime.devices.switchboard import Switchboard
from gda.runtime.protocol import TO_ROBOT
from gda.runtime.transport import Message
from ordeal.gadget import Gadget
from ordeal.life import Life
from ordeal.record import step_of
from ordeal.virtual import Stage

_LATEST = 0.9
"""Each way, so that the devices keep to their `delay`. With no ids and no bound on lateness, no
reading could show that a command is not still on its way."""


class MappedLife(Life):
    def attach(self, knowledge, beliefs):
        port = Port(
            knowledge.model,
            beliefs,
            self._publish,
            lambda *sent: self.deliver(Message(*sent)),
            lambda *why: self.deliver(MessageIgnored(*why)),
            self.now,
            self.now,
        )
        self.board = Switchboard(knowledge.devices, port)
        self.beliefs, self.awaited, self.answered = beliefs, {}, []

    def connect(self):
        self.board.connected()
        super().connect()
        for topic, payload in self._stage.retained.items():
            self.board.receive(topic, payload, True)

    def disconnect(self):
        self.board.disconnected()
        super().disconnect()

    def transmit(self, leaf, payload):
        if leaf == "command":
            self.awaited[f"done/{step_of(payload).replace(' ', '/')}"] = payload["id"]
        if not (leaf in TO_ROBOT and self.board.request(leaf, payload)):
            super().transmit(leaf, payload)

    def wait(self, until):
        # Alive and idle, it has taken in every reply so far, and has no excuse for doubting those.
        while self.answered and not self.disk_is_full:
            self._stage.record.unknowable.remove(self.answered.pop())
        if self.board.due() <= self.now():
            self.board.tick()
        else:
            super().wait(min(until, self.board.due()))

    def _publish(self, topic, payload, qos):
        if not self.dead:
            self._stage.to_gadget(topic, payload, qos)


class MappedStage(Stage):
    def make_robot(self):
        self._heard = {}
        self.retained = {"lwt": b"online"} if self.faults.has_will else {}
        return Gadget(self.mission, self.world, self.timeline, self.record, self._from_gadget)

    def begin_life(self, folder, heir):
        life = MappedLife(self, folder, heir)

        class Attaching(gda.Agent):
            def cycle(self):
                cycle = super().cycle()
                life.attach(self.knowledge, cycle.beliefs.state)
                return cycle

        return Attaching(self.mission.knowledge), life

    def intend(self, command, boot):
        self.record.choose(self.timeline.time, command)
        self.record.unknowable.append(command["id"])
        if command["action"] == "pour" and self.life.beliefs.get(("level",)) is None:
            self.record.uncounted.add("pour")

    def announce(self, status):
        if self.faults.has_will:
            self._from_gadget("lwt", status.encode())

    def to_gadget(self, topic, payload, qos):
        message = self._robot_session, topic, payload
        self.network.carry(self._to_robot, *message, once=qos == 0, latest=_LATEST)

    def _from_gadget(self, topic, payload):
        if not self._robot_down:
            is_bare = not payload.startswith(b"{")
            if topic == "lwt" and not self.network.outages:
                # The broker has this from the connection itself, and nothing would repeat it.
                self.timeline.after(0, self._arrive, topic, payload)
            else:
                self.network.carry(self._arrive, topic, payload, in_order=is_bare, latest=_LATEST)

    def _arrive(self, topic, payload):
        if self.faults.has_will and not payload.startswith(b"{"):
            self.retained[topic] = payload
        if (life := self.life) and not life.dead:
            self.tell("agent hears", topic, payload)
            life.board.receive(topic, payload, False)
            is_copy, self._heard[topic] = self._heard.get(topic) == payload, payload
            if topic in life.awaited and not is_copy:
                life.answered.append(life.awaited.pop(topic))
