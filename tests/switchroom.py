"""A file's devices on a bench: no agent, no broker, and a clock that moves only when told."""

import itertools
import json
import math

import gda
from gda.assembly.files import assemble
from gda.knowledge.document import parse_document
from gda.runtime.devices.device import Port
from gda.runtime.devices.filters import covers
from gda.runtime.devices.switchboard import Switchboard


def knowledge(*texts) -> gda.Knowledge:
    return assemble(*[parse_document(text, "home.yaml") for text in texts])


class Switchroom:
    """It believes what it is told, as an agent would, and keeps what was sure apart."""

    def __init__(self, *texts, kinds=()):
        known = knowledge(*texts)
        self.model, self.beliefs, self.now = known.model, known.model.initial.copy(), 1000.0
        self.published, self.ignored, self.observed, self.results = [], [], [], {}
        self.old = set()
        self._ids = (f"id{i}" for i in itertools.count(1))
        port = Port(
            self.model,
            self.beliefs,
            lambda topic, payload, qos: self.published.append((topic, payload.decode(), qos)),
            self._take,
            lambda topic, reason: self.ignored.append(reason),
            lambda: self.now,
            lambda: self.now,
        )
        self.board = Switchboard([*kinds, *known.devices], port)
        self.board.connected()

    def __getitem__(self, key):
        return self.beliefs.get(tuple(key.split()))

    def say(self, topic, payload, retained=False):
        assert any(covers(wanted, topic) for wanted in self.board.topics), self.board.topics
        text = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        self.board.receive(topic, text.encode() if isinstance(text, str) else text, retained)

    def wait(self, seconds):
        end = self.now + seconds
        while (due := self.board.due()) <= end:
            self.now = max(self.now, due)
            self.board.tick()
        self.now = end

    def request(self, leaf, step="", id_=None, **more):
        name, *args = step.split() or [None]
        if name:
            more |= {"action": name, "args": [json.loads(a) if a[0].isdigit() else a for a in args]}
        id_ = id_ or next(self._ids)
        self.latest = {"id": id_, **more}
        self.was_taken = self.board.request(leaf, self.latest)
        return id_

    def do(self, step):
        return self.request("command", step)

    def cancel(self, id_):
        self.request("cancel", id_=id_)

    def ask(self, *keys):
        return self.request("sense", variables=list(keys))

    def sense(self, *keys):
        """The answer's facts, however long it takes."""
        id_ = self.ask(*keys)
        while self.status(id_) != "succeeded":
            assert self.board.due() < math.inf
            self.wait(max(self.board.due() - self.now, 0))
        return self.results[id_].get("facts", {})

    def status(self, id_):
        result = self.results.get(id_, {"status": "running"})
        return result["status"] + "?" * bool(result.get("uncertain"))

    def sent(self, topic):
        return [payload for to, payload, _ in self.published if to == topic]

    def _take(self, leaf, payload):
        for type_, names in payload.get("objects", {}).items():
            for name in names:
                self.model.vocabulary.add_object(self.beliefs, name, type_)
        for key, raw in payload.get("facts", {}).items():
            fact = self.model.vocabulary.read_fact(key, self.beliefs)
            self.beliefs.set(fact, self.model.vocabulary.read_value(fact, raw, self.beliefs))
            (self.old.add if payload.get("old") else self.old.discard)(key)
        self.beliefs.commit()
        if leaf == "result":
            earlier = self.results.get(payload["id"], {"status": "running"})
            assert earlier["status"] == "running" or earlier == payload, "a final status changed"
            self.results[payload["id"]] = payload
        else:
            self.observed.append(payload.get("facts"))
