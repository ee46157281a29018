"""A cycle on a bench: the test plays the robot and the clock, in the protocol's own messages."""

import asyncio
import math
from functools import partial

from lockstep import ThroughBroker

import gda
from gda.cycle import events
from gda.runtime.keeper import Keeper
from gda.runtime.noise import NoiseFilter
from gda.runtime.protocol import Wire
from gda.runtime.records import record
from gda.runtime.simulated import SimulatedTransport
from gda.runtime.transport import Message


class Bench:
    def __init__(self, knowledge, start=0.0, **options):
        self.cycle = gda.Agent(knowledge, **options).cycle()
        self._noise = NoiseFilter(self.cycle)
        self.time = start
        self.sent = []
        self.trace = []
        self._wire = Wire(self)
        self.begin()

    def begin(self):
        self.feed(events.RunStarted("test", "t", "", {}))

    def commit(self, commands):
        return commands

    def now(self):
        return self.time

    wall_time = now

    def send(self, leaf, payload):
        self.sent.append((leaf, payload))

    def feed(self, event):
        commands, entries = self.cycle.step(event, self.time)
        self.trace += map(record, entries)
        for command in self.commit(commands):
            self._wire.write(command)

    def tell(self, leaf, **payload):
        if event := self._noise.filter(self._wire.read(Message(leaf, payload)), self.time):
            self.feed(event)

    def connect(self, facts=None):
        self.feed(events.Connected())
        self.answer(facts)
        return self

    def observe(self, facts, **more):
        self.tell("observe", facts=facts, **more)

    def answer(self, facts=None, **more):
        """Answer the latest sense."""
        self.tell("result", id=self.last("sense")["id"], status="succeeded", facts=facts, **more)

    def finish(self, facts=None, status="succeeded", **more):
        """Give the latest command a result."""
        self.tell("result", id=self.last("command")["id"], status=status, facts=facts, **more)

    def wait(self, seconds):
        end = self.time + seconds
        while (due := min(self.cycle.due, self._noise.due(self.time))) <= end:
            self.time = max(self.time, due)
            self.feed(self._noise.take_due(self.time) or events.TimePassed())
        self.time = end

    def all(self, leaf):
        return [payload for sent, payload in self.sent if sent == leaf]

    def last(self, leaf):
        return self.all(leaf)[-1]

    @property
    def actions(self):
        return [" ".join(map(str, [c["action"], *c["args"]])) for c in self.all("command")]

    def statuses(self, name):
        return [told["status"] for told in self.all("goal-status") if told["name"] == name]

    def events(self, kind):
        return [event for event in self.trace if event["event"] == kind]

    def believes(self, key):
        return self.cycle.beliefs.state.get(tuple(key.split()))

    @property
    def waiting_for_nothing(self):
        return self.cycle.due == math.inf


class Durable(Bench):
    """The same with a journal, for cutting the power."""

    def __init__(self, open_journal, knowledge, start=1e9, run=1, **options):
        self._again = partial(Durable, open_journal, run=run + 1, **options)
        self._knowledge, self._run, self.journal = knowledge, run, open_journal()
        super().__init__(knowledge, start, **options)

    def begin(self):
        digest, stored = self._knowledge.digest, self.journal.take_stored()
        self.keeper = Keeper(self.cycle, digest, self.journal)
        self.feed(events.RunStarted("test", f"r{self._run}", digest, {}, stored=stored or None))

    def commit(self, commands):
        return self.keeper.commit(commands, self.time)

    def restart(self, away=1.0, knowledge=None):
        """A new agent on what this one has left. It is connected, and has asked for a survey."""
        self.journal.close()
        after = self._again(knowledge or self._knowledge, self.time + away)
        after.feed(events.Connected())
        return after

    def say(self, status, facts=None, **more):
        """Answer the latest query."""
        self.tell("result", id=self.last("query")["id"], status=status, facts=facts, **more)


class Run:
    """A whole run against the simulator."""

    def __init__(self, knowledge, seed=0, scenario=None, broker=None, duration=None, **options):
        self.world = gda.Simulator(seed, scenario).world(knowledge)
        self.link = ThroughBroker(self.world, broker) if broker else SimulatedTransport(self.world)
        self.trace = []
        agent = gda.Agent(knowledge, **options)
        self.result = asyncio.run(
            agent.run(self.link, duration=duration, on_event=self.trace.append)
        )

    events = Bench.events

    @property
    def actions(self):
        dispatched = self.events("action-dispatched")
        return [" ".join(map(str, [e["action"], *e["args"]])) for e in dispatched]

    def truth(self, key):
        return self.world.state.get(tuple(key.split()))
