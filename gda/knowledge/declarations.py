"""Reads the sections that introduce words: types, objects, variables and axioms."""

import math
from dataclasses import replace
from functools import partial

from gda.errors import WordingError
from gda.knowledge.document import Route
from gda.knowledge.foundation import Foundation
from gda.knowledge.lines import LineReader
from gda.knowledge.parser import Parser
from gda.knowledge.recursion import faulty_axioms
from gda.knowledge.schema import AxiomSpec, KnowledgeSpec, VariableSpec
from gda.knowledge.specs import is_null
from gda.knowledge.state import State
from gda.knowledge.syntax import BOOLEAN, NUMBER, OBJECT, Const, Node, Op, Quantified
from gda.knowledge.tables import CsvTable
from gda.knowledge.vocabulary import Axiom, Variable
from gda.knowledge.words import RESERVED, as_number, require_name


def declare(
    reader: LineReader, spec: KnowledgeSpec, tables: list[CsvTable], foundation: Foundation
) -> None:
    """Fill the reader's vocabulary, and give it a state with the objects and the included facts."""
    vocabulary = reader.vocabulary
    _types(reader, spec)
    vocabulary.variables |= reader.each("variables", spec.variables, partial(_variable, reader))
    reader.objects = State(vocabulary.new_state().closed, foundation.facts())
    reader.objects.revisions.update(foundation.model.initial.revisions)
    for type_, names in spec.objects.items():
        for i, name in enumerate(names):
            with reader.at("objects", type_, i):
                vocabulary.add_object(reader.objects, require_name(name), type_)
    for file, table in zip(spec.csv, tables, strict=True):
        table.add_objects()
        with reader.at("csv", file, key=True):
            for name in reader.objects.members(OBJECT):
                foundation.owner("objects", name)
    # Signatures come before bodies, so that definitions may use each other in any order.
    for read in _signature, _body:
        vocabulary.axioms |= reader.each("axioms", spec.axioms, partial(read, reader))
    for name, message in faulty_axioms(vocabulary):
        raise reader.error(("axioms", name), message, key=True)
    for name, declared in spec.variables.items():
        if declared.sense:
            variable = vocabulary.variables[name]
            route, scope = ("variables", name, "sense", "cost"), reader.scope(variable.params)
            cost = reader.line(declared.sense.cost, route, scope, Parser.number)
            vocabulary.variables[name] = replace(variable, sense=cost)


def _types(reader: LineReader, spec: KnowledgeSpec) -> None:
    parents = reader.vocabulary.parents
    for section, names in ("objects", spec.objects), ("types", spec.types):
        for name in names:
            with reader.at(section, name, key=True):
                _add_type(parents, name)
    for file, table in spec.csv.items():
        for name in table.objects:
            with reader.at("csv", file, "objects", name, key=True):
                _add_type(parents, name)
    for name, above in spec.types.items():
        parent = None if is_null(above) else above
        with reader.at("types", name):
            _add_type(parents, parent or OBJECT)
            if parent and reader.vocabulary.is_within(parent, name):
                raise WordingError(f"'{name}' would be a kind of itself; remove one link")
            if parent:
                parents[name] = (parent,)


def _add_type(parents: dict[str, tuple[str, ...]], name: str) -> None:
    if name in (NUMBER, BOOLEAN):
        raise WordingError(f"'{name}' is built in; choose another name for the type")
    if name != OBJECT:
        parents.setdefault(require_name(name), (OBJECT,))


def _require_free(reader: LineReader, name: str, route: Route) -> None:
    if name.lower() in RESERVED or as_number(name) is not None:
        raise reader.error(route, f"'{name}' has a meaning already; choose another name", key=True)


def _variable(reader: LineReader, name: str, spec: VariableSpec, route: Route) -> Variable:
    if included := reader.vocabulary.variables.get(name):
        params, value = included.params, included.value
    else:
        _require_free(reader, name, route)
        params = reader.params(spec.args, (*route, "args"), numbers=False)
        with reader.at(*route, "value"):
            value = reader.vocabulary.require_type(spec.value, NUMBER, BOOLEAN)
    for key in "tolerance", "deadband":
        if getattr(spec, key) and value != NUMBER:
            fix = "remove it" if included else "add 'value: number'"
            raise reader.error((*route, key), f"only a number has one; {fix}")
    for key in "sense", "debounce", "max_age", "deadband", "hidden":
        if getattr(spec, key) and spec.internal:
            raise reader.error((*route, key), "an internal variable is never reported; remove one")
    if spec.symmetric and (len(params) != 2 or params[0][1] != params[1][1]):
        raise reader.error((*route, "symmetric"), "it needs two arguments of one type")
    return Variable(
        name,
        params,
        value,
        sense=Const(1.0) if spec.sense else None,
        tolerance=spec.tolerance,
        internal=spec.internal,
        symmetric=spec.symmetric,
        deadband=spec.deadband,
        debounce=spec.debounce or 0.0,
        max_age=spec.max_age or math.inf,
        hidden=spec.hidden,
    )


def _signature(reader: LineReader, name: str, spec: AxiomSpec, route: Route) -> Axiom:
    _require_free(reader, name, route)
    if name in reader.vocabulary.variables:
        raise reader.error(route, f"'{name}' is a variable too; rename or remove one", key=True)
    params = reader.params(spec.params, (*route, "params"), numbers=False)
    return Axiom(name, params, NUMBER if spec.holds is None else BOOLEAN, Const(None))


def _body(reader: LineReader, name: str, spec: AxiomSpec, route: Route) -> Axiom:
    axiom = reader.vocabulary.axioms[name]
    if spec.shortest is not None:
        if len(axiom.params) != 2 or axiom.params[0][1] != axiom.params[1][1]:
            raise reader.error((*route, "params"), "give two of one type, as in {a: site, b: site}")
        scope = reader.scope(axiom.params)
        length = reader.line(spec.shortest, (*route, "shortest"), scope, Parser.number)
        when = reader.conditions(spec.when, (*route, "when"), scope)
        return replace(axiom, body=Op("shortest", (length, *when)))
    if spec.value is not None:
        scope = reader.scope(axiom.params)
        return replace(axiom, body=reader.line(spec.value, (*route, "value"), scope, Parser.number))
    scope = reader.scope(axiom.params, open=True)
    body: Node = Op("and", reader.conditions(spec.holds or (), (*route, "holds"), scope))
    others = scope.params[len(axiom.params) :]
    if any(type_ == NUMBER for _, type_ in others):
        raise reader.error((*route, "holds"), "parameters here stand for objects, not numbers")
    return replace(axiom, body=Quantified("exists", others, body) if others else body)
