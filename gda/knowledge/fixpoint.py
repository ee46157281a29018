"""Axioms that refer to themselves, such as "a room that can be reached"."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from gda.knowledge.state import State
from gda.knowledge.values import Args

_Question: TypeAlias = tuple[str, Args]


@dataclass(frozen=True, eq=False)
class Fixpoint:
    """Answers with the least fixed point, by a work list, so depth costs no Python stack.

    Every question is false until its body proves it; a proof reopens whoever asked it.
    """

    name: str
    bodies: Mapping[str, Callable[..., Any]]

    def __call__(self, state: State, args: Args) -> bool:
        root = current = (self.name, args)
        askers: dict[_Question, list[_Question]] = {root: []}
        proved: set[_Question] = set()
        work = [root]

        def ask(name: str, args: Args) -> bool:
            question = (name, args)
            if question in proved:
                return True
            if question not in askers:
                askers[question] = []
                work.append(question)
            askers[question].append(current)
            return False

        while work and root not in proved:
            current = work.pop()
            if current not in proved and self.bodies[current[0]](state, current[1], ask):
                proved.add(current)
                work.extend(askers[current])
        return root in proved
