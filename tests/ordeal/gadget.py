"""The devices of `relays.yaml`. They have no ids, so they run whatever reaches them."""

import json
from itertools import count

from ordeal.robot import REPEATS_AFTER, Body

_FACTS = "flowing a", "flowing b", "level", "sealed"


class Gadget(Body):
    def __init__(self, mission, world, timeline, record, publish):
        super().__init__(mission, world, timeline, record)
        self._publish_raw, self._numbers = publish, count(1)
        timeline.after(0.5, self._repeat)

    def take(self, topic, payload):
        verb, name, *args = topic.split("/")
        if verb == "get":
            self.state([" ".join([name, *args])])
        else:
            self.start(f"run {next(self._numbers)}", self.model.actions[name], tuple(args))

    def conclude(self, id_, status, reason=None, facts=()):
        step = self.deeds[id_].step
        self.end(id_, status)
        self.state(facts)
        if step == "pour" or self.mission.is_blind(step):
            self._publish_raw(f"done/{step.replace(' ', '/')}", self._numbered())

    def report(self, leaf, payload):
        self.state(payload.get("facts", ()))

    def state(self, keys=_FACTS):
        for key, value in self.world.instruments.read(list(keys)).items() if keys else ():
            if key.startswith("flowing"):
                self._publish_raw(f"stat/{key.replace(' ', '/')}", b"ON" if value else b"OFF")
            else:
                self._publish_raw(f"json/{key}", self._numbered(value=value))

    def _numbered(self, **content):
        return json.dumps({"n": next(self._numbers), **content}).encode()

    def _repeat(self):
        self.state()
        self.timeline.after(REPEATS_AFTER, self._repeat)
