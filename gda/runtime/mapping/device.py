"""All the mapped devices of a file, as one device."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from gda.errors import WordingError
from gda.knowledge.model import Action
from gda.knowledge.values import NAN, Args, Fact, Json, middle, words
from gda.runtime.devices.device import Device, Port
from gda.runtime.mapping.census import Census
from gda.runtime.mapping.job import Job
from gda.runtime.mapping.ledger import Ledger
from gda.runtime.mapping.listening import Listener
from gda.runtime.mapping.payloads import decode
from gda.runtime.mapping.progress import Progress
from gda.runtime.mapping.senses import Senses
from gda.runtime.mapping.templates import fits_a_topic
from gda.runtime.mapping.wiring import Binding, Command, Family, Wiring


class MappedDevice(Device):
    def __init__(self, wiring: Wiring, port: Port) -> None:
        super().__init__(port)
        self._census = Census(wiring.families, port)
        self._ledger = Ledger(self._census, port)
        self._listener = Listener(wiring.families, self._ledger)
        self._senses = Senses(self._ledger, wiring.presumed, self.answer)
        self._jobs: dict[str, Job] = {}
        self._commands: dict[str, list[tuple[Family, Command]]] = {}
        for family in wiring.families:
            for command in family.commands:
                self._commands.setdefault(command.head.name, []).append((family, command))
        self.topics, self.beside_robot = wiring.topics, wiring.native
        self.actions, self.variables = self._commands.keys(), self._census.heads.keys()

    def takes(self, action: str, args: Sequence[Json]) -> bool:
        return self._find(action, args) is not None

    def reports(self, fact: Fact) -> bool:
        if self._census.turnover != self.port.beliefs.turnover:
            self._census.catch_up()
        return self._census.cell(fact) is not None

    def connected(self) -> None:
        self._ledger.is_connected, self._senses.connected_at = True, self.port.now()
        for job in self._jobs.values():
            job.resume()

    def disconnected(self) -> None:
        self._ledger.lose_touch()
        self._settle()

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if topic in self._ledger.spoken:
            return
        route = self._listener.route(topic)
        try:
            data = decode(payload)
        except ValueError as error:
            self._listener.complain(topic, route, str(error))
            return
        self._ledger.serial += 1
        self._listener.take(topic, route, data, retained)
        if route.has_replies and not retained:
            for job in list(self._jobs.values()):
                job.hear(topic, data)
        self._settle()

    def due(self) -> float:
        return self._ledger.alarms.due

    def tick(self) -> None:
        self._ledger.alarms.ring(self.port.now())
        self._settle()

    def sense(self, id_: str, keys: list[str]) -> None:
        self._senses.begin(id_, keys)

    def start(self, id_: str, action: Action, args: Args) -> None:
        try:
            job = self._prepare(id_, action, args, is_recalled=False)
        except WordingError as error:
            self.conclude(id_, "failed", str(error))
        else:
            self._jobs[id_] = job
            job.start()

    def stop(self, id_: str) -> None:
        self._jobs[id_].stop()

    def recall(self, id_: str, action: Action, args: Args, cancel: bool) -> None:
        try:
            job = self._jobs[id_] = self._prepare(id_, action, args, is_recalled=True)
        except WordingError as error:
            self.conclude(id_, "unknown", str(error), uncertain=True)
            return
        self.adopt(id_)
        self.port.send("result", {"id": id_, "status": "running"})
        job.resume()
        if cancel:
            job.stop()
        job.look()

    def _settle(self) -> None:
        ledger = self._ledger
        if ledger.stirred:
            for job in list(self._jobs.values()) if self._jobs else ():
                if not job.progress.variables.isdisjoint(ledger.stirred):
                    job.look()
            if self._senses.open:
                self._senses.look()
            ledger.stirred.clear()
            ledger.flush()

    def _find(self, action: str, args: Sequence[Json]) -> tuple[Family, Command, Binding] | None:
        for family, command in self._commands.get(action, ()):
            given = [float(arg) if type(arg) is int else arg for arg in args]
            if (binding := command.head.bind(given, self._census.catch_up())) is not None:
                return family, command, binding
        return None

    def _prepare(self, id_: str, action: Action, args: Args, is_recalled: bool) -> Job:
        found = self._find(action.name, args)
        if found is None:
            raise WordingError(f"no device is mapped to carry out {words(action.name, args)}")
        family, command, binding = found
        unit, beliefs = self._census.unit(family, binding), self.port.beliefs
        if not is_recalled and (unit.is_offline or not self._ledger.is_connected):
            raise WordingError(unit.absence if unit.is_offline else "the broker is away")
        values = tuple(binding[name] for name in command.head.types)
        # After a restart, what was worked out from the state at the start cannot be again.
        changing = self.model.changeable.union(self.variables) if is_recalled else frozenset()
        for name, (amount, rounds) in command.let.items():
            number = middle(amount.value(beliefs, values))
            if not (is_recalled or math.isfinite(number)):
                raise WordingError(f"the value of ${name} is unknown")
            binding[name] = number = round(number, 0 if rounds else 9)
            is_lost = not changing.isdisjoint(self.model.vocabulary.reads(amount.node))
            values += (NAN if is_lost else number,)
        texts = {"id": id_, **family.names.spell(binding)}
        for message in filter(None, [command.message, command.cancel]):
            if not fits_a_topic(topic := message.topic.fill(texts)):
                raise WordingError(f"'{topic}' cannot be a topic")
        effects = action.effects.changes(beliefs, args)
        if not changing.isdisjoint(action.effects.reads):
            effects = dict.fromkeys(effects)
        progress = Progress(self._ledger, command, values, effects)
        return Job(self._ledger, command, unit, texts, progress, partial(self._end, id_))

    def _end(self, id_: str, status: str, reason: str | None, **news: Json) -> None:
        del self._jobs[id_]
        self.conclude(id_, status, reason, **news)
