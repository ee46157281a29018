"""Keeps, of what a method's subtasks needed, only what tells it which objects to choose.

`in-city $here $c, in-city $there $c` ties a truck's place to a package's. That some other block
stood on the table ties nothing, and would only keep the method from applying.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gda.knowledge.model import Model
from gda.knowledge.syntax import BOOLEAN, Const
from gda.learning.methods.drafts import Atom, Draft, Term, embeds, variables

MOST_ASIDE = 3
"""Variables that only hints use. Matching cannot pause, and each multiplies its work."""


class Hints:
    def __init__(self, model: Model) -> None:
        self._pointers = set(_pointers(model))
        self._fixed = model.unwritten

    def ties(self, draft: Draft) -> frozenset[tuple[int, Term]]:
        """Each parameter that the head leaves open, with each thing that hints tie it to."""
        return frozenset(tie for group in _groups(draft) for tie in self._ties(draft, group))

    def trim(self, draft: Draft) -> Draft:
        """The draft without the hints that tie nothing, or that follow from the others."""
        hints = list(dict.fromkeys(hint for hint in draft.hints if hint not in draft.needs))
        # What one object outside the frame is like follows from the hints that lead to it.
        hints = [h for h in hints if h[0] in self._pointers or not _is_aside(h, draft.framed)]
        while loose := self._loose_ends(hints, draft.framed):
            hints = [hint for hint in hints if loose.isdisjoint(hint[1])]
        groups = _groups(replace(draft, hints=tuple(hints)))
        groups = [group for group in groups if self._matters(draft, group)]
        hints = [hint for group in groups for hint in group]
        same = {variable: variable for variable in range(draft.framed)}
        for group in reversed(
            groups
            if len(variables([*draft.frame, *hints])) <= draft.framed + 2 * MOST_ASIDE
            else ()
        ):
            for hint in reversed(group):
                others = [other for other in hints if other != hint]
                own = [atom for atom in group if atom in hints]
                if embeds(own, [*draft.needs, *others], same, draft, draft):
                    hints = others
        order = variables([*draft.frame, *hints])
        number: dict[Term, Term] = {old: new for new, old in enumerate(order)}
        return replace(
            draft,
            hints=tuple((shape, tuple(number.get(t, t) for t in terms)) for shape, terms in hints),
            types=tuple(draft.types[old] for old in order),
            names=tuple(draft.names[old] for old in order),
        )

    def merge(self, a: Draft, b: Draft) -> Draft | None:
        """Their least general generalisation, unless that would leave a choice to luck."""
        if a.frame != b.frame or self.ties(a) != self.ties(b):
            return None
        pairs = {(variable, variable): variable for variable in range(a.framed)}

        def common(x: Term, y: Term) -> Term:
            if isinstance(x, int) and isinstance(y, int):
                return pairs.setdefault((x, y), len(pairs))
            return x

        hints = [
            (shape, tuple(map(common, ours, theirs)))
            for shape, ours in a.pre
            for other, theirs in b.pre
            if shape == other and _constants(ours) == _constants(theirs)
        ]
        types = tuple(a.types[x] & b.types[y] for x, y in pairs)
        names, length = tuple(a.names[x] for x, _ in pairs), min(a.length, b.length)
        merged = self.trim(Draft(a.head, a.steps, a.needs, tuple(hints), types, names, length))
        is_tight = self.ties(merged) == self.ties(a) and merged.aside <= MOST_ASIDE
        return merged if is_tight else None

    def _loose_ends(self, hints: Sequence[Atom], framed: int) -> set[int]:
        """Variables outside the frame that lead nowhere."""
        links = [terms for shape, terms in hints if len(set(terms)) > 1 or shape in self._pointers]
        uses = Counter(term for terms in links for term in set(terms))
        return {v for v in variables(hints) if v >= framed and uses[v] < 2}

    def _matters(self, draft: Draft, group: Sequence[Atom]) -> bool:
        (shape, _), used = group[0], variables(group)
        if any(variable >= draft.framed for variable in used):
            return any(self._ties(draft, group))
        is_fixed = shape.removeprefix("not ").partition(" ")[0] in self._fixed
        return is_fixed or not set(used) <= set(draft.head[1])

    def _ties(self, draft: Draft, group: Sequence[Atom]) -> Iterator[tuple[int, Term]]:
        framed = [variable for variable in variables(group) if variable < draft.framed]
        anchors: list[Term] = [*framed, *[shape for shape, _ in group if shape in self._pointers]]
        for variable in framed:
            if variable not in draft.head[1]:
                yield from ((variable, other) for other in anchors if other != variable)


def _groups(draft: Draft) -> list[list[Atom]]:
    """The hints, together where they share a variable that is not in the frame."""
    groups: list[tuple[set[int], list[Atom]]] = []
    for hint in draft.hints:
        own = {variable for variable in variables([hint]) if variable >= draft.framed}
        joined = [group for group in groups if not own.isdisjoint(group[0])]
        groups = [group for group in groups if own.isdisjoint(group[0])]
        atoms = [atom for _, earlier in joined for atom in earlier]
        groups.append((own.union(*[group[0] for group in joined]), [*atoms, hint]))
    return [atoms for _, atoms in groups]


def _is_aside(hint: Atom, framed: int) -> bool:
    used = variables([hint])
    return len(hint[1]) == len(used) == 1 and used[0] >= framed


def _constants(terms: Sequence[Term]) -> list[str | None]:
    return [term if isinstance(term, str) else None for term in terms]


def _pointers(model: Model) -> Iterator[str]:
    """The lines that single out one object, such as `position = {0}` and `robot-at {0}`."""
    for name in model.written:
        variable = model.vocabulary.variables[name]
        if variable.value != BOOLEAN and not variable.params:
            yield f"{name} = {{0}}"
        elif variable.value == BOOLEAN and len(variable.params) == 1:
            values = [
                {effect.value for effect in action.effects.parts if effect.target.name == name}
                for action in model.actions.values()
            ]
            if all(Const(False) in own for own in values if own):
                yield f"{name} {{0}}"
