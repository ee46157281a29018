"""All that the page asks about one run. The server answers from it, and an export embeds it."""

from __future__ import annotations

from itertools import islice
from typing import Any

from gda.assembly.sources import knowledge_of
from gda.errors import InputError
from gda.inspector import chains, wording
from gda.inspector.blocks import Record
from gda.inspector.damage import reading
from gda.inspector.index import Index
from gda.inspector.web.carried import Carried
from gda.inspector.web.geography import chart, geography
from gda.inspector.web.landmarks import Landmarks
from gda.inspector.web.ledger import Ledger
from gda.inspector.web.minds import Mind, Modelled, Reported
from gda.inspector.web.telling import sentence, tell_event, tell_link
from gda.knowledge.model import Model

REACH = 1000
"""The page is given so many events on each side of the selection."""


class Inspection:
    """Of the run that the index has now. `model` stands in if the trace does not hold one."""

    def __init__(self, index: Index, model: Model | None = None) -> None:
        self._index, self.edition, self._notes = index, index.runs, list[str]()
        with reading(index):
            mind, model = self._mind(model)
        self._is_partial = isinstance(mind, Reported)
        self._geography = geography(model) if model else None
        self._carried, self._landmarks = Carried(index), Landmarks(index)
        self.ledger = Ledger(index, mind)

    def status(self) -> dict[str, Any]:
        index = self._index
        first, last = next(index.select(), None), index.last()
        if not (first and last):
            return {"name": index.name, "count": 0, "notices": []}
        notes = [*index.notes, *self._notes, *filter(None, [self.ledger.trouble])]
        if len(index) <= last["seq"] - first["seq"]:
            notes.append("after a missing event, beliefs and progress may be wrong")
        return {
            "name": str(index.heading.get("name", index.name) if self._is_headed else index.name),
            "edition": self.edition,
            "count": len(index),
            "first": first["seq"],
            "last": last["seq"],
            "began": index.started,
            "dated": wording.is_dated(index.started),
            "since": first["time"],
            "until": last["time"],
            "state": "finished" if last["event"] == "run-ended" else "unfinished",
            "opening": self.opening(first["seq"], first["seq"] + REACH),
            "overview": self._landmarks.overview(first["seq"], last["seq"]),
            "notices": [sentence(note) for note in notes],
        }

    def opening(self, first: int, last: int) -> int:
        """The first command after a surprise shows best what the views are for."""
        select = self._index.select
        surprise = next(select("discrepancy-detected", after=first - 1, before=last), None)
        for after in [surprise["seq"], first - 1] if surprise else [first - 1]:
            for command in select("action-dispatched", after=after, before=last + 1):
                return int(command["seq"])
        return first

    def around(self, seq: int) -> dict[str, Any]:
        select = self._index.select
        earlier = list(islice(select(before=seq, backward=True), 2 * REACH))
        later = list(islice(select(after=seq - 1), max(REACH, 2 * REACH - len(earlier))))
        return self.stretch(earlier[: 2 * REACH - len(later)][::-1] + later)

    def stretch(self, records: list[Record]) -> dict[str, Any]:
        if not records:
            raise InputError("there are no events")
        first, last = records[0]["seq"], records[-1]["seq"]
        return {
            "edition": self.edition,
            "first": first,
            "last": last,
            "events": list(map(tell_event, records)),
            "carried": list(map(tell_event, self._carried.before(first))),
            "beyond": self._landmarks.beyond(first, last),
        }

    def beliefs(self, first: int, last: int) -> dict[str, Any]:
        """Far ahead of the ledger, this only says how far that has got."""
        ledger = self.ledger
        while 0 < last - ledger.done <= 5 * REACH and ledger.advance():
            pass
        if ledger.done < last and not ledger.trouble:
            return {"progress": ledger.done / last}
        found = ledger.between(first, last)
        held = {key: value[0] for _, key, *value in found["changes"] if value and _holds(value[0])}
        return found | {
            "map": chart(self._geography, held) if self._geography else None,
            "partial": self._is_partial,
            "until": ledger.done if ledger.trouble else None,
        }

    def chain(self, seq: int) -> list[dict[str, Any]]:
        event = self._index.get(seq)
        return list(map(tell_link, chains.chain(self._index, event))) if event else []

    @property
    def _is_headed(self) -> bool:
        return self._index.heading.get("event") in ("run-started", "segment-started")

    def _mind(self, given: Model | None) -> tuple[Mind, Model | None]:
        heading, reason = self._index.heading, "the start of the run is missing"
        if self._is_headed:
            try:
                knowledge = knowledge_of(heading)
                given, is_start = knowledge.model, heading["event"] == "run-started"
                if is_start and "stored" not in heading:
                    return Modelled(given, given.initial), given
                if is_start or "checkpoint" in heading:
                    # It brings the whole agent with it, which takes a quarter of a second.
                    from gda.assembly.replay import opening_beliefs

                    return Modelled(given, opening_beliefs(heading, knowledge)), given
            except InputError as error:
                reason = str(error)
        advice = "" if given else "; for the map, name the agent's file with --knowledge"
        self._notes.append(f"{reason}, so beliefs are only what the robot has reported{advice}")
        return Reported(given), given


def _holds(value: object) -> bool:
    return value is not None and value is not False
