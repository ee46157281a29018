"""The parts of the knowledge, which a checkpoint names by the way to them and does not hold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias

from gda.knowledge.state import State
from gda.knowledge.vocabulary import Vocabulary
from gda.runtime.checkpoints.kinds import LEFT_OUT, attributes, is_lazy, name_of

Step: TypeAlias = str | int
_PLAIN = frozenset([str, int, float, bool, type(None)])


class Landmarks:
    def __init__(self, roots: Sequence[object]) -> None:
        self._ways: dict[int, tuple[object, object, Step]] = {}
        """By its id: a thing, what holds it, and under what."""
        self._roots, pending = roots, [roots]
        for holder in pending:
            for step, part in _parts(holder):
                if type(part) not in _PLAIN and id(part) not in self._ways:
                    self._ways[id(part)] = part, holder, step
                    pending.append(part)

    def way_to(self, thing: object) -> list[Step] | None:
        if id(thing) not in self._ways:
            return None
        way = []
        while thing is not self._roots:
            _, thing, step = self._ways[id(thing)]
            way.append(step)
        return way[::-1]


def follow(roots: Sequence[object], way: Iterable[Step]) -> object:
    thing: Any = roots
    for step in way:
        if isinstance(thing, list | tuple | dict):
            thing = thing[step]  # type: ignore[index]
        elif _is_ours(thing) and isinstance(step, str) and is_lazy(type(thing), step):
            thing = getattr(thing, step)
        else:
            thing = dict(_parts(thing))[step]
    return thing


def _is_ours(thing: object) -> bool:
    return type(thing).__module__.startswith("gda.")


def _parts(thing: Any) -> Iterable[tuple[Step, Any]]:
    """Only those that are there, or can be worked out, in knowledge that has just been read."""
    if isinstance(thing, list | tuple):
        return enumerate(thing)
    if isinstance(thing, dict):
        return [(key, part) for key, part in thing.items() if type(key) is str]
    if isinstance(thing, partial):
        return [*enumerate(thing.args), *thing.keywords.items()]
    if not _is_ours(thing) or isinstance(thing, State):
        return ()
    if isinstance(thing, Vocabulary):
        return [("variables", thing.variables), ("axioms", thing.axioms)]
    left_out = LEFT_OUT.get(name_of(type(thing)) or "", ())  # type: ignore[arg-type]
    return [(name, part) for name, part in attributes(thing).items() if name not in left_out]
