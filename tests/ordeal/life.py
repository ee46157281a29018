"""One life of the agent, from its start to its crash: its link, and its journal."""

import asyncio
import shutil

from gda.cycle.events import Connected, Disconnected
from gda.runtime.transport import Transport
from ordeal.record import step_of

_HELD = ("goal-status", "mode")
_SPINNING = 8_000


class Killed(BaseException):
    pass


class Life(Transport):
    """A crash copies the state folder as it is at that instant, and the next life has the copy.

    So whatever code runs after it reaches neither the disk nor, since it is dead, the network.
    """

    def __init__(self, stage, folder, heir):
        super().__init__()
        self._stage, self._timeline = stage, stage.timeline
        self.folder, self._heir = folder, heir
        self.dead = False
        self.stopped = self.disk_is_full = False
        self.sends_left = None
        """If it is to die amid its sends, how many more get out."""
        self.boot = None
        """The latest that it was given."""
        self._held, self._turns = [], 0

    def now(self):
        return self._timeline.now()

    wall_time = now

    async def open(self):
        self.connect()

    def connect(self):
        held, self._held = self._held, []
        for message in held:
            self._stage.from_agent(*message)
        self._stage.record.upsets.append(self._timeline.time)
        self.deliver(Connected())

    def disconnect(self):
        self.deliver(Disconnected("lost the broker"))

    def die(self, how):
        if not self.dead:
            self.dead = True
            self._stage.fault(f"crashes {how}")
            self.bequeath()

    def bequeath(self):
        if self.folder.exists():
            shutil.copytree(self.folder, self._heir)

    def send(self, leaf, payload):
        if leaf == "command":
            self._stage.intend(payload, self.boot)
            if self.disk_is_full:
                self._stage.record.unwritable.add(step_of(payload))
        if self.sends_left is not None:
            self.sends_left -= 1
            if self.sends_left < 0:
                self.die("amid the sends")
        if not self.dead:
            self._stage.note(leaf, payload)
            self.transmit(leaf, payload)

    def transmit(self, leaf, payload):
        if self._stage.network.outages and leaf in _HELD:
            self._held.append((leaf, payload))
        else:
            self._stage.from_agent(leaf, payload)

    async def receive(self, until):
        stage = self._stage
        if stage.telling:
            await asyncio.sleep(0.006)  # The story is written late, and is to keep its place.
        if self.sends_left is not None:
            self.die("amid the sends")
        if stage.journal:
            stage.journal.after_sends()
        self._turns += 1
        if self._turns > _SPINNING:
            raise RuntimeError("the agent spins")
        while not (self.dead or self._inbox) and self.now() < until:
            self.wait(until)
        if self.dead:
            raise Killed
        delivery = self._inbox.popleft() if self._inbox else None
        self.boot = getattr(delivery, "payload", {}).get("boot", self.boot)
        return delivery

    def wait(self, until):
        self._stage.advance(until)
