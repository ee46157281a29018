"""The parameters of a case in the making: their types, and which have turned out to be one."""

from __future__ import annotations

from dataclasses import dataclass, field

from gda.knowledge.syntax import OBJECT, Const, Node, Param, substitute
from gda.knowledge.vocabulary import Vocabulary


@dataclass
class Names:
    vocabulary: Vocabulary
    types: dict[str, str] = field(default_factory=dict)
    same: dict[str, Node] = field(default_factory=dict)
    hints: dict[str, str] = field(default_factory=dict)
    """What the actions call them."""

    def copy(self) -> Names:
        return Names(self.vocabulary, self.types.copy(), self.same.copy(), self.hints.copy())

    def new(self, type_: str) -> Param:
        name = f"#{len(self.types)}"
        self.types[name] = type_
        return Param(name)

    def hint(self, name: str) -> str:
        """What to call it for a reader."""
        return self.hints.get(name, OBJECT) if self.types[name] == OBJECT else self.types[name]

    def call(self, term: Node, hint: str) -> None:
        if isinstance(term := self._find(term), Param) and not hint.startswith("#"):
            self.hints.setdefault(term.name, hint)

    def equate(self, this: Node, that: Node) -> None:
        kept, other = self._find(this), self._find(that)
        kept, other = (other, kept) if isinstance(other, Const) else (kept, other)
        if isinstance(other, Param) and other != kept:
            self.same[other.name] = kept
            self.narrow(kept, self.types[other.name])

    def narrow(self, term: Node, type_: str) -> None:
        term = self._find(term)
        if isinstance(term, Param) and self.vocabulary.is_within(type_, self.types[term.name]):
            self.types[term.name] = type_

    def resolved(self, node: Node) -> Node:
        return substitute(node, {name: self._find(term) for name, term in self.same.items()})

    def _find(self, term: Node) -> Node:
        while isinstance(term, Param) and term.name in self.same:
            term = self.same[term.name]
        return term
