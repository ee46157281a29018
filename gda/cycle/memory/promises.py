"""What stands when plans and beliefs may not fit any more: what people were promised."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from gda.cycle.commands import TellStatus
from gda.cycle.core import Core
from gda.cycle.memory.parts import Rows
from gda.cycle.memory.reviving import Reviver
from gda.cycle.memory.stored import OVER, Stored
from gda.errors import GdaError, WordingError
from gda.knowledge.state import MEMBER
from gda.knowledge.syntax import OBJECT
from gda.knowledge.values import Json, to_json

_CHANGED = "the knowledge changed while it was under way"


class Promises:
    def __init__(self, core: Core, stored: Stored, reviver: Reviver) -> None:
        self._core, self._stored, self._reviver = core, stored, reviver

    def carry_over(self, is_finished: bool) -> None:
        """From a run that has finished, or that had other knowledge."""
        goals = self._stored.goals
        live = {} if is_finished else {n: g for n, g in goals.items() if g["status"] not in OVER}
        asked = [row for row in live.values() if row["source"] == "operator"]
        if asked or self._stored["aborts"] or any("owes" in row for row in goals.values()):
            self._admit(asked)
        for row in goals.values():
            self.owe(row)
        for serial, row in live.items():
            if row["source"] != "operator":
                self._let_go(row)
            elif self._would_repeat(serial, row):
                self._give_up(row, f"{_CHANGED}; ask again")
            else:
                self._raise(row)

    def owe(self, row: Rows) -> None:
        for name, work in row.get("owes", ()):
            own = {"name": name, "origin": ("request", work), "source": "clean-up", "ids": []}
            self._raise(row | own | {"deadline": None})

    def _admit(self, asked: list[Rows]) -> None:
        """The objects that had arrived, what was known of them, and what operators had said."""
        beliefs, facts = self._core.beliefs, self._stored.facts
        ranked = [(v, f) for f, v in facts.items() if f[0][0] == MEMBER and v is not None]
        known = set(beliefs.state.members(OBJECT))
        for _, (type_, name) in sorted(ranked):
            with suppress(WordingError):
                beliefs.admit(name, type_.removeprefix(MEMBER))
        arrived = set(beliefs.state.members(OBJECT)) - known
        for said in (facts for row in asked for facts in row["origin"][2:] if facts):
            self._believe(said.items())
        self._believe(
            (" ".join(f), to_json(v)) for f, v in facts.items() if not arrived.isdisjoint(f[1:])
        )

    def _believe(self, facts: Iterable[tuple[str, Json]]) -> None:
        beliefs = self._core.beliefs
        for key, raw in facts:
            with suppress(WordingError):
                beliefs.take_over(dict([beliefs.read(key, raw)]))

    def _would_repeat(self, serial: int, row: Rows) -> bool:
        """Planned anew, it would do again whatever the robot cannot show to be done."""
        if row["origin"][1].get("task"):
            return bool(row["begun"])
        effects = [each["effects"] for each in self._stored["flights"] if each["goal"] == serial]
        effects += row.get("doubt", [])[1:2]
        changed = [*row["changed"], *[fact[0] for each in effects for fact, _ in each]]
        variables = self._core.model.vocabulary.variables
        return any(name in variables and variables[name].internal for name in changed)

    def _let_go(self, row: Rows) -> None:
        """An operator may have asked for it too, and nothing raises an occurrence again."""
        out, reason = self._core.out, f"{_CHANGED}; ask again"
        out.commands += [TellStatus(row["name"], "failed", id_, reason) for id_ in row["ids"]]
        if row["source"] == "schedule":
            self._core.agenda.skip(row["name"], _CHANGED, out.input)

    def _raise(self, row: Rows) -> None:
        try:
            self._reviver.bare(row | {"status": "waiting", "args": (), "start_by": None})
        except GdaError as error:
            self._give_up(row, f"it makes no sense in the present knowledge: {error}")

    def _give_up(self, row: Rows, reason: str) -> None:
        self._core.agenda.give_up(row["name"], reason[:1000], self._core.out.input, row["ids"])
