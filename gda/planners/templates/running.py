"""Runs one template for one goal. It always ends, and checks all that a plan must keep."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from gda.knowledge.evidence import unmet
from gda.knowledge.formulas import Condition
from gda.knowledge.model import Action, Call
from gda.knowledge.state import State
from gda.knowledge.values import Args, words
from gda.planners.planner import Sliced, Spare
from gda.planners.templates.board import Board
from gda.planners.templates.matching import Matcher, Pause, tidied
from gda.planners.templates.program import Choice, Repeat, Statement, Template
from gda.planners.templates.words import provide_ways

Move = tuple[Action, Args]

_WORK_A_NODE, _WORK_A_SLICE = 10, 500
_PATIENCE, _PATIENCE_A_FACT = 100_000, 200
"""The work that may go by before fewer parts of the goal are unmet than ever before."""


class _Stuck(Exception):
    pass


class Attempt:
    """It works on a copy of `start`, which must stay as it is meanwhile."""

    def __init__(
        self, start: State, goal: Condition, args: Args, always: Sequence[Condition]
    ) -> None:
        self.board = Board(goal.vocabulary, start)
        self.moves: list[Move] = []
        self.failure = ""
        self._goal, self._args, self._always = goal, args, always
        self._matchers: dict[Choice, Matcher] = {}
        self._doubted: list[tuple[Condition, Args]] = []
        self._paid = self._deadline = self._fewest = 0
        self._patience = _PATIENCE + _PATIENCE_A_FACT * len(start.values)

    def run(self, template: Template) -> Sliced[bool]:
        """Whether `moves` are a plan. If not, `failure` says why."""
        board = self.board
        board.want(self._goal, self._args)
        self._fewest, self._deadline = board.unmet, board.work + self._patience
        for invariant in self._always:
            # Each object's share of an invariant is checked only when its own facts change.
            for part in invariant.split:
                is_each = part.has_forall and len(part.operands[0].params) == 1
                self._doubted += part.leaves(board.state, (), False) if is_each else [(part, ())]
        try:
            yield from self._block(template.steps, ())
            if not self._goal.holds(board.state, self._args):
                lacking = next(unmet(self._goal, board.state, self._args), "more")
                raise _Stuck(f"at its end the goal still needs {lacking}")
        except _Stuck as stuck:
            self.failure = str(stuck)
        yield Spare(1 + (board.work - self._paid) // _WORK_A_NODE)
        return not self.failure

    def _block(self, steps: Sequence[Statement], args: Args) -> Sliced[None]:
        for step in steps:
            if isinstance(step, Call):
                self._act(step, args)
            elif isinstance(step, Repeat):
                yield from self._repeat(step, args)
            else:
                yield from self._choose(step, args)

    def _repeat(self, repeat: Repeat, args: Args) -> Sliced[None]:
        seen, taken = set[int](), -1
        while taken < len(self.moves):
            self._require_new(seen)
            yield from self._pay()
            taken = len(self.moves)
            for option in repeat.options:
                yield from self._block((option,), args)
                if taken < len(self.moves):
                    break

    def _choose(self, choice: Choice, args: Args) -> Sliced[None]:
        if choice not in self._matchers:
            provide_ways(choice.condition.vocabulary)
            self._matchers[choice] = Matcher(choice.condition, choice.given, self.board)
        seen = set[int]()
        while True:
            try:
                match = self._matchers[choice].match(args, self._paid + _WORK_A_SLICE)
            except Pause:
                yield from self._pay()
                continue
            if match is None:
                yield from self._block(choice.otherwise, args)
                return
            if not choice.loops:
                yield from self._block(choice.body, match)
                return
            self._require_new(seen)
            yield from self._pay()
            yield from self._block(choice.body, match)

    def _act(self, call: Call, given: Args) -> None:
        board, action = self.board, call.action
        assert action
        provide_ways(call.terms.vocabulary)
        args = tuple(map(tidied, call.terms.values(board.state, given)))
        if not all(isinstance(arg, str | float) for arg in args):
            raise _Stuck(f"an argument of {call.text(given)} is not known")
        if not action.pre.admits(board.state, args):
            lacking = next(unmet(action.pre, board.state, args), "more")
            raise _Stuck(f"{words(action.name, args)} needs {lacking}")
        board.change(action.effects.changes(board.state, args))
        self.moves.append((action, args))
        while self._doubted:
            kept, row = doubt = self._doubted.pop()
            if not board.watch(kept.holds, row, partial(self._doubted.append, doubt)):
                raise _Stuck(f"{words(action.name, args)} would break {kept.texts(row)[0]}")
        board.work += 1
        if board.unmet < self._fewest:
            self._fewest, self._deadline = board.unmet, board.work + self._patience

    def _require_new(self, seen: set[int]) -> None:
        if (digest := self.board.state.digest()) in seen:
            raise _Stuck("a loop comes back to where it has been")
        seen.add(digest)

    def _pay(self) -> Sliced[None]:
        work = self.board.work
        if work > self._deadline:
            raise _Stuck("it goes on and on, and gets no nearer to the goal")
        if work >= self._paid + _WORK_A_SLICE:
            yield Spare((work - self._paid) // _WORK_A_NODE)
            self._paid = work
