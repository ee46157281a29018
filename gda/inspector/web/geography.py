"""The map in a model, if it has one: a type of places, and what its variables say of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gda.inspector.web.layout import Points, arrange, is_grid
from gda.knowledge.model import Model
from gda.knowledge.state import MEMBER
from gda.knowledge.syntax import BOOLEAN, NUMBER, OBJECT
from gda.knowledge.values import Json
from gda.knowledge.vocabulary import Variable

MOST_PLACES = 2500
_SPACING = 2.4
"""Off a grid, in cells: room for a name between two places."""

Links = tuple[tuple[int, int], ...]


class Geography(NamedTuple):
    model: Model
    type: str
    position: str | None
    links: str | None


def geography(model: Model) -> Geography | None:
    """Places are what an action moves something between, along links that no action changes."""
    vocabulary, found = model.vocabulary, []
    for action in model.actions.values():
        for name in sorted(action.effects.writes):
            moved = vocabulary.variables[name]
            type_ = moved.params[-1][1] if moved.value == BOOLEAN and moved.params else moved.value
            needed = vocabulary.reads(*action.pre.parts)
            ways = [v for v in _of(model, [type_] * 2, BOOLEAN) if v in needed - model.written]
            if type_ in vocabulary.parents and (ways or {"x", "y"} <= {*_numbers(model, type_)}):
                position = None if moved.params else name
                found.append(Geography(model, type_, position, ways[0] if ways else None))
    return min(found, key=lambda each: (not each.position, not each.links), default=None)


def chart(where: Geography, facts: Mapping[str, Json]) -> dict[str, Json] | None:
    """For the page. `facts` are all that held at some time in the stretch that it shows."""
    model, type_ = where.model, where.type
    split = [key.split(" ") for key in facts]
    names = [words[1] for words in split if words[0] == MEMBER + type_]
    if not 2 <= len(names) <= MOST_PLACES:
        return None
    number = {name: n for n, name in enumerate(names)}
    pairs = [sorted(number.get(name, -1) for name in w[1:]) for w in split if w[0] == where.links]
    links = tuple(sorted({(a, b) for a, b in pairs if 0 <= a < b}))
    points = _given(where, names, links, facts)
    if points is None and links:
        points = _arranged(len(names), links)
    if points is None:
        return None
    if not (on_grid := is_grid(points, links)):
        gaps = [np.partition(abs(points - point), 1)[1] for point in points]
        points = points * _SPACING / (np.median(gaps) or 1)
    x, y = points.real - points.real.min(), points.imag - points.imag.min()
    variables, parents = model.vocabulary.variables, model.vocabulary.parents
    things = [v for v in variables.values() if _locates(where, v)]
    types = dict.fromkeys(v.params[0][1] for v in things)
    states = [name for each in types for name in _of(model, [each], BOOLEAN)]
    within = [t for t in parents if not types.keys().isdisjoint(model.vocabulary.lineage(t))]
    return {
        "places": list(zip(names, x.round(2).tolist(), y.round(2).tolist(), strict=True)),
        "isGrid": on_grid,
        "position": where.position,
        "moves": [name for name, a in model.actions.items() if where.position in a.effects.writes],
        "links": where.links,
        "marks": _marks(where),
        "things": [v.name for v in things],
        "kinds": [t for t in within if not any(t in above for above in parents.values())],
        "state": min(states, key=lambda name: name not in model.sensed, default=None),
    }


def _overlap(model: Model, declared: str, type_: str) -> bool:
    """One is the other, or a kind of it."""
    is_within = model.vocabulary.is_within
    return declared != OBJECT and (is_within(type_, declared) or is_within(declared, type_))


def _of(model: Model, params: Sequence[str], value: str) -> list[str]:
    return [
        v.name
        for v in model.vocabulary.variables.values()
        if (v.value, len(v.params)) == (value, len(params))
        and all(_overlap(model, own, t) for (_, own), t in zip(v.params, params, strict=True))
    ]


def _locates(where: Geography, variable: Variable) -> bool:
    """As `place $pallet = A5` and `at $parcel store` do."""
    types = [type_ for _, type_ in variable.params] + [variable.value] * (variable.value != BOOLEAN)
    return [_overlap(where.model, type_, where.type) for type_ in types] == [False, True]


def _numbers(model: Model, type_: str) -> list[str]:
    return [name for name in _of(model, [type_], NUMBER) if name not in model.changeable]


def _marks(where: Geography) -> list[str]:
    """The first tints its places: what the robot leaves behind, or else what is most widespread."""
    marks = _of(where.model, [where.type], BOOLEAN)
    actions, reads = where.model.actions.values(), where.model.vocabulary.reads
    used_up = {n for a in actions for n in reads(*a.pre.parts) & a.effects.writes}
    return sorted(marks, key=lambda name: (name in used_up, -_initially(where.model, name)))


def _initially(model: Model, variable: str) -> int:
    return sum(fact[0] == variable for fact in model.initial.values)


def _given(
    where: Geography, names: list[str], links: Links, facts: Mapping[str, Json]
) -> Points | None:
    """Two fixed numbers are coordinates if they are `x` and `y`, or if they make a grid."""
    numbers = _numbers(where.model, where.type)
    named = {"x", "y"} <= set(numbers)
    for pair in [("x", "y")] if named else combinations(numbers, 2):
        rows = [[facts.get(f"{axis} {name}", 0) for axis in pair] for name in names]
        if all(type(value) in (int, float) for row in rows for value in row):
            points = np.array(rows, float) @ np.array([1, 1j])
            if is_grid(points, links) or (named and len(set(points.tolist())) > 1):
                return np.asarray(points)
    return None


_arranged = lru_cache(8)(arrange)
