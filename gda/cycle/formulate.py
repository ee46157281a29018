"""Formulate: raises goals by rules, in answer to an explanation or to a standing condition."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol

from gda.cycle.explain import Cause
from gda.cycle.goals import Goal, Proposal
from gda.cycle.triggers import Triggers
from gda.knowledge.evidence import support
from gda.knowledge.model import Achieve, Model, Rule
from gda.knowledge.state import State
from gda.knowledge.syntax import Binding, free
from gda.knowledge.values import Args, Fact, Value, words


class Formulator(Protocol):
    def explained(self, cause: Cause, state: State, seq: int) -> Iterable[Proposal]:
        """The goals that answer an explanation."""

    def changed(self, facts: Iterable[Fact] | None, state: State, seq: int) -> Iterable[Proposal]:
        """The goals that new beliefs call for. `None` is the first look at the whole state."""

    def ended(self, goal: Goal, state: State) -> Iterable[Proposal]:
        """The goals that follow from the end of one that it proposed."""


class RuleFormulator:
    """A standing rule fires when its condition comes to hold, and then rests until it has lapsed.

    It fires again sooner only if its goal was achieved and there is reason to: what it achieved
    has been undone, or its task works on what the condition reads and that has moved.
    """

    def __init__(self, model: Model) -> None:
        self._answers: dict[str, list[Rule]] = {}
        self._triggers: Triggers[Rule] = Triggers()
        self._resting: dict[Rule, dict[Args, list[Value]]] = {}
        """For each standing rule, the bindings it has fired for, and the values it saw."""
        self._named: dict[Rule, list[int]] = {}
        self._rules = {rule.goal: rule for rule in model.rules.values()}
        for rule in model.rules.values():
            work = rule.goal.work
            used = free(*(work.condition.parts if isinstance(work, Achieve) else work.terms.nodes))
            self._named[rule] = [i for i, name in enumerate(rule.when.names) if name in used]
            if rule.explanation:
                self._answers.setdefault(rule.explanation.name, []).append(rule)
                continue
            self._resting[rule] = {}
            self._triggers.add(rule, rule.when)
            if isinstance(work, Achieve):
                self._triggers.add(rule, work.condition)

    def explained(self, cause: Cause, state: State, seq: int) -> Iterator[Proposal]:
        for rule in self._answers.get(cause.name, ()):
            binding = dict(zip(rule.when.names, cause.args, strict=False))
            for args in rule.when.matches(state, binding):
                if not _is_met(rule, state, args):
                    yield self._propose(rule, args, seq)

    def changed(self, facts: Iterable[Fact] | None, state: State, seq: int) -> Iterator[Proposal]:
        everything: list[tuple[Rule, Binding]] = [
            (rule, {}) for rule in self._resting if facts is None
        ]
        for rule, binding in everything if facts is None else self._triggers.touched(facts):
            yield from self._fire(rule, binding, state, seq)

    def ended(self, goal: Goal, state: State) -> Iterator[Proposal]:
        for proposal in goal.proposals.values() if goal.status == "achieved" else ():
            rule, args = self._rules[proposal.objective], proposal.args
            if args not in self._resting.get(rule, ()):
                continue
            if isinstance(rule.goal.work, Achieve):
                del self._resting[rule][args]
            elif not goal.changed.isdisjoint(rule.when.reads):
                before = self._resting[rule].pop(args)
                if before != _values(rule, state, args):
                    yield from self._fire(rule, rule.when.binding(args), state, goal.cause)

    def _fire(self, rule: Rule, binding: Binding, state: State, seq: int) -> Iterator[Proposal]:
        resting, when = self._resting[rule], rule.when
        exact = len(binding) == len(when.names)
        for args in [tuple(binding[name] for name in when.names)] if exact else list(resting):
            if args in resting and not when.admits(state, args):
                del resting[args]
        for args in when.matches(state, binding):
            if args not in resting and not _is_met(rule, state, args):
                resting[args] = _values(rule, state, args)
                yield self._propose(rule, args, seq)

    def _propose(self, rule: Rule, args: Args, seq: int) -> Proposal:
        name = words(rule.name, [args[i] for i in self._named[rule]])
        return Proposal(name, rule.goal, args, "rule", seq)


def _is_met(rule: Rule, state: State, args: Args) -> bool:
    work = rule.goal.work
    return isinstance(work, Achieve) and work.condition.holds(state, args)


def _values(rule: Rule, state: State, args: Args) -> list[Value]:
    if isinstance(rule.goal.work, Achieve):
        return []
    return [state.get(fact) for fact in support(rule.when, state, args)]
