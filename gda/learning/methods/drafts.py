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
    """Whether the binding can be extended so that each of the atoms is among the others."""
    if not atoms:
        return True
    # The atom with most terms settled has the fewest candidates.
    atom = max(atoms, key=lambda atom: sum(1 if t in binding else -0.1 for t in atom[1]))
    rest = [other for other in atoms if other is not atom]
    extended = (_extend(binding, atom, other, general, specific) for other in among)
    return any(b is not None and embeds(rest, among, b, general, specific) for b in extended)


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
