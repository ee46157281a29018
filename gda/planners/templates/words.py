"""The words that only a template has: what the goal asks for, and the way along a relation."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass, replace
from functools import lru_cache

from gda.knowledge.answers import Answers
from gda.knowledge.formulas import Condition
from gda.knowledge.state import State
from gda.knowledge.syntax import BOOLEAN, NUMBER, Node, Op, Param, Params, Ref
from gda.knowledge.values import Args, Fact, Value
from gda.knowledge.vocabulary import Axiom, Variable, Vocabulary

GOAL, UNMET, NOT = "goal.", "unmet.", "not."
TOWARD, AGAINST = "toward.", "against."
START = object()
"""The key in `State.derived` of the state in which a template began."""
_BUILT_IN = Op("way", ())


def columns(signature: Variable | Axiom) -> Params:
    """Its arguments, and then its value unless that is true or false."""
    return signature.params + (("=", signature.value),) * (signature.value != BOOLEAN)


def as_row(fact: Fact, value: Value) -> tuple[str, Args]:
    """A fact with its value, as it is written after `goal.` and `unmet.`."""
    if isinstance(value, bool):
        return NOT * (not value) + fact[0], fact[1:]
    return fact[0], (*fact[1:], value)


@lru_cache(maxsize=32)
def extended(vocabulary: Vocabulary) -> Vocabulary:
    """A name that the model has already keeps its meaning."""
    wider = replace(vocabulary, variables={}, axioms={}, compiled={})
    own: dict[str, Variable | Axiom] = {**vocabulary.variables, **vocabulary.axioms}
    for name, signature in own.items():
        params = columns(signature)
        if any(type_ == NUMBER for _, type_ in params):
            continue
        for stem in (name, NOT + name) if signature.value == BOOLEAN else (name,):
            for word in (word for word in (GOAL + stem, UNMET + stem) if word not in own):
                wider.variables[word] = Variable(word, params, internal=True)
        for prefix in (TOWARD, AGAINST) if len(params) == 2 else ():
            if (word := prefix + name) not in own:
                (_, start), (_, end) = params if prefix == TOWARD else params[::-1]
                wider.axioms[word] = Axiom(word, (("a", start), ("b", end)), end, _BUILT_IN)
    wider.variables |= vocabulary.variables
    wider.axioms |= vocabulary.axioms
    return wider


@lru_cache(maxsize=32)
def provide_ways(vocabulary: Vocabulary) -> None:
    """Before its conditions are compiled. A vocabulary from a checkpoint has lost its code."""
    for word in (word for word, axiom in vocabulary.axioms.items() if axiom.body == _BUILT_IN):
        signature = vocabulary.signature(word.partition(".")[2])
        (_, first), (_, second) = columns(signature)
        link = Condition(vocabulary, (("a", first), ("b", second)), (_link(signature),))
        vocabulary.compiled.setdefault((word, True), _Way(link, word.startswith(TOWARD)))


def is_about_goal(name: str) -> bool:
    return name.startswith((GOAL, UNMET))


def _link(signature: Variable | Axiom) -> Node:
    a, b = Param("a"), Param("b")
    if signature.value == BOOLEAN:
        return Ref(signature.name, (a, b))
    return Op("=", (Ref(signature.name, (a,)), b))


@dataclass(frozen=True, eq=False)
class _Way:
    """The next object on a shortest chain of links to a target, as they were at the start."""

    link: Condition
    is_forward: bool

    def __call__(self, source: State | Answers, args: Args) -> Value:
        known, (origin, target) = source.answers.state.derived, args
        if self not in known:
            known[self] = defaultdict(list)
            for a, b in self.link.matches(known[START], {}):
                known[self][b if self.is_forward else a].append(a if self.is_forward else b)
        if (self, target) not in known:
            known[self, target] = {target: None}, deque([target])
        # The search from each target goes only as far as it has been asked about.
        following, frontier = known[self, target]
        while frontier and origin not in following:
            nearer = frontier.popleft()
            for farther in known[self][nearer]:
                if farther not in following:
                    following[farther] = nearer
                    frontier.append(farther)
        step: Value = following.get(origin)
        return step
