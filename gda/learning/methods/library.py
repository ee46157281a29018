"""The methods learned so far. None of them subsumes another."""

from __future__ import annotations

from dataclasses import replace

from gda.knowledge.model import Model
from gda.learning.methods.drafts import Draft, subsumes
from gda.learning.methods.hints import Hints

MOST_METHODS = 300


class Library:
    def __init__(self, model: Model) -> None:
        self.hints = Hints(model)
        self._shelves: dict[tuple[str, ...], list[Draft]] = {}
        """Only methods with the same lines for head and steps can subsume each other."""

    def __len__(self) -> int:
        return sum(map(len, self._shelves.values()))

    def drafts(self) -> list[Draft]:
        """In the order in which to try them: for each head, the one with fewest actions first."""
        every = [draft for shelf in self._shelves.values() for draft in shelf]
        return sorted(every, key=lambda d: (d.head[0], d.length, len(d.types), -len(d.hints)))

    def covers(self, draft: Draft) -> bool:
        shelf = self._shelves.get(_key(draft), ())
        return any(known.length <= draft.length and subsumes(known, draft) for known in shelf)

    def generalised(self, draft: Draft) -> Draft:
        """The draft, with what it has in common with those that differ only in their hints."""
        for known in self._shelves.get(_key(draft), ()):
            if subsumes(known, draft):
                return replace(known, length=min(known.length, draft.length))
        for known in self._shelves.get(_key(draft), ()):
            draft = self.hints.merge(known, draft) or draft
        return draft

    def add(self, draft: Draft) -> None:
        shelf = self._shelves.setdefault(_key(draft), [])
        pruned = [known for known in shelf if subsumes(draft, known)]
        draft = replace(draft, length=min(each.length for each in [draft, *pruned]))
        shelf[:] = [*[known for known in shelf if known not in pruned], draft]


def _key(draft: Draft) -> tuple[str, ...]:
    return tuple(shape for shape, _ in (draft.head, *draft.steps))
