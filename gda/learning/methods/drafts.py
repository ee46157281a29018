"""A method as the learner holds it, and when one is at least as general as another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

Term: TypeAlias = int | str
"""A variable, or a name that stays as it is."""
Atom: TypeAlias = tuple[str, tuple[Term, ...]]
"""A line with slots, and the terms for them."""

GOAL = ":"
"""It starts the line of a head or step that is to be achieved, rather than called."""
_MOST_EFFORT = 1000


@dataclass(frozen=True)
class Draft:
    """Variables are numbered as they first come up, so that equal drafts look alike."""

    head: Atom
    steps: tuple[Atom, ...]
    needs: tuple[Atom, ...]
    """What its own steps need, and none of them brings about."""
    hints: tuple[Atom, ...]
    """What its subtasks needed, as far as that tells which objects to choose."""
    types: tuple[frozenset[str], ...]
    """For each variable, all the types that it must have."""
    names: tuple[str, ...]
    length: int
    """The fewest actions that it was seen to take."""

    @cached_property
    def frame(self) -> tuple[Atom, ...]:
        return self.head, *self.steps, *self.needs

    @cached_property
    def framed(self) -> int:
        """The variables below this are in the frame; the others are only in hints."""
        return len(variables(self.frame))

    @property
    def aside(self) -> int:
        return len(self.types) - self.framed

    @cached_property
    def pre(self) -> tuple[Atom, ...]:
        return self.needs + self.hints


def variables(atoms: Sequence[Atom]) -> list[int]:
    return list({term: None for _, terms in atoms for term in terms if isinstance(term, int)})


def subsumes(general: Draft, specific: Draft) -> bool:
    """Whether the first can do just what the second does, wherever that applies."""
    ours, theirs = (general.head, *general.steps), (specific.head, *specific.steps)
    if len(ours) != len(theirs):
        return False
    binding: Mapping[int, Term] | None = {}
    for own, other in zip(ours, theirs, strict=True):
        if binding is not None:
            binding = _extend(binding, own, other, general, specific)
    return binding is not None and embeds(general.pre, specific.pre, binding, general, specific)


def embeds(
    atoms: Sequence[Atom],
    among: Sequence[Atom],
    binding: Mapping[int, Term],
    general: Draft,
    specific: Draft,
) -> bool:
    """Whether the binding can be extended so that each of the atoms is among the others.

    The question is NP-complete, so a hard case counts as no. That only keeps a needless method.
    """
    stack = [([(atom, [o for o in among if o[0] == atom[0]]) for atom in atoms], binding)]
    effort = 0
    while stack and effort < _MOST_EFFORT:
        left, known = stack.pop()
        if not left:
            return True
        effort += sum(len(others) for _, others in left)
        left = [
            (atom, [o for o in others if _extend(known, atom, o, general, specific) is not None])
            for atom, others in left
        ]
        atom, others = left.pop(min(range(len(left)), key=lambda i: len(left[i][1])))
        stack += [(left, _extend(known, atom, o, general, specific) or {}) for o in others]
    return False


def _extend(
    binding: Mapping[int, Term], atom: Atom, other: Atom, general: Draft, specific: Draft
) -> Mapping[int, Term] | None:
    if atom[0] != other[0]:
        return None
    extended = dict(binding)
    for term, value in zip(atom[1], other[1], strict=True):
        if isinstance(term, str):
            fits = term == value
        else:
            types = specific.types[value] if isinstance(value, int) else frozenset()
            fits = extended.setdefault(term, value) == value and general.types[term] <= types
        if not fits:
            return None
    return extended
