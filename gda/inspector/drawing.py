"""What a trace has for a diagram."""

from __future__ import annotations

from collections.abc import Iterator

from gda.errors import InputError
from gda.inspector import diagrams, history, wording
from gda.inspector.blocks import Record
from gda.inspector.subjects import View


def plan(view: View) -> str:
    """The last plan that was taken."""
    for found in view.latest("plan-found"):
        taken = history.plan_of(view.index, found["goal"], view.before)
        if found["steps"] and taken and taken["steps"]:
            return diagrams.tree(taken["tree"])
    raise InputError(f"{view.index.name}: no plan with any steps was found there")


def lifecycle(view: View) -> str:
    if view.goal is None:
        return diagrams.lifecycle((old, history.status(change)) for old, change in _moves(view))
    clock, moves = (
        wording.clock(view.index.started, view.index.zone),
        list[tuple[str | None, str, str]](),
    )
    for old, change in _moves(view):
        why = change.get("reason") or change.get("source")
        moves.append(
            (old, history.status(change), "at " + clock(change["time"]) + f", {why}" * bool(why))
        )
    return diagrams.life(moves)


def _moves(view: View) -> Iterator[tuple[str | None, Record]]:
    statuses: dict[str, str] = {}
    for change in view.index.select(*history.CHANGES, goal=view.goal, before=view.before):
        old = statuses.pop(change["goal"], None)
        if change["event"] not in history.ENDS:
            statuses[change["goal"]] = history.status(change)
        if change["seq"] > (view.after or 0):
            yield None if change["event"] in history.BIRTHS else old, change
