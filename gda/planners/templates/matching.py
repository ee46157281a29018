"""Finds one match after another in a state that changes, without going over old ground.

Each partial match that led nowhere sleeps until a fact that could revive it changes. Those that
agree on all that the rest of the join reads are one node.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache

from gda.knowledge.formulas import Condition
from gda.knowledge.syntax import NUMBER, Const, Op, Param, free, is_simple
from gda.knowledge.values import Args, Value, settle
from gda.planners.templates.board import Board
from gda.planners.templates.joins import Join, Scan, Test, joins


class Pause(Exception):
    """The work allowed has been done. Asking again goes on from there."""


def tidied(value: Value) -> Value:
    """A computed number as the state would store it, and anything else as it is."""
    return settle(value) if isinstance(value, float) else value


@dataclass(slots=True, eq=False)
class _Node:
    is_asleep: bool = False
    unread: int = 0
    open: list[int] = field(default_factory=list)
    """The rows that are worth a try. A test has one, its `result`."""
    result: tuple[Value] | None = None
    is_waiting: bool = False
    """Its log will tell it of the next row."""
    sleepers: list[tuple[_Node, int]] = field(default_factory=list)
    """The nodes before it, each with a row that failed here."""

    def wake(self) -> None:
        self.is_asleep = False
        while self.sleepers:
            node, row = self.sleepers.pop()
            node.open.append(row)
            node.wake()

    def renew(self) -> None:
        self.result, self.is_waiting = None, False
        self.wake()


class Matcher:
    """An inequality ties together what is otherwise apart, and seldom fails. So it comes last."""

    def __init__(self, condition: Condition, given: int, board: Board) -> None:
        self._condition, self._given, self._board = condition, given, board
        self._loose, self._unequal = _without_inequalities(condition)
        self._binding: dict[str, Value] = {}
        self._searches: dict[Condition, list[_Search]] = {}

    def match(self, given: Args, until: int) -> Args | None:
        """It pauses once the board's work has reached `until`."""
        self._binding.update(zip(self._condition.names, given, strict=False))
        found = self._match(self._loose, until)
        if found is None or self._unequal.holds(self._board.state, found):
            return found
        return self._match(self._condition, until)

    def _match(self, condition: Condition, until: int) -> Args | None:
        if condition not in self._searches:
            self._searches[condition] = [
                _Search(join, condition, self._binding, self._board)
                for join in joins(condition, self._given, self._board)
            ]
        for search in self._searches[condition]:
            search.until = until
            if search.dead_end(0):
                return None
        return tuple([self._binding[name] for name in condition.names])


@lru_cache(maxsize=1024)
def _without_inequalities(condition: Condition) -> tuple[Condition, Condition]:
    unequal = [
        part
        for part in condition.parts
        if isinstance(part, Op) and part.op == "!=" and all(map(is_simple, part.args))
    ]
    others = [part for part in condition.parts if part not in unequal]
    return condition.only(*others), condition.only(*unequal)


class _Search:
    def __init__(
        self, join: Join, condition: Condition, binding: dict[str, Value], board: Board
    ) -> None:
        self._join, self._types = join, dict(condition.params)
        self._binding, self._board, self.until = binding, board, 0
        self._nodes: list[dict[Args, _Node]] = [{} for _ in join]
        self._keys: list[list[str]] = []
        needed: set[str] = set()
        for level in reversed(join):
            if isinstance(level, Scan):
                needed -= free(*level.terms)
                needed |= free(*[level.terms[i] for i in level.keyed])
            else:
                needed = needed - {level.gives} | set(level.names)
            self._keys.insert(0, sorted(needed))

    def dead_end(self, depth: int) -> _Node | None:
        """The node at which the binding so far fails, or `None` with the binding completed."""
        if depth == len(self._join):
            return None
        binding, level = self._binding, self._join[depth]
        key = tuple([binding[name] for name in self._keys[depth]])
        node = self._nodes[depth].get(key) or self._nodes[depth].setdefault(key, _Node())
        self._board.work += 1
        if node.is_asleep:
            return node
        if isinstance(level, Scan):
            node.is_asleep = not self._scan(level, node, depth)
        else:
            node.is_asleep = not self._test(level, node, depth)
        return node if node.is_asleep else None

    def _goes_on(self, node: _Node, row: int, depth: int) -> bool:
        if end := self.dead_end(depth + 1):
            end.sleepers.append((node, row))
        return end is None

    def _test(self, test: Test, node: _Node, depth: int) -> bool:
        if node.result is None:
            args = tuple([self._binding[name] for name in test.names])
            result = self._board.watch(test.function, args, node.renew)
            node.result = result if test.gives else (result,)
        holds = self._bind(test.gives, node.result[0]) if test.gives else bool(node.result[0])
        return holds and self._goes_on(node, 0, depth)

    def _scan(self, scan: Scan, node: _Node, depth: int) -> bool:
        board, known = self._board, [scan.terms[i] for i in scan.keyed]
        key = tuple([t.value if isinstance(t, Const) else self._binding[t.name] for t in known])  # type: ignore[union-attr]
        log = board.logs((scan.variable, scan.keyed))[key]
        node.unread = max(node.unread, log.first)
        while node.open or node.unread < len(log.rows):
            if not node.open:
                node.open.append(node.unread)
                node.unread += 1
            place = node.open[-1]
            row = log.rows[place]
            is_there = log.places.get(row) == place
            if is_there and self._fits(scan, row) and self._goes_on(node, place, depth):
                return True
            node.open.pop()
            board.work += 1
            if board.work > self.until:
                raise Pause
        if not node.is_waiting:
            node.is_waiting = True
            log.readers.append(node.renew)
        return False

    def _fits(self, scan: Scan, row: Args) -> bool:
        seen: dict[str, Value] = {}
        return all(
            seen.setdefault(term.name, value) == value and self._bind(term.name, value)
            for term, value in zip(scan.terms, row, strict=True)
            if isinstance(term, Param)
        )

    def _bind(self, name: str, value: Value) -> bool:
        type_ = self._types[name]
        self._binding[name] = value = tidied(value)
        return isinstance(value, float) if type_ == NUMBER else self._board.state.is_a(value, type_)
