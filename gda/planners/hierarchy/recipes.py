"""A method made ready for search: what its steps need is checked as early as it can be (pull-up),
and its parameters are chosen as late as they can be (lazy binding)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from gda.knowledge import sieve
from gda.knowledge.compiler import Compiler
from gda.knowledge.formulas import Condition, Terms
from gda.knowledge.model import Call, Method, Work
from gda.knowledge.sieve import Matcher
from gda.knowledge.state import State
from gda.knowledge.syntax import (
    NUMBER,
    OBJECT,
    Const,
    Node,
    Op,
    Param,
    Params,
    Quantified,
    as_literal,
    free,
    is_simple,
)
from gda.knowledge.values import OPEN, Args, middle
from gda.knowledge.vocabulary import Vocabulary
from gda.planners.hierarchy.needs import LONG, Need, Needs
from gda.planners.hierarchy.stages import Act, Bind, Check, Fork, Prepared, Task, prepare


class Recipe:
    def __init__(self, method: Method, needs: Needs, sizes: Mapping[str, float]) -> None:
        self.method, self._sizes = method, sizes
        self._vocabulary, self._types = method.pre.vocabulary, dict(method.pre.params)
        self._works = works = method.works
        self._uses = uses = [free(*work.nodes) for work in works]
        self._waiting = needs.within(method)
        self._matchers: dict[tuple[Node | None, ...], Matcher] = {}
        claim = method.achieves or method.ensures
        self._bound = free(*method.task_args, *method.pre.parts, *(claim.parts if claim else ()))
        self._bound |= free(method.order_by.node) if method.order_by else set()
        self._used = set().union(*uses, free(*method.task_args, *(claim.parts if claim else ())))
        own: list[list[Need]] = [[] for _ in works]
        for need in self._waiting:
            own[need.step].append(need)
        steps = [self._prepare(k, own[k], needs) for k in range(len(works))]
        self._bound |= self._eager()
        self.pulled = self._take(0, self._bound)
        """What the steps need that is checked with the precondition."""
        self._entry = {name: type_ for name, type_ in self._types.items() if name in self._bound}
        stages = self._arrange(steps)
        if claim:
            check = Check(None, len(works))
            check.condition = claim
            check.keeps = self._facts(claim.parts if method.ensures else (), needs)
            stages.append(check)
        self.stages = stages[::-1]
        """Last first, as lists of work are built from their ends."""
        self.keeps = any(stage.keeps or stage.hopes for stage in stages)

    def _prepare(self, k: int, own: list[Need], needs: Needs) -> Prepared:
        method, work = self.method, self._works[k]
        stage = prepare(work, k, k - len(method.steps) if k >= len(method.steps) else None)
        threatened = [n.node for n in own if n.is_threatened]
        stage.keeps = self._facts(threatened, needs)
        open_ = [n.node for n in own if n.earliest > 1 and not method.after]
        stage.hopes = self._facts(open_, needs) if len(self._works) <= LONG else ()
        if isinstance(stage, Act) and stage.is_plain and k and not _is_action(self._works[k - 1]):
            effects = stage.action.effects.parts
            reads = [node for effect in effects for node in effect.reads()]
            stage.is_foreseen = all(map(is_simple, reads)) and not any(e.params for e in effects)
        if isinstance(stage, Task):
            stage.cannot_recur = stage.is_plain and needs.cannot_recur(stage.name)
        if isinstance(stage, Task) and stage.name == method.task:
            direct = all(map(_is_action, self._works[:k]))
            stage.recurs, stage.wanders = True, direct or work.nodes == method.task_args
        return stage

    def _facts(self, nodes: Iterable[Node], needs: Needs) -> tuple[Terms, ...]:
        literals = filter(None, map(needs.plain, nodes))
        rows = [(Const(literal.ref.name), *literal.ref.args, literal.value) for literal in literals]
        return tuple(Terms(self._vocabulary, self.method.pre.params, row) for row in rows)

    def _eager(self) -> set[str]:
        """The parameters to choose with the method itself, besides those of its precondition."""
        method, uses = self.method, self._uses
        if method.finally_:
            return self._used  # A clean-up may be due at any step.
        if method.after:
            seen: set[str] = set()
            shared: set[str] = set()
            for names in uses:
                shared |= seen & names
                seen |= names
            return shared
        return self._constrained(0, uses[0] - self._bound) if uses else set()

    def _constrained(self, k: int, names: set[str]) -> set[str]:
        """Those of the names for which what can be checked at step `k` offers values."""
        known = self._bound | names
        usable = [n for n in self._waiting if n.earliest <= k <= n.step and n.names <= known]
        return {name for need in usable if _offers(need.node) for name in need.names & names}

    def _take(self, k: int, bound: set[str]) -> list[Need]:
        """The needs that can be checked at step `k`, and have not been before."""
        only = self.method.after and k
        ready = [n for n in self._waiting if n.earliest <= k <= n.step and n.names <= bound]
        ready = [need for need in ready if not only or need.step == k]
        taken = set(ready)
        self._waiting = [need for need in self._waiting if need not in taken and need.step >= k]
        return ready

    def _arrange(self, steps: list[Prepared]) -> list[Prepared]:
        after = self.method.after
        last = {name: k for k, names in enumerate(self._uses) for name in names}
        stages = [self._bind(k, step) for k, step in enumerate(steps)]
        for k, stage in enumerate(stages):
            if isinstance(stage, Bind):
                first = self._uses[k].difference(self._entry, *self._uses[:k])
                end = max(last[name] for name in first)
                stage.chain = [*stages[end:k:-1], stage.step]
        if after is None:
            return stages
        masks = [sum(1 << i for i in earlier) for earlier in after]
        return [Fork(stages[: len(after)], masks, (1 << len(after)) - 1, {}), *stages[len(after) :]]

    def _bind(self, k: int, step: Prepared) -> Prepared:
        names, work = self._uses[k] - self._bound, self._works[k]
        if not names:
            return step
        # Whatever may come between, an action's own precondition holds when it is chosen.
        if _is_action(work):
            for need in self._waiting:
                need.earliest = min(need.earliest, k) if need.step == k else need.earliest
        asks = isinstance(step, Task) and all(map(is_simple, work.nodes))
        here = self._constrained(k, names) if asks else names
        bind = Bind(None, k, step.final)
        bind.step, bind.keeps, bind.hopes = step, step.keeps, step.hopes
        self._bound |= here
        first = list(dict.fromkeys(need.node for need in self._take(k, self._bound)))
        self._bound |= names
        then = list(dict.fromkeys(need.node for need in self._take(k, self._bound)))
        bind.parts = first + then
        bind.matcher = self._completer(here, first, set())
        bind.accepts = self._completer(set(), then, names - here)
        slots = {Param(name): i for i, name in enumerate(self._types) if name in names - here}
        bind.open = tuple((i, slots[n]) for i, n in enumerate(work.nodes) if n in slots)
        return bind

    def _completer(self, wanted: set[str], parts: list[Node], typed: set[str]) -> Matcher:
        """From the method's parameters to the same with those `wanted` filled in."""
        return _Completer(self._vocabulary, self._sizes, self._types, wanted, parts, typed)

    def matcher(self, head: tuple[Node | None, ...]) -> Matcher:
        """From values for the terms of `head` to the bindings under which the method applies."""
        if head not in self._matchers:
            self._matchers[head] = self._compile(head)
        return self._matchers[head]

    def _compile(self, head: tuple[Node | None, ...]) -> Matcher:
        method, types = self.method, self._types
        given, parts = given_by(head, types)
        parts += dict.fromkeys([*method.pre.parts, *[need.node for need in self.pulled]])
        unused = [p for p in types.items() if p[0] not in self._bound and p[0] not in self._used]
        parts += [Quantified("exists", (param,), Op("and", ())) for param in unused]
        row = [Param(name) if name in self._entry else Const(OPEN) for name in types]
        entry = tuple(self._entry.items())
        matcher = sieve.matcher(self._vocabulary, self._sizes, given, entry, parts, row)
        if method.order_by:
            return lambda state, args: sorted(matcher(state, args), key=_rank(method, state))
        if self._entry.keys() - dict(given).keys() <= self._used:
            return matcher
        slots = [i for i, name in enumerate(types) if name in self._used]
        return lambda state, args: _distinct(matcher(state, args), slots)

    def entry(self, needs: Sequence[Need]) -> Condition:
        """The precondition and some of what was pulled up, for saying which part fails."""
        parts = (*self.method.pre.parts, *[need.node for need in needs])
        return Condition(self._vocabulary, tuple(self._types.items()), parts)


@dataclass(eq=False)
class _Completer:
    """Plans keep it, so it is data that a checkpoint can hold, and no closure."""

    vocabulary: Vocabulary
    sizes: Mapping[str, float]
    types: Mapping[str, str]
    wanted: set[str]
    parts: list[Node]
    typed: set[str]

    def __call__(self, state: State, args: Args) -> Iterable[Args]:
        return self._compiled(state, args)

    @cached_property
    def _compiled(self) -> Matcher:
        types, wanted = self.types, self.wanted
        named = (free(*self.parts) | self.typed) - wanted
        given = tuple((n, t) if n in named else (f"?{n}", NUMBER) for n, t in types.items())
        row = [Param(n if n in named or n in wanted else f"?{n}") for n in types]
        params = tuple((name, type_) for name, type_ in types.items() if name in wanted)
        compiler = Compiler(self.vocabulary, given, sizes=self.sizes)
        return compiler.pausing_matcher(params, self.parts, row)


def given_by(head: tuple[Node | None, ...], types: Mapping[str, str]) -> tuple[Params, list[Node]]:
    """Parameters that take the values for a head's terms, and the tests that those must pass."""
    given: dict[str, str] = {}
    tests: list[Node] = []
    for i, term in enumerate(head):
        if isinstance(term, Param) and term.name not in given:
            given[term.name] = types[term.name]
        elif isinstance(term, Param | Const):
            number = types[term.name] == NUMBER if isinstance(term, Param) else _is_number(term)
            given[f"?{i}"] = NUMBER if number else OBJECT
            tests.append(Op("=", (Param(f"?{i}"), term)))
        else:
            given[f"?{i}"] = NUMBER  # Nothing is checked of a number.
    return tuple(given.items()), tests


def _is_action(work: Work) -> bool:
    return isinstance(work, Call) and work.action is not None


def _offers(node: Node) -> bool:
    """Whether an index or an equation gives values that meet it."""
    literal = as_literal(node)
    if literal:
        return literal.op == "=" and literal.value != Const(False)
    return isinstance(node, Op) and node.op == "="


def _is_number(term: Const) -> bool:
    return isinstance(term.value, float)


def _rank(method: Method, state: State) -> Callable[[Args], float]:
    def rank(args: Args) -> float:
        assert method.order_by
        number = middle(method.order_by.value(state, args))
        return math.inf if math.isnan(number) else number

    return rank


def _distinct(rows: Iterable[Args], slots: list[int]) -> Iterator[Args]:
    """One of the bindings that differ only in what the steps never use."""
    seen = set()
    for row in rows:
        key = itemgetter(*slots)(row) if slots else None
        if key not in seen:
            seen.add(key)
            yield row
            if not slots:
                return
