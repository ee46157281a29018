"""The values in the section: constants, and expressions over the beliefs."""

from __future__ import annotations

import math
import re
from typing import Any

import orjson

from gda.errors import WordingError
from gda.knowledge.document import Route
from gda.knowledge.formulas import Amount, Terms
from gda.knowledge.lines import LineReader
from gda.knowledge.parser import Parser
from gda.knowledge.state import State
from gda.knowledge.syntax import OBJECT, Const, Node, Param, Params, Ref
from gda.knowledge.values import Args, Json, middle, to_json
from gda.runtime.vda5050.profile import Getter

_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)
"""So `007` and `1e3` stay text, as the labels that they are more likely to be."""


class Getters:
    def __init__(self, reader: LineReader) -> None:
        self._reader = reader

    def number(self, text: str, route: Route, params: Params) -> Getter:
        reader = self._reader
        node = reader.line(text, route, reader.scope(params), Parser.number)
        return self._amount(node, params)

    def name(self, text: str, route: Route, params: Params, type_: str) -> Getter:
        reader, scope = self._reader, self._reader.scope(params)
        node = reader.line(text, route, scope, Parser.name)
        if isinstance(node, Const):
            fits = reader.objects.is_a(node.value, type_)
        elif isinstance(node, Ref):
            fits = scope.overlap(reader.vocabulary.signature(node.name).value, type_)
        else:
            fits = isinstance(node, Param) and scope.overlap(dict(params)[node.name], type_)
        if not fits:
            raise reader.error(route, f"'{text}' is not a {type_}")
        return self._term(node, params)

    def text(self, text: str, route: Route, params: Params) -> Getter:
        """The text itself, unless it starts with `$` or a bracket."""
        if not text.startswith(("$", "(")):
            return lambda state, args: text
        with self._reader.at(*route):
            try:
                return self._amount(Parser(text, self._reader.scope(params)).number(), params)
            except WordingError as as_number:
                try:
                    return self._term(Parser(text, self._reader.scope(params)).name(), params)
                except WordingError as as_name:
                    raise (as_number if OBJECT in str(as_name) else as_name) from None

    def value(self, route: Route, params: Params) -> Getter:
        """Any JSON. It is read from the document, which knows what was in quotes."""
        holder: Any = self._reader.document
        for step in route[:-1]:
            holder = holder[step]
        value, spots = holder[route[-1]], getattr(holder, "spots", {}).get(route[-1])
        if isinstance(value, dict):
            named = {str(key): self.value((*route, key), params) for key in value}
            return lambda *given: _whole({key: get(*given) for key, get in named.items()})
        if isinstance(value, list | tuple):
            items = [self.value((*route, i), params) for i in range(len(value))]
            return lambda *given: _whole([get(*given) for get in items])
        if isinstance(value, str):
            if not (spots and not spots[1].quoted and _SCALAR.fullmatch(value.lower())):
                return self.text(value, route, params)
            value = orjson.loads(value.lower())
        if not (isinstance(value, int | float) and math.isfinite(value)):
            raise self._reader.error(route, "give this parameter a value, or remove it", key=True)
        return lambda state, args: value

    def _amount(self, node: Node, params: Params) -> Getter:
        amount = Amount(self._reader.vocabulary, params, node)

        def get(state: State, args: Args) -> Json:
            number = middle(amount.value(state, args))
            return to_json(number) if math.isfinite(number) else None

        return get

    def _term(self, node: Node, params: Params) -> Getter:
        terms = Terms(self._reader.vocabulary, params, (node,))
        return lambda state, args: terms.values(state, args)[0]


def _whole(parts: dict[str, Json] | list[Json]) -> Json:
    """A list or an object is unknown if any part of it is."""
    return None if None in (parts.values() if isinstance(parts, dict) else parts) else parts
