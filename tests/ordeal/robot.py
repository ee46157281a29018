"""A robot that keeps a record of what it really does, and can lose its memory."""

from itertools import count

from gda.runtime.simulated import SimulatedRobot
from gda.runtime.transport import Message
from ordeal.record import Deed, step_of

REPEATS_AFTER = 30
"""Nothing else would make up for a lost `observe`, so it repeats what it has reported."""


class Body(SimulatedRobot):
    """The hardware: it runs whatever it is given, and notes that."""

    def __init__(self, mission, world, timeline, record, speed=1):
        super().__init__(world, timeline, self.report, speed)
        self.mission, self.timeline, self.record = mission, timeline, record
        self.deeds = {}

    def start(self, id_, action, args):
        step = step_of({"action": action.name, "args": args})
        self.deeds[id_] = Deed(id_, step, self.timeline.time)
        self.record.deeds.append(self.deeds[id_])
        super().start(id_, action, args)

    def conclude(self, id_, status, reason=None, **news):
        self.end(id_, status)
        super().conclude(id_, status, reason, **news)

    def end(self, id_, outcome):
        if deed := self.deeds.pop(id_, None):
            deed.ended, deed.outcome = self.timeline.time, outcome
        for name, want in self.mission.goals.items():
            if not want.lacks(self.world):
                self.record.first_held.setdefault(name, self.timeline.time)

    def lose_power(self):
        for id_ in list(self.deeds):
            self.end(id_, "cut")
        self._running.clear()
        self._results.clear()


class Robot(Body):
    """It speaks the native protocol, with or without `boot` and `seq`."""

    answer_to_a_strange_cancel = "unknown"

    def __init__(
        self, mission, world, timeline, record, send, has_boot=True, has_seq=True, speed=1
    ):
        super().__init__(mission, world, timeline, record, speed)
        self._transmit, self._has_seq, self._seqs = send, has_seq, count(1)
        self.boot, record.has_boot = "boot 0" if has_boot else None, has_boot
        self._boots, self._reported = count(1), {}
        self.addressed = {}
        """By id, the `boot` that the agent had last been given when it chose the action."""
        timeline.after(REPEATS_AFTER, self._repeat)

    def report(self, leaf, payload):
        if leaf == "observe":
            self._reported |= dict.fromkeys(payload.get("facts", ()))
        is_own = self.boot and leaf in ("result", "observe")
        self._transmit(leaf, payload | {"boot": self.boot} if is_own else payload)

    def take(self, leaf, payload):
        id_ = payload["id"]
        if "action" in payload:
            self.record.choose(self.timeline.time, payload)
        is_strange = leaf in ("query", "cancel") and id_ not in self._results
        is_expected = self.addressed.get(id_, self.boot) == self.boot
        # From a robot that has restarted meanwhile, even a true `cancelled` may be carelessness.
        is_suspect = leaf == "cancel" and self.boot and not is_expected
        if is_suspect or (is_strange and not (self.boot and is_expected)):
            self.record.unknowable.append(id_)
        if is_strange and leaf == "cancel":
            self.conclude(id_, self.answer_to_a_strange_cancel)
        else:
            self.handle(Message(leaf, payload))

    # A result keeps the `seq` of its facts, however much later it is repeated.
    def conclude(self, id_, status, reason=None, **news):
        super().conclude(id_, status, reason, **self._numbered(news))

    def answer(self, id_, **news):
        super().answer(id_, **self._numbered(news))

    def tell(self, **news):
        if news:
            super().tell(**self._numbered(news))

    def lose_power(self):
        super().lose_power()
        self._seqs = count(1)
        self.boot = self.boot and f"boot {next(self._boots)}"

    def _numbered(self, news):
        return news | {"seq": next(self._seqs)} if self._has_seq else news

    def _repeat(self):
        news, objects = {}, {}
        for name, type_ in self.world.arrivals.items():
            objects.setdefault(type_, []).append(name)
        if objects:
            news["objects"] = objects
        if self._reported:
            news["facts"] = self.world.instruments.read(list(self._reported))
        self.tell(**news)
        self.timeline.after(REPEATS_AFTER, self._repeat)
