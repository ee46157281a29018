"""Which of two parts of a goal goes first, where they share an object and no plan disagrees."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import TypeAlias

from gda.knowledge.values import Value
from gda.learning.methods.drafts import Atom
from gda.learning.methods.needs import Need
from gda.learning.methods.phrases import Phrase, is_plain

Pair: TypeAlias = tuple[Atom, Atom]

_MOST_SHARERS = 12


def seen_in(goal: Iterable[Need]) -> Iterator[Pair]:
    """The pairs of which the second came to hold for good after the first."""
    sharers: defaultdict[Value, list[Need]] = defaultdict(list)
    for part in goal:
        for need in part.within():
            for value in need.phrase.values if is_plain(need.part) else ():
                if len(sharers[value]) < _MOST_SHARERS:
                    sharers[value].append(need)
    for needs in sharers.values():
        for first, then in permutations(needs, 2):
            if first.source < then.source and not (first.annotation or then.annotation):
                yield _lifted(first.phrase, then.phrase)


def agreed(pairs: Iterable[Pair]) -> list[Pair]:
    seen = list(pairs)
    return [(first, then) for first, then in seen if _lifted(then, first) not in seen]


def _lifted(*said: Phrase | Atom) -> Pair:
    numbers: dict[Value, int] = {}
    first, then = [
        (shape, tuple(numbers.setdefault(value, len(numbers)) for value in values))
        for shape, values in said
    ]
    return first, then
