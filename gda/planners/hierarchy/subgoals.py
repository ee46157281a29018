"""The options for a goal that does not hold: its methods (HGN), and then search."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

from gda.knowledge.dependencies import has_clean_up
from gda.knowledge.formulas import Condition
from gda.knowledge.model import Action, Model
from gda.knowledge.state import State
from gda.knowledge.values import Args
from gda.planners.classical.solver import Solver
from gda.planners.hierarchy.choices import Choices
from gda.planners.hierarchy.cookbook import Way, fit
from gda.planners.hierarchy.loops import Key
from gda.planners.hierarchy.progression import Progression
from gda.planners.hierarchy.stages import Goal, Seek
from gda.planners.hierarchy.trail import Options, Trail
from gda.planners.plan import Obstacle, broken
from gda.planners.steps import Branch, Step, Todo, Visit

Advise: TypeAlias = Callable[[Progression, Branch, Trail], Options]
"""The position, if any, that learned methods lead to for a goal."""


@dataclass(frozen=True)
class Effort:
    """How far one pass goes before it cuts a choice short."""

    repeats: int = 0
    """Times that a task or goal may recur inside itself in the same state."""
    outcomes: int = 1
    """End states taken from one search."""
    search_nodes: int = 5000
    methods: bool = True
    """Whether goals use their methods."""
    search: bool = True
    """Whether goals fall to search."""
    exhaustive: bool = False
    """In place of search, every action is an option, so that no plan is left out."""


def take(state: State, moves: Iterable[tuple[Action, Args]], goal: Branch, trail: Trail) -> Trail:
    """Apply the actions that search has chosen for a goal."""
    for action, args in moves:
        cost, changes = action.price(state, args), action.effects.changes(state, args)
        state.update(changes)
        step = Step(action, args, goal, goal.todo, goal.todo, changes, cost)
        trail = step, trail, trail[2] + 1, trail[3] + cost
    return trail


class Subgoals:
    def __init__(
        self,
        model: Model,
        choices: Choices,
        solver: Solver,
        effort: Effort,
        advise: Advise | None = None,
    ) -> None:
        self._model, self._choices, self._solver, self._effort = model, choices, solver, effort
        self._advise = advise
        self._hopeless: dict[Key, Obstacle] = {}
        self._identities: dict[tuple[Condition, Args], Args] = {}

    def __call__(self, moves: Progression, todo: Todo, trail: Trail) -> Options | None:
        stage, state = todo.stage, moves.state
        assert isinstance(stage, Goal)
        if type(stage) is Seek:
            return self._seek(moves, todo, stage.condition, trail)
        goal = stage.condition
        values = goal.ground(state, todo.args) if goal.literal else ()
        identity = values if stage.is_definite else self._identities.get((goal, todo.args))
        if identity is None:
            identity = self._identities[goal, todo.args] = tuple(sorted(goal.texts(todo.args)))
        visit = moves.gate.admit(todo, (stage.name, identity, state.digest()), trail)
        if visit is None:
            return None
        # Most goals are one fact, for which the methods that may fit are known beforehand.
        ways = self._choices.known(stage) if self._effort.methods and None not in values else None
        if ways:
            first = moves.decompose(todo, trail, visit, ways, values, stage.is_definite)
            return chain(first, self._otherwise(moves, todo, visit, trail, [(ways, values)]))
        return self._by_parts(moves, todo, goal, visit, trail)

    def _by_parts(
        self, moves: Progression, todo: Todo, goal: Condition, visit: Visit, trail: Trail
    ) -> Options:
        tried = []
        for choice in (
            self._choices.of(moves.state, goal, todo.args) if self._effort.methods else ()
        ):
            tried.append(choice)
            yield from moves.decompose(todo, trail, visit, *choice, False)
        yield from self._otherwise(moves, todo, visit, trail, tried)

    def _otherwise(
        self,
        moves: Progression,
        todo: Todo,
        visit: Visit,
        trail: Trail,
        tried: list[tuple[list[Way], Args]],
    ) -> Options:
        assert isinstance(todo.stage, Goal)
        effort, ends, goal = self._effort, moves.ends, todo.stage.condition
        fitted = [
            recipe.method
            for ways, values in tried
            for recipe, _, head in ways
            if fit(head, values) is not None
        ]
        branch = Branch(todo, visit, None)
        # Search could find the method's own steps, and would leave out their clean-up.
        is_guarded = any(has_clean_up(self._model, method) for method in fitted)
        if self._advise and not (is_guarded or effort.exhaustive):
            yield from self._advise(moves, Branch(todo, visit, None), trail)
        if not (fitted or effort.search):
            said = "the learned methods do not" if self._advise else "no method fits"
            ends.note(trail, todo.parent, lambda _: [Obstacle((), f"{said} {branch.text}")])
        if is_guarded or not effort.search:
            ends.narrowed = True
        elif effort.exhaustive:
            seek, branch.search = Seek(), "every action"
            seek.condition = goal
            yield Todo(seek, todo.args, todo.rest, branch), (branch, trail, trail[2], trail[3])
        else:
            yield from self._search(moves, branch, goal, trail)

    def _search(self, moves: Progression, branch: Branch, goal: Condition, trail: Trail) -> Options:
        state, effort, ends, todo = moves.state, self._effort, moves.ends, branch.todo
        search = self._solver.search(state, goal, todo.args, moves.always)
        whole = not (trail[0] or todo.parent)
        nodes = outcomes = 0
        ends.searching = branch
        for found in () if branch.visit.key in self._hopeless else search.run():
            if isinstance(found, int):
                yield found
                nodes += found
                if nodes > effort.search_nodes and not whole:
                    ends.hurried, ends.searching = True, None
                    return
                continue
            ends.searching, branch.search = None, search.name
            yield todo, take(state, found, branch, (branch, trail, trail[2], trail[3]))
            # Search tries only what serves this goal, so a later failure proves nothing.
            ends.narrowed = True
            outcomes += 1
            # With resources in play, the same goal reached with more to spare is worth a try.
            if outcomes >= effort.outcomes * (4 if search.resources else 1):
                return
        if not outcomes:
            ends.searching = None
            lack = self._hopeless.setdefault(branch.visit.key, search.obstacle or Obstacle((), ""))
            ends.note(trail, branch, lambda _: [lack], decisive=whole)
            ends.narrowed |= self._solver.leaves_out()
            ends.refuted |= whole and not self._solver.leaves_out()

    def _seek(self, moves: Progression, todo: Todo, goal: Condition, trail: Trail) -> Options:
        state, branch, mark = moves.state, todo.parent, moves.state.mark()
        assert branch
        if goal.holds(state, todo.args):
            yield branch.todo, trail
        for action in self._model.actions.values():
            for args in () if action.pre.loose_numbers(()) else action.pre.matches(state, {}):
                longer = take(state, [(action, args)], branch, trail)
                yield 1 if broken(moves.always, state) else (todo, longer)
                state.undo(mark)
