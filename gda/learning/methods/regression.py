"""From one stretch of a plan to a method for what it achieved: HTN-MAKER's regression.

Two uses of an object become one parameter only where a step's effect serves a need. What the
example had in common by chance is thus left out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import TypeAlias

from gda.knowledge.syntax import NUMBER, OBJECT, Const, Quantified, walk
from gda.knowledge.values import Value, show
from gda.learning.methods.causes import Causes
from gda.learning.methods.detours import Move, straightened
from gda.learning.methods.drafts import GOAL, Atom, Draft, Term
from gda.learning.methods.needs import Need, types_of
from gda.learning.methods.phrases import Phrase, is_plain, phrase, slots

_Use: TypeAlias = tuple[Hashable, Value]
"""An object, as one step or the aim has it."""
_Line: TypeAlias = tuple[Hashable, Phrase]
_AIM, _NAMED = "aim", "named"


class Regression:
    """What is `given` is taken to hold at the start, though a later step made it true."""

    def __init__(self, causes: Causes, aim: Need, start: int, given: Need | None) -> None:
        self._causes, self._aim, self._start, self._given = causes, aim, start, given
        self._moves = straightened(causes, aim, start)
        self._same: dict[_Use, _Use] = {}
        self._types: list[tuple[_Use, str, str]] = []
        self._owners: dict[Need, Hashable] = {}
        self._held: list[Need] = []
        self._steps: set[int] = set()
        self._measured: list[_Use] = []

    def draft(self) -> Draft:
        aim = self._aim
        assert aim.head
        self._link(aim, _AIM)
        head = _AIM, aim.head if aim.annotation else _goal(aim.head)
        steps, needs = self._arrange()
        if aim.annotation:
            state, given = self._causes.model.initial, aim.phrase.values
            needs += [(_AIM, phrase(part, state, given)) for part in aim.annotation.pre.split]
        # One step may move a number only part of the way.
        variables = aim.part.vocabulary.variables
        if any(name in variables and variables[name].value == NUMBER for name in aim.part.reads):
            steps.append(head)
        hints = [self._line(need) for need in self._held if _is_hint(need)]
        self._join(hints)
        return self._lift(head, steps, needs, hints)

    def _link(self, need: Need, owner: Hashable) -> None:
        """Follow a need back to what held at the start."""
        queue = [(need, owner)]
        for need, owner in queue:
            if need in self._owners:
                continue
            self._owners[need] = owner
            if need is not self._aim or need.annotation:
                self._types += [((owner, v), type_, name) for v, name, type_ in types_of(need)]
                for value in need.named:
                    self._unite((owner, value), (_NAMED, value))
            if need.source < self._start or need is self._given:
                self._held.append(need)
            elif need.inner:
                queue += [(inner, owner) for inner in self._inner(need)]
            else:
                for value in need.phrase.values + (need.head.values if need.head else ()):
                    self._unite((owner, value), (need.source, value))
                queue += [(each, need.source) for each in need.causes + self._enter(need.source)]

    def _inner(self, need: Need) -> list[Need]:
        """Of a `forall`, what held already is of no interest."""
        is_many = not need.annotation and isinstance(need.part.parts[0], Quantified)
        return [inner for inner in need.inner if not is_many or inner.source >= self._start]

    def _enter(self, time: int) -> list[Need]:
        if time in self._steps:
            return []
        self._steps.add(time)
        action, args, needs = self._move(time)
        for (name, type_), value in zip(action.params, args, strict=True):
            self._types.append(((time, value), type_, name))
            if type_ == NUMBER and not action.pre.loose_numbers(()):
                self._measured.append((time, value))
        for node in walk(*[node for e in action.effects.parts for node in (e.target, e.value)]):
            if isinstance(node, Const) and isinstance(node.value, str) and node.value not in args:
                self._unite((time, node.value), (_NAMED, node.value))
        return needs

    def _move(self, time: int) -> Move:
        return self._moves.get(time) or Move(*self._causes.steps[time], self._causes.of_step[time])

    def _arrange(self) -> tuple[list[_Line], list[_Line]]:
        """Its steps and own needs. Going backwards, a subtask is preferred to an action."""
        aim, steps, held = self._aim, dict[_Line, int](), list[_Line]()
        work, done, covered = [aim], set[int](), set[int]()
        spans: dict[_Line, list[int]] = {}
        while work:
            work.sort(key=lambda need: (need.source, self._subtask(need) is not None))
            need = work.pop()
            time = need.source
            if time < self._start or need is self._given:
                held.append(self._line(need))
            elif time in done:
                continue
            elif subtask := self._subtask(need):
                self._link(subtask, self._owners[need])
                call = subtask.phrase if subtask.annotation else _goal(subtask.phrase)
                line = self._owners[subtask], call
                steps[line], spans[line] = time, self._causes.starts(subtask, self._start)
                covered.update(spans[line])
            elif need.inner:
                work += self._inner(need)
            elif time not in covered:
                action, args, needs = self._move(time)
                steps[time, Phrase(slots(action.name, len(args)), args)] = time
                done.add(time)
                work += need.causes + needs
        late = {} if aim.annotation else _on_the_way(spans)

        def turn(line: _Line) -> tuple[int, bool, int]:
            # Of two things that one step made true, that about fewer objects is sooner undone.
            return late.get(line, steps[line]), line in late, -len(line[1].values)

        return sorted(steps, key=turn), held[::-1]

    def _subtask(self, need: Need) -> Need | None:
        aim = self._aim
        if not aim.annotation:
            is_goal = need.head or isinstance(need.part.parts[0], Quantified)
            return need if is_goal and need is not aim else None
        # What ends with the aim's own last step may be the aim under another name.
        return need.task if need.source < aim.source else None

    def _line(self, need: Need) -> _Line:
        return self._owners[need], need.phrase

    def _join(self, hints: list[_Line]) -> None:
        """Two steps that rest on one fact about one parameter mean the same by the rest of it."""
        owners: defaultdict[Phrase, list[Hashable]] = defaultdict(list)
        for owner, said in hints:
            for other in owners[said]:
                if any(self._root((owner, v)) == self._root((other, v)) for v in said.values):
                    for value in said.values:
                        self._unite((owner, value), (other, value))
            owners[said].append(owner)

    def _lift(
        self, head: _Line, steps: list[_Line], needs: list[_Line], hints: list[_Line]
    ) -> Draft:
        numbers: dict[_Use, int] = {}
        given = {self._root(use) for use in self._measured + [(_AIM, v) for v in head[1].values]}

        def term(use: _Use) -> Term:
            root = self._root(use)
            if root[0] == _NAMED or not (isinstance(use[1], str) or root in given):
                return show(use[1])
            return numbers.setdefault(root, len(numbers))

        def atoms(lines: list[_Line]) -> tuple[Atom, ...]:
            return tuple((s.shape, tuple(term((o, v)) for v in s.values)) for o, s in lines)

        (lifted,), *rest = map(atoms, ([head], steps, needs, hints))
        types = [set() if isinstance(value, str) else {NUMBER} for _, value in numbers]
        names = [""] * len(numbers)
        for use, type_, name in self._types:
            if (number := numbers.get(self._root(use))) is not None:
                types[number].update(self._causes.model.vocabulary.lineage(type_))
                names[number] = names[number] or name
        kinds = tuple(frozenset(own - {OBJECT}) for own in types)
        own = tuple(dict.fromkeys(rest[1]))
        return Draft(lifted, rest[0], own, rest[2], kinds, tuple(names), len(self._steps))

    def _root(self, use: _Use) -> _Use:
        while use in self._same:
            use = self._same[use]
        return use

    def _unite(self, a: _Use, b: _Use) -> None:
        a, b = self._root(a), self._root(b)
        if a != b:
            self._same |= {a: b} if b[0] == _NAMED else {b: a}


def _on_the_way(spans: dict[_Line, list[int]]) -> dict[_Line, int]:
    """Subgoals that came about in the middle of the work for another, each with that one's end.

    Taken first, they would be too early: a robot must not arrive before it has fetched its load.
    """
    return {
        line: max(ends)
        for line, own in spans.items()
        if own and (ends := [s[0] for s in spans.values() if own[0] in s[1:] and s[-1] < own[-1]])
    }


def _goal(said: Phrase) -> Phrase:
    return Phrase(GOAL + said.shape, said.values)


def _is_hint(need: Need) -> bool:
    """A subtask's numbers change on the way, so what they were says nothing."""
    values = need.head.values if need.head else ()
    return is_plain(need.part) and bool(values) and all(isinstance(v, str) for v in values)
