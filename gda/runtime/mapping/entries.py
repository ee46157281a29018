"""Reads one entry under `devices`: its names, its availability, and what its parts share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from gda.errors import WordingError, suggest
from gda.knowledge.document import Route
from gda.knowledge.lines import LineReader
from gda.knowledge.parser import Parser
from gda.knowledge.syntax import BOOLEAN, OBJECT, Params, is_simple
from gda.runtime.mapping import templates
from gda.runtime.mapping.naming import Names
from gda.runtime.mapping.payloads import read_path, word
from gda.runtime.mapping.schema import (
    AvailabilitySpec,
    DeviceSpec,
    FactSpec,
    MessageSpec,
    ReplySpec,
)
from gda.runtime.mapping.templates import Hole, Template
from gda.runtime.mapping.wiring import Availability, Family, Head, Incoming, Outgoing

_Shape: TypeAlias = tuple[str | tuple[str], ...]
"""A topic with types in the place of its captures."""


class EntryReader:
    def __init__(self, lines: LineReader, name: str, spec: DeviceSpec) -> None:
        self.lines, self.spec = lines, spec
        self.route = route = ("mqtt", "devices", name)
        self.declared = dict(lines.params(spec.params, (*route, "params"), numbers=False))
        self.filters: list[str] = []
        self.heard: list[_Shape] = []
        self.published: list[tuple[_Shape, Route]] = []
        self._heads: list[tuple[Head, Route]] = []
        with lines.at(*route, "sequence"):
            sequence = tuple(step.fill({}) for step in read_path(spec.sequence or "", []))
        self.family = Family(name, self._names(), spec.delay, spec.discover, sequence)
        if spec.online:
            self.family.online = online = self.fact(spec.online, (*route, "online"))
            if lines.vocabulary.variables[online.name].value != BOOLEAN:
                raise lines.error((*route, "online"), "this needs a true/false variable")
            if not spec.availability:
                raise lines.error((*route, "online"), "this needs an 'availability' topic")

    def head(self, text: str, route: Route, signatures: Mapping[str, Params], what: str) -> Head:
        """The caller says where a mistake is."""
        scope = self.lines.scope(tuple(self.declared.items()), open=True)
        name, terms = Parser(text, scope).call(signatures, what)
        if not all(map(is_simple, terms)):
            raise WordingError("only parameters and names belong here")
        types, used = dict(scope.params), [getattr(term, "name", None) for term in terms]
        for param, (_, wanted) in zip(used, signatures[name], strict=True):
            if param and self.lines.vocabulary.is_within(wanted, types[param]):
                types[param] = wanted
        head = Head(name, terms, {param: types[param] for param in used if param})
        self._heads.append((head, route))
        return head

    def fact(self, text: str, route: Route) -> Head:
        variables = self.lines.vocabulary.variables
        with self.lines.at(*route):
            head = self.head(text, route, {n: v.params for n, v in variables.items()}, "variable")
            if variables[head.name].internal:
                raise WordingError("an internal variable is never reported; remove 'internal'")
        return head

    def incoming(
        self, spec: FactSpec | ReplySpec | AvailabilitySpec, route: Route, types: Mapping[str, str]
    ) -> Incoming:
        lines, names, match = self.lines, self.family.names, getattr(spec, "match", None)
        with lines.at(*route, "topic"):
            topic = self._topic(spec.topic, types, heard=True)
        with lines.at(*route, "path"):
            path = read_path(spec.path or "", list(types))
        with lines.at(*route, "match"):
            wanted = None if match is None else templates.read_payload(match, types)
        for param in wanted.names if wanted else ():
            self._refuse_lookalikes(types[param], (*route, "match"))
        self.filters += names.filters(topic, types, lines.objects)
        self.heard.append(_shape(topic, types))
        return Incoming(topic, names.regex(topic), path, wanted)

    def outgoing(self, spec: MessageSpec, route: Route, types: Mapping[str, str]) -> Outgoing:
        with self.lines.at(*route, "topic"):
            topic = self._topic(spec.topic, types, heard=False)
        with self.lines.at(*route, "payload"):
            payload = templates.read_payload(spec.payload, types)
        self.published.append((_shape(topic, types), (*route, "topic")))
        return Outgoing(topic, payload)

    def finish(self) -> None:
        """Availability comes last, since its captures take their types from the other parts."""
        lines, spec, route, family = self.lines, self.spec, self.route, self.family
        if not (spec.facts or spec.actions or spec.online):
            raise lines.error(route, "give it some 'facts' or 'actions'", key=True)
        types = {p: t for head, _ in reversed(self._heads) for p, t in head.types.items()}
        types |= self.declared
        for i, entry in enumerate(spec.availability):
            heard = self.incoming(entry, (*route, "availability", i), types)
            family.availability.append(Availability(heard, frozenset(map(word, entry.online))))
            family.params |= {name: types[name] for name in heard.topic.names}
            if not {name for step in heard.path for name in step.names} <= set(heard.topic.names):
                message = "use only the captures of its topic here"
                raise lines.error((*route, "availability", i, "path"), message)
        for head, place in self._heads:
            for name in [name for name in family.params if name not in head.types]:
                message = f"availability goes by ${name}, which this lacks; give it ${name}"
                raise lines.error(
                    place, f"{message}, or a device of its own", key=place[-2] == "actions"
                )
        if family.online and len(family.online.types) > len(family.params):
            raise lines.error((*route, "online"), "use only the captures of 'availability' here")

    def _topic(self, text: str, types: Mapping[str, str], heard: bool) -> Template:
        topic = templates.read_topic(text, types, heard)
        for name, called in self.spec.names.items():
            used = any(self.lines.objects.is_a(name, types[param]) for param in topic.names)
            if used and not templates.fits_a_topic(called):
                message = "this name goes into a topic, which cannot have '+' or '#' in it"
                raise self.lines.error((*self.route, "names", name), message)
        return topic

    def _refuse_lookalikes(self, type_: str, route: Route) -> None:
        objects, seen = self.lines.objects, dict[str, str]()
        for name in objects.members(type_) if type_ in self.lines.vocabulary.parents else ():
            text = self.family.names.text(name)
            if (other := seen.setdefault(word(text), text)) != text:
                why = "it goes by the value of a number, and letter case makes no difference"
                raise self.lines.error(route, f"this cannot tell '{other}' from '{text}': {why}")

    def _names(self) -> Names:
        lines, taken = self.lines, dict[tuple[str, str], str]()
        for name, text in self.spec.names.items():
            route = (*self.route, "names", name)
            if not lines.objects.is_a(name, OBJECT):
                hint = suggest(name, lines.objects.members(OBJECT))
                message = f"no object is called '{name}'{hint}"
                if lines.objects.is_a(text, OBJECT):
                    message = f"the object comes first: write '{text}: {name}'"
                raise lines.error(route, message, key=True)
            if not text:
                raise lines.error(route, "say what the device calls it")
            for type_ in [t for t in lines.vocabulary.parents if lines.objects.is_a(name, t)]:
                keeps_its_own = text not in self.spec.names and lines.objects.is_a(text, type_)
                owner = taken.setdefault((text, type_), text if keeps_its_own else name)
                if owner != name:
                    raise lines.error(route, f"'{owner}' has this name already")
        return Names(self.spec.names)


def _shape(topic: Template, types: Mapping[str, str]) -> _Shape:
    return tuple((types[p.name],) if isinstance(p, Hole) else p for p in topic.pieces)
