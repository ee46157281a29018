"""The state that a template works on, with the goal in it. It tells who waits for a change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from gda.knowledge.answers import Table
from gda.knowledge.formulas import Condition
from gda.knowledge.state import MEMBER, IndexSpec, State
from gda.knowledge.syntax import is_simple
from gda.knowledge.values import Args, Fact, Value
from gda.knowledge.vocabulary import Vocabulary
from gda.planners.templates.words import GOAL, START, UNMET, as_row, extended


class Log:
    """Rows in the order in which they came to hold, so that a reader can keep its place."""

    __slots__ = ("first", "places", "readers", "rows")

    def __init__(self) -> None:
        self.rows: list[Args] = []
        self.places: dict[Args, int] = {}
        """Those that still hold."""
        self.first = 0
        """None before it does."""
        self.readers: list[Callable[[], None]] = []
        """They have read it all, and are called at the next row."""

    def add(self, row: Args) -> None:
        self.places[row] = len(self.rows)
        self.rows.append(row)
        while self.readers:
            self.readers.pop()()

    def remove(self, row: Args) -> None:
        del self.places[row]
        while self.first < len(self.rows) and self.places.get(self.rows[self.first]) != self.first:
            self.first += 1


class Board:
    def __init__(self, vocabulary: Vocabulary, start: State) -> None:
        self._words = extended(vocabulary).variables.keys() - vocabulary.variables.keys()
        self.state = State(start.closed | self._words)
        self.state.values.update(start.values)
        self.state.derived[START] = start
        self.work = len(start.values)
        """Facts, rows and tests that have been looked at."""
        self.unmet = 0
        """How many parts of the goal do not hold."""
        self._logs = defaultdict[str, dict[tuple[int, ...], defaultdict[Args, Log]]](dict)
        self._watched = Table()
        self._watched.missing = []
        self._watchers: list[Callable[[], None]] = []

    def want(self, goal: Condition, args: Args) -> None:
        for leaf, row in goal.leaves(self.state, args):
            asked = asked_for(leaf, self.state, row)
            name, terms = as_row(*asked) if asked else ("", ())
            shown = (UNMET + name, *map(str, terms)) if UNMET + name in self._words else None
            if shown and GOAL + name in self._words:
                self._set({(GOAL + name, *shown[1:]): True})
            self._follow(leaf, row, shown, True)

    def logs(self, spec: IndexSpec) -> Mapping[Args, Log]:
        """A variable's rows, by their values in the given columns."""
        variable, keyed = spec
        if keyed not in self._logs[variable]:
            logs = self._logs[variable][keyed] = defaultdict(Log)
            for row in self.state.index((variable, ())).get((), ()):
                row = row[1:] if variable[0] == MEMBER else row
                logs[tuple([row[i] for i in keyed])].add(row)
                self.work += 1
        return self._logs[variable][keyed]

    def watch(self, function: Callable[..., Any], args: Args, then: Callable[[], None]) -> Any:
        """A compiled function's result. `then` is called once a fact that it read has changed."""
        answers = self.state.answers
        result = function(answers, args)
        answers.keep((self._watched, (float(len(self._watchers)),)), None, answers.reads)
        self._watchers.append(then)
        self.work += 1 + len(answers.reads)
        answers.reads.clear()
        return result

    def change(self, changes: Mapping[Fact, Value]) -> None:
        self._set(changes)
        dropped: Any = self._watched.missing
        while dropped:
            self._watchers[int(dropped.pop()[0])]()

    def _set(self, changes: Mapping[Fact, Value]) -> None:
        mark = self.state.mark()
        self.state.update(changes)
        for fact, old, new in self.state.trail[mark:]:
            self.work += 1
            for keyed, logs in self._logs[fact[0]].items():
                for value, write in (old, Log.remove), (new, Log.add):
                    if value is not None and value is not False:
                        row = as_row(fact, value)[1]
                        write(logs[tuple([row[i] for i in keyed])], row)

    def _follow(self, leaf: Condition, args: Args, shown: Fact | None, held: bool) -> None:
        def again() -> None:
            self._follow(leaf, args, shown, holds)

        holds = self.watch(leaf.holds, args, again)
        self.unmet += held - holds
        if shown:
            self._set({shown: not holds})


def asked_for(leaf: Condition, state: State, args: Args) -> tuple[Fact, Value] | None:
    """The fact and the value that a condition asks for, if it is as plain as that."""
    literal = leaf.literal
    if not (literal and literal.op == "=" and all(map(is_simple, literal.ref.args))):
        return None
    *names, value = leaf.ground(state, args)
    is_plain = is_simple(literal.value) and isinstance(value, str | bool)
    return ((literal.ref.name, *map(str, names)), value) if is_plain else None
