"""The values of all facts, with an undo trail, an incremental digest and indexes on demand."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from functools import partial
from operator import itemgetter
from random import Random
from typing import Any, TypeAlias
from weakref import ref

from gda.knowledge.answers import ANY_CHANGE, Answers
from gda.knowledge.values import Args, Fact, Value

Change: TypeAlias = tuple[Fact, Value, Value]
"""A fact, its old value and its new one."""
IndexSpec: TypeAlias = tuple[str, tuple[int, ...]]
Index: TypeAlias = dict[Any, list[Args]]

MEMBER = ":"
"""Objects are facts too: `(":room", "dock")` holds the dock's rank in order of arrival. So the
trail, the indexes and everything that follows changes need no second mechanism for them."""

_OBJECTS = MEMBER + "object"
_MOST_TABLES = 1000
"""Each goal that has come and gone may have left one."""
_NO_KEY = itemgetter(slice(0))


class State:
    """Facts that are not stored have their default: false for `closed` variables, else unknown.

    Index buckets are sorted, so the order of matches depends on the facts alone, and a match that
    is suspended while the state changes goes on correctly once those changes are undone.
    """

    def __init__(self, closed: frozenset[str], values: Mapping[Fact, Value] | None = None) -> None:
        self.closed = closed
        self.values: dict[Fact, Value] = {
            fact: value
            for fact, value in (values or {}).items()
            if value is not (False if fact[0] in closed else None)
        }
        self.trail: list[Change] = []
        self.revisions: defaultdict[str, int] = defaultdict(int)
        """How often each variable has changed, for whoever caches what follows from it."""
        self.turnover = 0
        """How often an object has joined or left a type."""
        self.untracked = self.values
        self.answers = Answers(self)
        self.derived: dict[object, Any] = {}
        """For results that their owners check against `revisions`."""
        self._indexes: dict[IndexSpec, Index] = {}
        self._upkeep: dict[str, list[tuple[Callable[[Args], Any], Index, IndexSpec]]] = {}
        self._digests = [(0, 0)]
        """Lengths of the trail, each with the digest there."""
        draw = partial(Random(0).getrandbits, 128)
        self._codes = defaultdict[Fact, defaultdict[Value, int]](partial(defaultdict, draw))
        self._bookmarks: dict[ref[Bookmark], None] = {}

    def copy(self, fixed: Set[str] = frozenset()) -> State:
        """The two share their indexes of the `fixed` variables, which must change in neither."""
        copy = State(self.closed)
        copy.values.update(self.values)
        # New objects take their rank from these.
        copy.revisions.update(self.revisions)
        copy._indexes = {spec: index for spec, index in self._indexes.items() if spec[0] in fixed}
        return copy

    def bookmark(self) -> Bookmark:
        bookmark = Bookmark(self)
        self._bookmarks[ref(bookmark, self._bookmarks.pop)] = None
        return bookmark

    def whole(self) -> State:
        """For compiled code that is about to read more than `Answers` can keep track of."""
        return self

    def get(self, fact: Fact) -> Value:
        return self.values.get(fact, False if fact[0] in self.closed else None)

    def read(self, facts: Iterable[Fact]) -> dict[Fact, Value]:
        get, closed = self.values.get, self.closed
        return {fact: get(fact, False if fact[0] in closed else None) for fact in facts}

    def set(self, fact: Fact, value: Value) -> None:
        if value != self.values.get(fact, False if fact[0] in self.closed else None):
            self.update({fact: value})

    def update(self, changes: Mapping[Fact, Value]) -> None:
        values, closed, revisions, upkeep = self.values, self.closed, self.revisions, self._upkeep
        trail, watchers = self.trail, self.answers.watchers
        for fact, new in changes.items():
            variable = fact[0]
            default = False if variable in closed else None
            old = values.get(fact, default)
            if old == new:
                continue
            trail.append((fact, old, new))
            if new is default:
                del values[fact]
            else:
                values[fact] = new
            revisions[variable] += 1
            if watchers and fact in watchers:
                self.answers.drop(fact)
            if default is None and variable[0] == MEMBER:
                self.turnover += 1
                self.answers.clear()
            if variable not in upkeep:
                continue
            gone = fact[1:] if old is True else None if old is default else _row(fact, old)
            come = fact[1:] if new is True else None if new is default else _row(fact, new)
            for key, index, spec in upkeep[variable]:
                if gone is not None:
                    bucket = index[at := key(gone)]
                    del bucket[bisect_left(bucket, gone)]
                    if watchers and (spec, at) in watchers:
                        self.answers.drop((spec, at))
                if come is not None:
                    insort(index.setdefault(at := key(come), []), come)
                    if watchers and (spec, at) in watchers:
                        self.answers.drop((spec, at))
        if watchers and ANY_CHANGE in watchers:
            self.answers.drop(ANY_CHANGE)

    def remove(self, names: Set[str]) -> None:
        """Take objects out, with every fact that mentions one."""
        for fact, value in list(self.values.items()):
            if value in names or not names.isdisjoint(fact[1:]):
                self.set(fact, False if fact[0] in self.closed else None)

    def rank_after_all(self) -> None:
        """Have objects that arrive from now on come after those that were set with their ranks."""
        for fact, rank in self.values.items():
            if fact[0][0] == MEMBER and isinstance(rank, float):
                self.revisions[fact[0]] = max(self.revisions[fact[0]], int(rank) + 1)

    def has_objects_of(self, fact: Fact) -> bool:
        for name in fact[1:]:  # noqa: SIM110 (a generator takes three times as long)
            if (_OBJECTS, name) not in self.values:
                return False
        return True

    def mark(self) -> int:
        return len(self.trail)

    def undo(self, mark: int) -> None:
        if len(self.trail) > mark:
            self.update({fact: old for fact, old, _ in reversed(self.trail[mark:])})
            del self.trail[mark:]
            while self._digests[-1][0] > mark:
                self._digests.pop()

    def commit(self) -> list[Change]:
        """Make the changes so far permanent, and hand them over."""
        changes, self.trail = self.trail, []
        if self._codes:
            self._codes.clear()
            del self._digests[1:]
        if len(self.answers.tables) > _MOST_TABLES:
            self.answers.clear()
        for held in list(self._bookmarks) if changes and self._bookmarks else ():
            if bookmark := held():
                bookmark.note(changes)
        for fact, _, new in changes:
            if new is None and fact[0][0] == MEMBER:
                self._sweep()
                break
        return changes

    def digest(self) -> int:
        """128 bits that tell apart the states reached since the last commit (Zobrist hashing)."""
        known, digest = self._digests[-1]
        if known < len(self.trail):
            codes = self._codes
            for fact, old, new in self.trail[known:]:
                code = codes[fact]
                digest ^= code[old] ^ code[new]
            self._digests.append((len(self.trail), digest))
        return digest

    def variety(self) -> int:
        """How many values the digests since the last commit have covered."""
        return sum(map(len, self._codes.values()))

    def members(self, type_: str) -> list[str]:
        return [name for _, name in self.index((MEMBER + type_, ())).get((), ())]

    def is_a(self, name: Value, type_: str) -> bool:
        return (MEMBER + type_, name) in self.values

    def index(self, spec: IndexSpec) -> Index:
        """A variable's rows (arguments, then any value), grouped by the given columns."""
        index = self._indexes.get(spec)
        if index is None:
            variable, columns = spec
            key: Callable[[Args], Any] = itemgetter(*columns) if columns else _NO_KEY
            index = self._indexes[spec] = {}
            rows = [_row(fact, value) for fact, value in self.values.items() if fact[0] == variable]
            for row in sorted(row for row in rows if row is not None):
                index.setdefault(key(row), []).append(row)
            self._upkeep.setdefault(variable, []).append((key, index, spec))
        return index

    def _sweep(self) -> None:
        """Drop empty buckets. Until a commit they stay, as a suspended match may hold one."""
        for index in self._indexes.values():
            for key in [key for key, bucket in index.items() if not bucket]:
                del index[key]


class Bookmark:
    """`was` has each fact that commits have changed since it was made, with its value then."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.was: dict[Fact, Value] = {}

    def note(self, changes: list[Change]) -> None:
        for fact, old, new in changes:
            if self.was.setdefault(fact, old) == new:
                del self.was[fact]


def _row(fact: Fact, value: Value) -> Args | None:
    if value is True:
        return fact[1:]
    if value is None or value is False:
        return None
    return (value, fact[1]) if fact[0][0] == MEMBER else (*fact[1:], value)
