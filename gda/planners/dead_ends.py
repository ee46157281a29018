"""Keeps the dead ends that got furthest, and puts them into words only if no plan is found."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from gda.knowledge.state import State
from gda.planners.plan import Branch, Obstacle, Reliance, Step

_KEPT = 3


@dataclass(eq=False, slots=True)
class Trail:
    """A partial plan, as a linked list from its last item back."""

    item: Step | Reliance
    before: Trail | None
    steps: int

    def items(self) -> list[Step | Reliance]:
        items, link = [self.item], self.before
        while link:
            items.append(link.item)
            link = link.before
        return items[::-1]


@dataclass(eq=False, slots=True)
class _DeadEnd:
    trail: Trail | None
    within: Branch | None
    describe: Callable[[], Obstacle]


class DeadEnds:
    def __init__(self) -> None:
        self._furthest = -1
        self._kept: list[_DeadEnd] = []
        self._decisive: list[_DeadEnd] = []
        self._loop: list[_DeadEnd] = []
        self.searching: Branch | None = None
        """The goal of a search that has neither ended nor found anything yet."""

    def note(
        self,
        trail: Trail | None,
        within: Branch | None,
        describe: Callable[[], Obstacle],
        decisive: bool = False,
    ) -> None:
        """`describe` is called later, in the state that the trail leads to.

        A `decisive` dead end is that of search for the whole goal, and is told first.
        """
        steps = trail.steps if trail else 0
        if decisive:
            self._decisive = [_DeadEnd(trail, within, describe)]
        elif steps > self._furthest:
            self._furthest, self._kept = steps, [_DeadEnd(trail, within, describe)]
        elif steps == self._furthest and len(self._kept) < 4 * _KEPT:
            self._kept.append(_DeadEnd(trail, within, describe))

    def note_loop(self, branch: Branch) -> None:
        """Told last, as most loops are harmless and the cause lies with the way out of them."""
        obstacle = Obstacle((), f"{branch.text} goes in a loop")
        self._loop = [_DeadEnd(None, branch.todo.parent, lambda: obstacle)]

    @property
    def has_loop(self) -> bool:
        return bool(self._loop)

    def obstacles(self, state: State) -> tuple[Obstacle, ...]:
        found: dict[object, Obstacle] = {}
        root = state.mark()
        if self.searching:
            found[self.searching] = Obstacle(_path(self.searching), "search had not finished")
        for end in self._kept + self._loop + self._decisive:
            for step in end.trail.items() if end.trail else ():
                if isinstance(step, Step):
                    step.action.apply(state, step.args)
            obstacle = replace(end.describe(), within=_path(end.within))
            state.undo(root)
            key = obstacle.unmet or obstacle.subject
            if end in self._decisive and key not in found:
                found = {key: obstacle} | found
            found.setdefault(key, obstacle)
        return tuple(found.values())[:_KEPT]


def _path(branch: Branch | None) -> tuple[str, ...]:
    lineage = branch.lineage() if branch else ()
    return tuple(f"{b.text} ({b.method.name})" if b.method else b.text for b in lineage)[::-1]
