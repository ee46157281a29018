"""What a choice may depend on."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product

from gda.errors import InputError
from gda.knowledge.document import Route
from gda.knowledge.formulas import Condition, Terms
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Model
from gda.knowledge.parser import Parser
from gda.knowledge.state import State
from gda.knowledge.syntax import (
    BOOLEAN,
    NUMBER,
    OBJECT,
    Binding,
    Const,
    Node,
    Op,
    Param,
    Params,
    Ref,
    render,
)
from gda.knowledge.values import Interval, Value
from gda.learning.choices.cases import Features
from gda.learning.choices.questions import Question

MOST_FEATURES = 200
_BACKGROUND = 16
_MOST_BY_DEFAULT = 40
"""Facts of one variable."""


@dataclass(frozen=True)
class Feature:
    node: Node
    params: Params
    value: Callable[[State, Binding], Value]
    kind: str | None = None
    """The type of its values, if it is a variable or an axiom."""


class Viewpoint:
    """Features by their words."""

    def __init__(self, features: dict[str, Feature], objects: State) -> None:
        self.features, self._objects = features, objects

    def __call__(self, state: State, binding: Binding) -> Features:
        found: Features = {}
        for text, feature in self.features.items():
            value = feature.value(state, binding)
            value = value.low if isinstance(value, Interval) else value
            if value is not None and (not isinstance(value, float) or math.isfinite(value)):
                found[text] = value
        return found

    def can_say(self, text: str, value: Value, params: Container[str] = ()) -> bool:
        """Whether a file could, where it has these parameters. The model may have changed."""
        feature = self.features.get(text)
        if not (feature and all(name in params for name, _ in feature.params)):
            return False
        if type(value) is str:
            return self._objects.is_a(value, feature.kind or OBJECT)
        return feature.kind in (None, BOOLEAN if type(value) is bool else NUMBER)

    def say(self, text: str, value: Value, sign: str = "=") -> str:
        node = self.features[text].node
        if isinstance(value, bool):
            return render(node if value else Op("not", (node,)), {})
        return render(Op(sign, (node, Const(value))), {})

    def ask(self, question: Question) -> str:
        return self.say(*question, ">=" if type(question.value) is float else "=")


def read_viewpoint(
    reader: LineReader, model: Model, by: list[str] | None, route: Route, known: Params
) -> Viewpoint:
    """The `known` parameters are features whatever `by` says, and it may use them."""
    vocabulary, features = model.vocabulary, dict[str, Feature]()
    for i, text in enumerate(_by_default(model) if by is None else by):
        place = (*route, i)
        found: list[tuple[Node, Params, bool]]
        if text in vocabulary.variables or text in vocabulary.axioms:
            if (count := _count(model, text)) > MOST_FEATURES or not count:
                raise reader.error(place, f"'{text}' has {count} facts; name those that matter")
            is_truth = vocabulary.signature(text).value == BOOLEAN
            found = [(Ref(text, row), (), is_truth) for row in _rows(model, text)]
        else:
            found = [_parse(reader, text, place, known)]
        features |= {render(each[0], {}): _feature(model, *each) for each in found}
        if len(features) > MOST_FEATURES and by is None:
            raise reader.error(route[:-1], "too much can change here; say what matters with 'by'")
        if len(features) > MOST_FEATURES:
            raise reader.error(place, f"this makes over {MOST_FEATURES} features; name fewer")
    for name, type_ in known:
        features[f"${name}"] = Feature(Param(name), ((name, type_),), _bound(name))
    return Viewpoint(features, model.initial)


def read_background(model: Model, reward: Node | None) -> Viewpoint:
    """Some facts that may tell how well things will go whatever is chosen. With that known, less
    of a reward is noise. Their names are in brackets, and no choice depends on them."""
    variables = model.vocabulary.variables
    names = sorted((n for n in _by_default(model) if n in variables), key=partial(_count, model))
    found = [(Ref(n, row), variables[n].value == BOOLEAN) for n in names for row in _rows(model, n)]
    nodes = [*([(reward, False)] if reward else []), *found[:_BACKGROUND]]
    features = {f"[{render(n, {})}]": _feature(model, n, (), is_truth) for n, is_truth in nodes}
    return Viewpoint(features, model.initial)


def _by_default(model: Model) -> Iterator[str]:
    """A robot may change what the model does not, so only what looks like a map is left out."""
    vocabulary = model.vocabulary
    for name, variable in vocabulary.variables.items():
        is_fixed = name not in model.changeable and (variable.internal or len(variable.params) > 1)
        if not is_fixed and 0 < _count(model, name) <= _MOST_BY_DEFAULT:
            yield name
    for name, axiom in vocabulary.axioms.items():
        if not axiom.params and not name.endswith("\N{PLUS-MINUS SIGN}"):
            yield name


def _members(model: Model, name: str) -> list[list[str]]:
    params = model.vocabulary.signature(name).params
    return [[] if type_ == NUMBER else model.initial.members(type_) for _, type_ in params]


def _count(model: Model, name: str) -> int:
    return math.prod(map(len, _members(model, name)))


def _rows(model: Model, name: str) -> Iterable[tuple[Node, ...]]:
    return (tuple(map(Const, row)) for row in product(*_members(model, name)))


def _parse(reader: LineReader, text: str, route: Route, known: Params) -> tuple[Node, Params, bool]:
    def parse(read: Callable[[Parser], Node], is_truth: bool) -> tuple[Node, Params, bool]:
        scope = reader.scope(open=True)
        node = reader.line(text, route, scope, read)
        for name, _ in scope.params:
            if name not in dict(known):
                raise reader.error(route, f"nothing gives ${name} a value here; name an object")
        return node, scope.params, is_truth

    for read in (Parser.name, Parser.number):
        with suppress(InputError):
            return parse(read, False)
    return parse(_condition, True)


def _condition(parser: Parser) -> Node:
    parts = parser.condition()
    return parts[0] if len(parts) == 1 else Op("and", parts)


def _feature(model: Model, node: Node, params: Params, is_truth: bool) -> Feature:
    condition = Condition(model.vocabulary, params, (node,) * is_truth)
    terms = Terms(model.vocabulary, params, (node,))

    def value(state: State, binding: Binding) -> Value:
        args = tuple(map(binding.get, condition.names)) if params else ()
        if params and not typed.admits(state, args):
            return None
        found: Value = condition.holds(state, args) if is_truth else terms.values(state, args)[0]
        return found

    typed = condition.only()
    kind = model.vocabulary.signature(node.name).value if isinstance(node, Ref) else None
    return Feature(node, params, value, kind)


def _bound(name: str) -> Callable[[State, Binding], Value]:
    return lambda _, binding: binding.get(name)
