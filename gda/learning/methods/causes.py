"""Goes back through a plan, and finds for each thing that is needed the step that made it true."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from gda.knowledge.evidence import support
from gda.knowledge.formulas import Condition, Terms
from gda.knowledge.model import Achieve, Action
from gda.knowledge.state import State
from gda.knowledge.syntax import BOOLEAN, NUMBER, Op, Param, Ref, fresh
from gda.knowledge.values import Args
from gda.learning.episodes import Example
from gda.learning.methods.needs import START, Need, inside, needs_of
from gda.learning.methods.phrases import Phrase
from gda.learning.methods.tasks import done_with, task_need


class Causes:
    """`trace` fills it in."""

    def __init__(self, example: Example) -> None:
        self.model, self.steps, self._example = example.model, example.steps, example
        self.goals: list[list[Need]] = []
        self.of_step: dict[int, list[Need]] = {}
        """What each step needs, if a goal rests on that step."""
        self.made: list[Need] = []
        """All that some step made true, and the tasks that were done thereby."""
        self._state, self._marks, self._now = example.start.copy(), list[int](), 0
        self._true: list[Need] = []
        self._false: list[Need] = []

    def trace(self) -> Iterator[None]:
        """It pauses after each step."""
        state, marks, wanted = self._state, self._marks, list(self._wanted())
        due: dict[int, list[Need]] = {}
        for time, (action, args) in enumerate(self.steps):
            # Goals are met in turn, as a later one may undo an earlier one.
            while len(wanted) > 1 and wanted[0].holds(state):
                due.setdefault(time, []).append(wanted.pop(0))
            marks.append(state.mark())
            action.apply(state, args)
            yield
        due[len(marks)] = [goal for goal in wanted if goal.holds(state)]
        for time in reversed(range(len(marks))):
            for goal in due.get(time + 1, ()):
                parts = [goal] if goal.annotation else list(needs_of(goal.part, state, goal.args))
                for part in parts:
                    part.named = ()
                self.goals.append(parts)
                self._watch(parts)
            self._step_back(time, state, marks[time])
            yield

    def _wanted(self) -> Iterator[Need]:
        for work, args in self._example.wanted:
            if isinstance(work, Achieve):
                yield Need(work.condition, args, Phrase("", ()))
            elif annotation := self.model.annotations.get(work.name):
                yield task_need(annotation, work.terms.values(self._example.start, args))

    def _watch(self, needs: list[Need]) -> None:
        self._true += [need for need in needs if not need.part.reads <= self.model.unwritten]

    def _step_back(self, time: int, state: State, mark: int) -> None:
        action, args = self.steps[time]
        after = {fact: new for fact, _, new in state.trail[mark:]}
        state.undo(mark)
        changed = {fact[0] for fact in after}

        def is_false(need: Need) -> bool:
            return not (changed.isdisjoint(need.part.reads) or need.holds(state))

        for need in self._false:
            if not changed.isdisjoint(need.part.reads) and need.holds(state):
                need.since = time + 1
        self._false = [need for need in self._false if not need.since]
        made, tasks = list(filter(is_false, self._true)), dict[Phrase, Need]()
        for need in made:
            need.source = time
            state.update(after)
            inner = list(inside(need, state))
            done = [] if need.annotation else list(done_with(need, self.model, state))
            state.undo(mark)
            if also := list(filter(is_false, inner)):
                need.inner = inner
                self._watch([each for each in inner if each not in also])
            else:
                need.causes = list(_conditions(need, action, state, args))
                self._watch(need.causes)
            made += also + [task for task in done if tasks.setdefault(task.phrase, task) is task]
            need.task = tasks[done[0].phrase] if done else None
        if made:
            self._true = [need for need in self._true if need.source == START]
            self.of_step[time] = list(needs_of(action.pre, state, args))
            self._watch(self.of_step[time])
        self.made += made
        self._false += made

    def before(self, time: int) -> State:
        """Once traced: the state before a step, until the next call."""
        state, marks = self._state, self._marks
        if state.mark() > marks[time]:
            state.undo(marks[time])
        for action, args in self.steps[self._now : time]:
            action.apply(state, args)
        self._now = time
        return state

    def links(self, aim: Need, first: int) -> Iterator[tuple[int, Need]]:
        """What steps from `first` on provide for the aim, each with the step that it serves."""
        seen: set[int] = set()
        queue = [(len(self.steps), aim)]
        for user, need in queue:
            if need.source >= first and need.inner:
                queue += [(user, inner) for inner in need.inner]
            elif need.source >= first:
                yield user, need
                more = [] if need.source in seen else self.of_step[need.source]
                queue += [(need.source, each) for each in need.causes + more]
                seen.add(need.source)

    def starts(self, aim: Need, first: int) -> list[int]:
        """Those steps, the latest first."""
        return sorted({need.source for _, need in self.links(aim, first)}, reverse=True)

    def independent(self, aim: Need, first: int) -> list[Need]:
        """The needs of its last step whose steps have nothing to do with those of the others."""
        needs = [need for need in self.of_step[aim.source] if need.source >= first]
        means = [set(self._means(need, first)) for need in needs]
        uses = Counter(each for own in means for each in own)
        alone = [n for n, own in zip(needs, means, strict=True) if all(uses[m] == 1 for m in own)]
        return alone if len(needs) > 1 else []

    def _means(self, need: Need, first: int) -> Iterator[int | Phrase]:
        """The steps that it rests on, and what they need that can change."""
        for time in self.starts(need, first):
            yield time
            needs = self.of_step[time]
            yield from (n.phrase for n in needs if not n.part.reads <= self.model.unwritten)


def _conditions(need: Need, action: Action, state: State, args: Args) -> Iterator[Need]:
    """Those of the action's conditional effects on what the need reads."""
    given = action.pre.binding(args)
    for name, when, target in _conditional(action):
        if name in need.part.reads:
            facts = support(need.part, state, need.args)
            for row in when.matches(state, given):
                if (name, *target.values(state, row)) in facts:
                    yield from needs_of(when, state, row)


@lru_cache(maxsize=1024)
def _conditional(action: Action) -> list[tuple[str, Condition, Terms]]:
    """`place $p = position` counts as `if position = $it then place $p = $it`."""
    vocabulary, found = action.pre.vocabulary, []
    for effect in action.effects.parts:
        params, when = action.params + effect.params, effect.when
        for node in (*effect.target.args, effect.value):
            kind = vocabulary.signature(node.name).value if isinstance(node, Ref) else None
            if kind and kind not in (NUMBER, BOOLEAN):
                it = fresh("it", [name for name, _ in params])
                params, when = (*params, (it, kind)), (*when, Op("=", (node, Param(it))))
        if when:
            target = Terms(vocabulary, params, effect.target.args)
            found.append((effect.target.name, Condition(vocabulary, params, when), target))
    return found
