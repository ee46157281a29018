"""Starts a run from what an earlier one left."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from gda.cycle.commands import TellStatus
from gda.cycle.dispatch import Flight
from gda.cycle.events import RunResumed, RunStarted
from gda.cycle.goals import Goal
from gda.cycle.memory.parts import Parts, Remembering, Rows, stored_facts
from gda.cycle.memory.reviving import Reviver
from gda.cycle.memory.stored import Stored
from gda.errors import GdaError, WordingError
from gda.knowledge.formulas import Condition, Effects
from gda.knowledge.model import Action, Model
from gda.knowledge.state import MEMBER
from gda.knowledge.syntax import OBJECT
from gda.knowledge.values import Fact, Value, stored_args, to_json, words
from gda.planners.steps import Step

_RETOLD = 100
"""How many of the latest answers operators get again: a crash may have kept them from going out."""
_OVER = "achieved", "failed", "dropped"


class Restorer:
    def __init__(self, parts: Parts, started: RunStarted) -> None:
        assert started.stored
        self._parts, self._core, self._knowledge = parts, parts.core, started.knowledge
        self._stored = Stored(started.stored, parts.core.out.now)
        self._reviver = Reviver(parts.core, self._stored)

    def restore(self) -> None:
        parts, core, stored = self._parts, self._core, self._stored
        is_finished = stored["run"]["finished"]
        goes_on = stored["run"]["knowledge"] == self._knowledge and not is_finished
        flights = stored["flights"]
        if not is_finished:
            running = [words(flight["action"], flight["args"]) for flight in flights]
            core.out.emit(RunResumed(round(stored.away, 3), running, not goes_on), core.out.input)
            self._remember_answers(goes_on)
        if goes_on and isinstance(parts.formulator, Remembering):
            parts.formulator.recall(stored.all["formulator"].values())
        goals = self._go_on() if goes_on else self._carry_over(is_finished)
        parts.aborts.restore(stored["aborts"] or [], stored.time)
        for row in flights:
            self._inherit(row, goals, goes_on)
        if not is_finished:
            parts.modes.restore(stored["mode"])
        timetable = None if is_finished else stored["timetable"]
        parts.timetable.start(timetable, stored.shift, goes_on)

    def _go_on(self) -> dict[int, Goal]:
        core, stored = self._core, self._stored
        facts, variables = (
            stored_facts(stored.all["fact"].values()),
            core.model.vocabulary.variables,
        )
        for fact in facts:
            if fact[0] in variables and variables[fact[0]].max_age < stored.away:
                facts[fact] = None
        core.beliefs.take_over(facts)
        core.beliefs.state.rank_after_all()
        core.dispatcher.boot, core.dispatcher.witness = stored["robot"]
        goals = {}
        for serial, row in stored.goals.items():
            try:
                goals[serial] = goal = self._reviver.whole(serial, row)
            except GdaError:
                self._owe(row)  # It had ended, as an object that it names had left.
                continue
            if goal.source == "motivator" and goal.live:
                self._parts.wishes.add(goal)
        self._reviver.link(goals)
        return goals

    def _carry_over(self, is_finished: bool) -> dict[int, Goal]:
        """Plans and beliefs may not fit any more. What people were promised still stands."""
        rows = list(self._stored.goals.values())
        asked = [r for r in rows if r["source"] == "operator" and r["status"] not in _OVER]
        asked = [] if is_finished else asked
        if asked or self._stored["aborts"] or any("owes" in row for row in rows):
            self._admit(stored_facts(self._stored.all["fact"].values()))
        for row in rows:
            self._owe(row)
        for row in asked:
            if row["begun"] and "task" in {k for k, v in row["origin"][1].items() if v}:
                self._give_up(row, "the knowledge changed while it was under way; ask again")
            else:
                self._raise(row)
        return {}

    def _admit(self, facts: Mapping[Fact, Value]) -> None:
        """The objects that had arrived, and what was known of them."""
        beliefs = self._core.beliefs
        ranked = [
            (value, f) for f, value in facts.items() if f[0][0] == MEMBER and value is not None
        ]
        known = set(beliefs.state.members(OBJECT))
        for _, (type_, name) in sorted(ranked):
            with contextlib.suppress(WordingError):
                beliefs.admit(name, type_.removeprefix(MEMBER))
        arrived = set(beliefs.state.members(OBJECT)) - known
        for fact, value in facts.items():
            with contextlib.suppress(WordingError):
                if not arrived.isdisjoint(fact[1:]):
                    beliefs.take_over(dict([beliefs.read(" ".join(fact), to_json(value))]))

    def _owe(self, row: Rows) -> None:
        for name, work in row.get("owes", ()):
            own = {"name": name, "origin": ("request", work), "source": "clean-up", "ids": []}
            self._raise(row | own | {"deadline": None})

    def _raise(self, row: Rows) -> None:
        try:
            self._reviver.bare(row | {"status": "waiting", "args": (), "start_by": None})
        except GdaError as error:
            self._give_up(row, f"it makes no sense in the present knowledge: {error}")

    def _give_up(self, row: Rows, reason: str) -> None:
        self._core.agenda.give_up(row["name"], reason[:1000], self._core.out.input, row["ids"])

    def _inherit(self, row: Rows, goals: Mapping[int, Goal], goes_on: bool) -> None:
        core = self._core
        goal, args = goals.get(row["goal"]), stored_args(row["args"])
        step = goal.step if goal else None
        if not (step and step.text == words(row["action"], args)):
            action = core.model.actions.get(row["action"]) if goes_on else None
            step = Step(action or _stand_in(core.model, row["action"], len(args)), args)
        effects, before = (
            stored_facts(row[key] if goes_on else ()) for key in ("effects", "before")
        )
        deadline, protected = self._stored.time(row["deadline"]), row["protected"]
        flight = Flight(row["id"], goal, step, effects, before, core.out.input, deadline, protected)
        flight.boot, flight.witness, flight.inherited = row["boot"], row["witness"], True
        flight.checked = core.out.now
        flight.cancelled = row["cancelled"] or not (goal or protected)
        core.dispatcher.flights[flight.id] = flight
        core.beliefs.begin(effects)
        if protected and not goal:
            self._parts.aborts.await_end(step.text)

    def _remember_answers(self, goes_on: bool) -> None:
        core, answers = self._core, self._parts.orders.answers
        for id_, told in self._stored.all["answer"].values():
            answers[id_] = [TellStatus(name, status, id_, reason) for name, status, reason in told]
        live = {row["name"] for row in self._stored.goals.values() if row["status"] not in _OVER}
        latest = [told[-1] for told in list(answers.values())[-_RETOLD:]]
        core.out.commands += [t for t in latest if t.status in _OVER and t.name not in live]
        for name, status, reason in self._stored.all["ended"].values():
            core.agenda.history[name] = TellStatus(name, status, None, reason)
            if goes_on and status == "achieved":
                core.agenda.achieved.append(name)
            elif goes_on and status == "failed":
                core.agenda.failed.append((name, reason or ""))


def _stand_in(model: Model, name: str, arity: int) -> Action:
    """For an action of which nothing can be known but that it has to end."""
    params = tuple((f"?{i}", OBJECT) for i in range(arity))
    return Action(
        name, Condition(model.vocabulary, params, ()), Effects(model.vocabulary, params, ())
    )
