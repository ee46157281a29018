"""The order in which a condition's parameters get their values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from gda.knowledge.formulas import Condition, Terms
from gda.knowledge.state import MEMBER
from gda.knowledge.syntax import (
    BOOLEAN,
    NUMBER,
    Const,
    Node,
    Op,
    Param,
    Ref,
    as_literal,
    free,
    is_simple,
    walk,
)
from gda.planners.templates.board import Board
from gda.planners.templates.words import UNMET, is_about_goal


@dataclass(frozen=True)
class Scan:
    """Go through the rows of a variable that have the known values."""

    variable: str
    terms: tuple[Node, ...]
    keyed: tuple[int, ...]


@dataclass(frozen=True)
class Test:
    """Work out one part. It is a test, or with `gives` the value of that parameter."""

    function: Callable[..., Any]
    names: tuple[str, ...]
    gives: str | None = None


Join: TypeAlias = list[Scan | Test]


def joins(condition: Condition, given: int, board: Board) -> Iterator[Join]:
    """One for each group of parts that shares no open parameter with another."""
    for names, parts in _groups(condition, given):
        known, waiting, join = set(condition.names[:given]), list(parts), Join()
        while waiting or not known >= names:
            ready = ((part, _test(condition, part, free(part) - known)) for part in waiting)
            part, level = next(((p, test) for p, test in ready if test), (None, None))
            if level:
                known.update([level.gives] if level.gives else [])
                join.append(level)
            else:
                options = _scans(condition, waiting, names - known, known)
                part, scan = min(options, key=lambda option: _width(option[1], condition, board))
                known |= free(*scan.terms)
                join.append(scan)
            waiting = [other for other in waiting if other is not part]
        yield join


@lru_cache(maxsize=1024)
def _groups(condition: Condition, given: int) -> list[tuple[set[str], list[Node]]]:
    outer = set(condition.names[:given])
    groups = [({name}, list[Node]()) for name in condition.names[given:]]
    for part in condition.parts:
        linked = [group for group in groups if group[0] & free(part)]
        names = (free(part) - outer).union(*[group[0] for group in linked])
        groups = [group for group in groups if not group[0] & names]
        groups.append((names, [p for group in linked for p in group[1]] + [part]))
    return sorted(groups, key=lambda group: len(group[1]))


def _test(condition: Condition, part: Node, unknown: set[str]) -> Test | None:
    if not unknown:
        return _compiled(condition, part, None)
    sides = (part.args, part.args[::-1]) if isinstance(part, Op) and part.op == "=" else ()
    for target, source in sides:
        if isinstance(target, Param) and target.name in unknown and not free(source) & unknown:
            return _compiled(condition, source, target.name)
    return None


@lru_cache(maxsize=4096)
def _compiled(condition: Condition, node: Node, gives: str | None) -> Test:
    vocabulary = condition.vocabulary
    params = tuple(param for param in condition.params if param[0] in free(node))
    names = tuple(name for name, _ in params)
    if gives:
        return Test(Terms(vocabulary, params, (node,)).values, names, gives)
    is_known = all(is_about_goal(ref.name) for ref in walk(node) if isinstance(ref, Ref))
    if isinstance(node, Op) and node.op == "not" and is_known and vocabulary.reads(node):
        # Nothing about the goal is unknown, and only a search for what surely holds has an index.
        opposite = Condition(vocabulary, params, node.args).holds
        return Test(lambda state, args: not opposite(state, args), names)
    return Test(Condition(vocabulary, params, (node,)).holds, names)


def _scans(
    condition: Condition, parts: Sequence[Node], unknown: set[str], known: set[str]
) -> Iterator[tuple[Node | None, Scan]]:
    for part in parts:
        literal = as_literal(part)
        variable = literal and condition.vocabulary.variables.get(literal.ref.name)
        if not (literal and variable and literal.op == "=" and variable.value != NUMBER):
            continue
        terms = literal.ref.args + (literal.value,) * (variable.value != BOOLEAN)
        if literal.value != Const(False) and all(map(is_simple, terms)):
            keyed = tuple(i for i, term in enumerate(terms) if free(term) <= known)
            yield part, Scan(variable.name, terms, keyed)
    for name, type_ in condition.params:
        if name in unknown and type_ != NUMBER:
            yield None, Scan(MEMBER + type_, (Param(name),), ())


def _width(scan: Scan, condition: Condition, board: Board) -> tuple[bool, float, bool]:
    """No product where a link will do, and the narrow first, so that its changes wake few."""
    sizes = [len(log.places) for log in board.logs((scan.variable, scan.keyed)).values()]
    if rows := sum(sizes):
        width = rows / sum(map(bool, sizes))
    else:
        # There is none yet, but each object may come to have one.
        variable = condition.vocabulary.variables.get(scan.variable)
        params = variable.params if variable else ()
        types = [type_ for i, (_, type_) in enumerate(params) if i not in scan.keyed]
        width = max([len(board.logs((MEMBER + t, ()))[()].rows) for t in types], default=1)
    is_linked = width <= 1 or any(isinstance(scan.terms[i], Param) for i in scan.keyed)
    return not is_linked, width, not scan.variable.startswith(UNMET)
