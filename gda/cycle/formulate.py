"""Formulate: raises goals by rules, in answer to an explanation or to a standing condition."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeAlias

from gda.cycle.explain import Cause
from gda.cycle.goals import Abort, Goal, Proposal
from gda.cycle.triggers import Triggers
from gda.knowledge.evidence import support
from gda.knowledge.formulas import Condition
from gda.knowledge.model import Model, Rule
from gda.knowledge.state import State
from gda.knowledge.syntax import Binding
from gda.knowledge.values import Args, Fact, Json, Value, stored_args, words

Response: TypeAlias = Proposal | Abort


class Formulator(Protocol):
    def explained(self, cause: Cause, state: State, seq: int) -> Iterable[Response]:
        """What answers an explanation."""

    def changed(self, facts: Iterable[Fact] | None, state: State, seq: int) -> Iterable[Response]:
        """What new beliefs call for. `None` is the first look at the whole state."""

    def alarmed(self, facts: Iterable[Fact], state: State, seq: int) -> Iterable[Response]:
        """What cannot wait for that first look, though the beliefs are not yet complete."""

    def ended(self, goal: Goal, state: State) -> Iterable[Response]:
        """What follows from the end of a goal that it proposed."""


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
        self._stirred: dict[tuple[Rule, Args], None] | None = None
        """What has changed among those. Kept only for a journal."""
        self._rules = {rule.goal: rule for rule in model.rules.values() if not rule.aborts}
        for rule in model.rules.values():
            if rule.explanation:
                self._answers.setdefault(rule.explanation.name, []).append(rule)
                continue
            self._resting[rule] = {}
            self._triggers.add(rule, rule.when)
            if target := _target(rule):
                self._triggers.add(rule, target)

    def explained(self, cause: Cause, state: State, seq: int) -> Iterator[Response]:
        rules = [rule for rule in self._answers.get(cause.name, ()) if applies(rule, cause, state)]
        top = max([rule.rank for rule in rules if not rule.is_vital], default=0)
        for rule in rules:
            if rule.is_vital or rule.rank == top:
                yield from answers(rule, cause, state, seq)

    def changed(self, facts: Iterable[Fact] | None, state: State, seq: int) -> list[Response]:
        touched = (
            [(r, {}) for r in self._resting] if facts is None else self._triggers.touched(facts)
        )
        responses: list[Response] = []
        for rule, binding in touched:
            responses += self._fire(rule, binding, state, seq)
        return responses

    def alarmed(self, facts: Iterable[Fact], state: State, seq: int) -> Iterator[Response]:
        for rule, binding in self._triggers.touched(facts):
            for args in rule.when.matches(state, binding) if rule.aborts else ():
                # What is unknown now may only be unreported so far.
                if None not in _values(rule, state, args):
                    yield from self._fire(rule, rule.when.binding(args), state, seq)

    def ended(self, goal: Goal, state: State) -> Iterator[Response]:
        for proposal in goal.proposals.values() if goal.status == "achieved" else ():
            rule, args = self._rules.get(proposal.objective), proposal.args
            if rule is None or goal.objective.maintains or args not in self._resting.get(rule, ()):
                continue
            if _target(rule):
                self._rest(rule, args, None)
            elif not goal.changed.isdisjoint(rule.when.reads):
                before = self._resting[rule][args]
                self._rest(rule, args, None)
                if proposal.repeated or before != _values(rule, state, args):
                    yield from self._fire(rule, rule.when.binding(args), state, goal.cause)

    def recall(self, rows: Iterable[Json]) -> None:
        self._stirred, rules = {}, {rule.name: rule for rule in self._resting}
        for name, args, values in rows:
            self._rest(rules[name], stored_args(args), list(stored_args(values)))

    def changes(self) -> dict[str, Json]:
        stirred, self._stirred = self._stirred or {}, {}
        rows: dict[str, Json] = {}
        for rule, args in stirred:
            values = self._resting[rule].get(args)
            rows[repr((rule.name, *args))] = None if values is None else (rule.name, args, values)
        return rows

    def _rest(self, rule: Rule, args: Args, values: list[Value] | None) -> None:
        if values is None:
            del self._resting[rule][args]
        else:
            self._resting[rule][args] = values
        if self._stirred is not None:
            self._stirred[rule, args] = None

    def _fire(self, rule: Rule, binding: Binding, state: State, seq: int) -> list[Response]:
        resting, when = self._resting[rule], rule.when
        holding: Iterable[Args]
        if len(binding) < len(when.names):
            for args in [args for args in resting if not when.admits(state, args)]:
                self._rest(rule, args, None)
            holding = when.matches(state, binding)
        elif when.admits(state, args := tuple(map(binding.get, when.names))):
            holding = (args,)
        else:
            if args in resting:
                self._rest(rule, args, None)
            return []
        responses: list[Response] = []
        for args in holding:
            if args not in resting and not _is_met(rule, state, args):
                self._rest(rule, args, [] if _target(rule) else _values(rule, state, args))
                responses += _respond(rule, args, seq)
        return responses


def applies(rule: Rule, cause: Cause, state: State) -> bool:
    return next(_matches(rule, cause, state), None) is not None


def answers(rule: Rule, cause: Cause, state: State, seq: int) -> Iterator[Response]:
    for args in _matches(rule, cause, state):
        if not _is_met(rule, state, args):
            yield from _respond(rule, args, seq)


def _matches(rule: Rule, cause: Cause, state: State) -> Iterator[Args]:
    return rule.when.matches(state, dict(zip(rule.when.names, cause.args, strict=False)))


def _respond(rule: Rule, args: Args, seq: int) -> Iterator[Response]:
    name = words(rule.name, [args[i] for i in rule.named])
    if rule.aborts:
        yield Abort(name, rule, args, seq)
    if rule.goal:
        yield Proposal(name, rule.goal, args, "motivator" if rule.goal.motivator else "rule", seq)


def _target(rule: Rule) -> Condition | None:
    """The conditions that are all the rule is after, if it is that simple."""
    goal = rule.goal
    return goal.condition if goal and not (rule.aborts or goal.maintains) else None


def _is_met(rule: Rule, state: State, args: Args) -> bool:
    target = _target(rule)
    return target is not None and target.holds(state, args)


def _values(rule: Rule, state: State, args: Args) -> list[Value]:
    return [state.get(fact) for fact in support(rule.when, state, args)]
