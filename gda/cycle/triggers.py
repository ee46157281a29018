"""An index from facts to the conditions that mention them, so that work follows change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from gda.knowledge.formulas import Condition
from gda.knowledge.state import MEMBER
from gda.knowledge.syntax import Const, Node, Param, Quantified, unify
from gda.knowledge.values import Fact, Value

_T = TypeVar("_T")


class Triggers(Generic[_T]):
    def __init__(self) -> None:
        self._entries: dict[str, dict[tuple[_T, tuple[Node, ...]], None]] = {}

    def add(self, owner: _T, condition: Condition) -> None:
        vocabulary = condition.vocabulary
        patterns = [(r.name, r.args) for r in vocabulary.patterns(condition.parts, condition.names)]
        patterns += [(MEMBER + type_, (Param(name),)) for name, type_ in condition.params]
        for node in vocabulary.expand(*condition.parts):
            if isinstance(node, Quantified):
                patterns += [(MEMBER + type_, (Const(None),)) for _, type_ in node.params]
        for variable, terms in patterns:
            self._entries.setdefault(variable, {})[owner, terms] = None

    def touched(self, facts: Iterable[Fact]) -> Iterator[tuple[_T, dict[str, Value]]]:
        """Each owner whose condition may read one of the facts, with what that fact binds."""
        seen = set()
        for fact in facts:
            for owner, terms in self._entries.get(fact[0], ()):
                binding = unify(terms, fact[1:])
                if binding is not None and (key := (owner, *binding.items())) not in seen:
                    seen.add(key)
                    yield owner, binding
