"""The problems that templates are learned from, and kept to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Achieve, Model
from gda.knowledge.state import State
from gda.knowledge.syntax import Const, substitute
from gda.knowledge.values import Fact, Json, Value
from gda.learning.episodes import Example
from gda.learning.templates.rationale import need_of
from gda.learning.transfer import rows_of, state_of
from gda.planners.templates.board import asked_for
from gda.planners.templates.planner import has_methods
from gda.planners.templates.program import Template
from gda.planners.templates.running import Attempt, Move


class Unfit(Exception):
    """Why nothing is learned from an example."""


@dataclass(frozen=True, eq=False)
class Problem:
    model: Model
    start: State
    asked: Sequence[tuple[Fact, Value]]
    stored: Json = None
    """The table that it came from, which may have facts that the model now lacks."""

    @cached_property
    def goal(self) -> Condition:
        needs = [need_of(self.model.vocabulary, *asked) for asked in self.asked]
        parts = [
            substitute(
                need.part.parts[0], {n: Const(v) for n, v in need.part.binding(need.args).items()}
            )
            for need in needs
        ]
        return Condition(self.model.vocabulary, (), tuple(parts))

    def attempt(self, template: Template) -> Attempt:
        attempt = Attempt(self.start, self.goal, (), [kept.holds for kept in self.model.always])
        for _ in attempt.run(template):
            pass
        return attempt

    def is_solved_by(self, template: Template) -> bool:
        return not self.attempt(template).failure

    def table(self) -> Json:
        if self.stored:
            return self.stored
        facts = rows_of(self.start)
        return {"facts": facts, "goal": [[*fact, value] for fact, value in self.asked]}

    @classmethod
    def recalled(cls, table: Json, model: Model) -> Problem | None:
        """Without the facts that the model no longer has. `None` if its goal has one."""
        state = state_of(table["facts"], model)
        problem = cls(model, state, [(tuple(row[:-1]), row[-1]) for row in table["goal"]], table)
        try:
            return problem if problem.goal.parts else None
        except (KeyError, ValueError):
            return None


def problems_in(example: Example, model: Model) -> Iterator[tuple[Problem | Unfit, list[Move]]]:
    """One for each of its goals that does not hold in its turn, with the steps taken for it."""
    state = example.start.copy()
    moves = [(model.actions.get(action.name, action), args) for action, args in example.steps]
    for left, (work, args) in zip(range(len(example.wanted), 0, -1), example.wanted, strict=True):
        if not isinstance(work, Achieve):
            yield Unfit("it is for a task"), []
            return
        start, taken = state.copy(), list[Move]()
        while moves and (left == 1 or not work.condition.holds(state, args)):
            taken.append(moves.pop(0))
            taken[-1][0].apply(state, taken[-1][1])
        asked = [
            asked_for(leaf, start, row)
            for leaf, row in work.condition.leaves(start, args)
            if not _is_settled(leaf, start, row, model)
        ]
        if work.condition.holds(start, args):
            continue
        if has_methods(model, work):
            yield Unfit("methods plan for its goal"), []
        elif None in asked:
            yield Unfit("its goal has a number, an alternative or an 'exists'"), []
        else:
            yield Problem(model, start, list(dict.fromkeys(filter(None, asked)))), taken


def _is_settled(leaf: Condition, state: State, args: tuple[Value, ...], model: Model) -> bool:
    """No action bears on it, or on the test of its `if`, which is false."""
    is_if = getattr(leaf.parts[0], "op", None) == "if"
    reads = leaf.operands[0].reads if is_if else leaf.reads
    return reads.isdisjoint(model.written) and leaf.holds(state, args)
