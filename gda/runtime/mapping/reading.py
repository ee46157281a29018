"""Checks the `mqtt` section against the model."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from gda.errors import InputError, Problem
from gda.knowledge.dependencies import involved
from gda.knowledge.facts import FactSetter
from gda.knowledge.lines import MAX_PROBLEMS, LineReader
from gda.knowledge.model import Model
from gda.knowledge.specs import listed
from gda.knowledge.state import State
from gda.knowledge.values import Fact
from gda.runtime.devices.device import DeviceKind
from gda.runtime.mapping.command_reading import read_command
from gda.runtime.mapping.device import MappedDevice
from gda.runtime.mapping.entries import EntryReader
from gda.runtime.mapping.schema import MappingSpec
from gda.runtime.mapping.source_reading import read_source
from gda.runtime.mapping.wiring import Wiring


def read_device(spec: MappingSpec, document: Mapping[str, Any], model: Model) -> DeviceKind:
    lines = LineReader.over(model, model.initial, document)
    readers = [EntryReader(lines, name, device) for name, device in spec.devices.items()]
    problems: list[Problem] = []
    for reader in readers:
        for i, fact in enumerate(reader.spec.facts):
            try:
                reader.family.sources.append(read_source(reader, fact, (*reader.route, "facts", i)))
            except InputError as error:
                problems += error.problems
    mapped = {source.head.name for reader in readers for source in reader.family.sources}
    mapped |= {reader.family.online.name for reader in readers if reader.family.online}
    for reader in () if problems else readers:
        for key, command in reader.spec.actions.items():
            try:
                reader.family.commands.append(read_command(reader, key, command, mapped))
            except InputError as error:
                problems += error.problems
    if problems:
        raise InputError(*problems[:MAX_PROBLEMS])
    for reader in readers:
        reader.finish()
    _refuse_echoes(readers)
    _refuse_undeclared(readers, model)
    topics = [topic for reader in readers for topic in reader.filters]
    families = [reader.family for reader in readers]
    return partial(MappedDevice, Wiring(families, topics, _presumed(lines, mapped), spec.native))


def _refuse_echoes(readers: list[EntryReader]) -> None:
    heard = {shape for reader in readers for shape in reader.heard}
    for reader in readers:
        for route in [route for shape, route in reader.published if shape in heard]:
            message = "this topic is also listened to, so the agent would hear itself as the device"
            raise reader.lines.error(route, f"{message}; use the device's command topic")


def _refuse_undeclared(readers: list[EntryReader], model: Model) -> None:
    """The agent repeats these unless told not to, which only a device with ids can make safe."""
    last = [work for method in model.methods.values() for work in method.finally_]
    roles: dict[object, str] = dict.fromkeys(involved(model, *last), "may run in a clean-up")
    roles |= {call.action: "is a rule's 'do'" for rule in model.rules.values() for call in rule.do}
    for reader in readers:
        for key, command in zip(reader.spec.actions, reader.family.commands, strict=True):
            if (action := command.action) in roles and action.repeatable is None:
                message = (
                    f"'{action.name}' {roles[action]}, and its device has no ids; give the action"
                    " 'repeatable: true' if twice does no harm, or else 'repeatable: false'"
                )
                raise reader.lines.error((*reader.route, "actions", key), message, key=True)


def _presumed(lines: LineReader, mapped: set[str]) -> frozenset[Fact]:
    said: Any = listed(lines.document.get("initial"))
    texts = [text for text in map(str, said) if any(name in text for name in mapped)]
    if not texts:
        return frozenset()
    # Read again into a state in which nothing is false by default.
    state = State(frozenset(), lines.objects.values)
    for text in texts:
        FactSetter(state).read(lines, [text], ("initial",))
    return frozenset(fact for fact, value in state.values.items() if value is False)
