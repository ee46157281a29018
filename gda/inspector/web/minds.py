"""Two ways to tell what an input changed: by the run's model, or from the reports alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, TypeAlias

from gda.cycle import events
from gda.cycle.events import Entry
from gda.knowledge.model import Model
from gda.knowledge.state import MEMBER, State
from gda.knowledge.values import Fact, Interval, Json, Value, ends, to_json
from gda.learning.recollection import Recollection, arguments

Change: TypeAlias = tuple[str, Json] | tuple[str]
"""A fact and its new value, or a fact alone if an object of it has left."""


class Mind(Protocol):
    opening: dict[str, Json]

    def take(self, step: Sequence[Entry]) -> list[Change]: ...

    def foresee(self, command: events.ActionDispatched) -> list[list[Json]]:
        """Each effect: the fact, its value, and for a number the readings that would agree."""


class Modelled:
    """The agent's beliefs."""

    def __init__(self, model: Model, opening: State) -> None:
        self._model, self._recollection = model, Recollection(model, opening)
        self._state = self._recollection.state
        self._bookmark = self._state.bookmark()
        self._blank: dict[Fact, None] = {}
        """Told as false or unknown, so that the state has nothing to change when they go."""
        self.opening = {" ".join(fact): to_json(value) for fact, value in opening.values.items()}

    def take(self, step: Sequence[Entry]) -> list[Change]:
        state, changed = self._recollection.take(list(step)), self._bookmark.was
        changes: list[Change] = []
        for fact in changed:
            changes.append((" ".join(fact), to_json(state.get(fact))))
            if fact not in state.values:
                self._blank[fact] = None
        if any(fact[0][0] == MEMBER and fact not in state.values for fact in changed):
            for fact in [fact for fact in self._blank if not state.has_objects_of(fact)]:
                del self._blank[fact]
                changes.append((" ".join(fact),))
        changed.clear()
        return changes

    def foresee(self, command: events.ActionDispatched) -> list[list[Json]]:
        action = self._model.actions.get(command.action)
        if action is None or len(action.params) != len(command.args):
            return []
        effects = action.effects.changes(self._state, arguments(command.args))
        variables = self._model.vocabulary.variables
        return [
            self._effect(*each) for each in effects.items() if not variables[each[0][0]].internal
        ]

    def _effect(self, fact: Fact, value: Value) -> list[Json]:
        row = [" ".join(fact), to_json(value)]
        if isinstance(value, float | Interval):
            (low, high), margin = ends(value), self._model.vocabulary.variables[fact[0]].margin
            row += [low - margin - 1e-6, high + margin + 1e-6]
        return row


class Reported:
    """For a run whose start or knowledge is missing. A model adds only what never changes."""

    def __init__(self, model: Model | None) -> None:
        variables = model.vocabulary.variables if model else {}
        fixed = {
            n for n, v in variables.items() if v.internal and model and n not in model.changeable
        }
        self.opening = {
            " ".join(fact): to_json(value)
            for fact, value in (model.initial.values.items() if model else ())
            if fact[0] in fixed or fact[0].startswith(MEMBER)
        }
        self._known = dict(self.opening)

    def take(self, step: Sequence[Entry]) -> list[Change]:
        dropped = {e.event.key for e in step if isinstance(e.event, events.FactDropped)}
        news: dict[str, Json] = {}
        gone: set[str] = set()
        for *_, event in step:
            if isinstance(event, events.ResultIgnored | events.GoalRefused):
                return []
            if isinstance(event, events.Observed | events.GoalRequested):
                news |= {k: v for k, v in (event.facts or {}).items() if k not in dropped}
                gone.update(event.forget or ())
            elif isinstance(event, events.WentStale):
                news |= dict.fromkeys(event.facts)
        known = self._known
        changes: list[Change] = [(k, v) for k, v in news.items() if known.get(k, ()) != v]
        known |= news
        for key in [k for k in known if not gone.isdisjoint(k.split(" ")[1:])] if gone else ():
            del known[key]
            changes.append((key,))
        return changes

    def foresee(self, command: events.ActionDispatched) -> list[list[Json]]:
        return []
