"""The `mqtt` section once it is checked: what each device reports, and what it can be told."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from gda.knowledge.formulas import Amount, Condition
from gda.knowledge.model import Action
from gda.knowledge.state import State
from gda.knowledge.syntax import NUMBER, Const, Node, Param
from gda.knowledge.values import Args, Fact, Json, Value
from gda.runtime.mapping.conversion import Conversion
from gda.runtime.mapping.naming import Names
from gda.runtime.mapping.payloads import Path, pattern
from gda.runtime.mapping.templates import Template, Texts

Binding: TypeAlias = dict[str, Value]


@dataclass(frozen=True)
class Head:
    """A variable or an action with parameters and objects for arguments: `lit $lamp`."""

    name: str
    terms: tuple[Node, ...]
    types: Mapping[str, str]

    def bind(self, args: Sequence[Value], objects: State) -> Binding | None:
        """The parameters' values, if the arguments fit."""
        binding: Binding = {}
        if len(args) != len(self.terms):
            return None
        for term, arg in zip(self.terms, args, strict=True):
            if isinstance(term, Param):
                type_ = self.types[term.name]
                fits = type_ == NUMBER or objects.is_a(arg, type_)
                if not fits or binding.setdefault(term.name, arg) != arg:
                    return None
            elif term != Const(arg):
                return None
        return binding

    def fact(self, binding: Mapping[str, Value]) -> Fact:
        args: Args = tuple(
            binding[t.name] if isinstance(t, Param) else getattr(t, "value", None)
            for t in self.terms
        )
        return (self.name, *args)


class Outgoing(NamedTuple):
    topic: Template
    payload: Template

    def fill(self, texts: Texts) -> tuple[str, bytes]:
        return self.topic.fill(texts), self.payload.fill(texts).encode()


class Incoming(NamedTuple):
    topic: Template
    regex: re.Pattern[str]
    path: tuple[Template, ...]
    match: Template | None

    def aim(self, texts: Texts) -> tuple[Path, Json]:
        """What `pick` needs."""
        return tuple(step.fill(texts) for step in self.path), pattern(self.match, texts)


@dataclass(frozen=True, eq=False)
class Source:
    """One way in which a fact is reported."""

    head: Head
    heard: Incoming
    conversion: Conversion
    lasts: float | None
    retained: str
    get: Outgoing | None


class Availability(NamedTuple):
    heard: Incoming
    online: frozenset[str]
    """If empty, the usual words for online and offline."""


@dataclass(frozen=True, eq=False)
class Command:
    """The conditions' parameters are those of the head, and then those of `let`."""

    action: Action
    head: Head
    let: Mapping[str, tuple[Amount, bool]]
    """Each with whether it is rounded."""
    message: Outgoing
    qos: int
    confirms: bool
    reply: Incoming | None
    failure: Incoming | None
    until: Condition | None
    busy: Condition | None
    fails: Condition | None
    cancel: Outgoing | None
    stopped: Condition | None


@dataclass(eq=False)
class Family:
    """An entry under `devices`. It stands for one unit for each choice of objects for `params`."""

    name: str
    names: Names
    delay: float
    discovers: bool
    sequence: tuple[str, ...]
    params: dict[str, str] = field(default_factory=dict)
    """The captures of its availability topics."""
    availability: list[Availability] = field(default_factory=list)
    online: Head | None = None
    sources: list[Source] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)


class Wiring(NamedTuple):
    families: list[Family]
    topics: list[str]
    presumed: frozenset[Fact]
    """Facts that `initial` says are false, which a state does not tell from those it leaves out."""
    native: bool | None
