"""Why a goal has changed its status, and what holds it up."""

from __future__ import annotations

from gda.inspector import history
from gda.inspector.blocks import Record
from gda.inspector.history import CHANGES, number, origin
from gda.inspector.index import Index
from gda.inspector.reasons.inputs import (
    MOST,
    Reason,
    Reasons,
    of_any,
    of_failure,
)
from gda.inspector.reasons.plans import of_choice, of_plan

_OUT_OF_TIME = "its deadline passed", "it could not start in time", "its next occurrence came"


def of_suspension(index: Index, suspended: Record) -> Reasons:
    reason = suspended.get("reason") or ""
    if reason.endswith(" comes first"):
        yield from of_choice(index, reason.removesuffix(" comes first"), suspended["seq"])
    else:
        yield from of_any(index, suspended)


def of_setback(index: Index, event: Record) -> Reasons:
    """A goal is blocked, or has ended without being achieved."""
    goal, seq, reason = event["goal"], event["seq"], event.get("reason") or ""
    raised = origin(index, goal, seq)
    if raised and index.last(*history.ENDS, goal=goal, after=raised["seq"], before=seq):
        raised = None  # An occurrence that is skipped never was a goal.
    yield Reason(raised)
    cause, before = index.cause(event), index.last(*CHANGES, goal=goal, before=seq)
    if step := reason.partition(" failed ")[0] if " failed " in reason else None:
        ended = index.last("action-ended", having={"step": step}, before=seq)
        yield from of_failure(index, event, ended)
    elif cause and cause["event"] == "plan-not-found" and cause["reason"] == reason:
        yield from of_plan(index, cause)
    elif raised and before and reason.startswith(_OUT_OF_TIME):
        yield from hindrance(index, before, seq)
    else:
        yield from of_any(index, event)


def hindrance(index: Index, change: Record, before: int | None) -> Reasons:
    """What kept a goal from going on, as it stood after this `change` of status."""
    goal, status = change["goal"], history.status(change)
    if status in ("blocked", "suspended"):
        yield Reason(change)
    mode = index.last("mode-changed", before=before)
    if mode and mode["mode"] != "running":
        yield Reason(mode)
    link = index.last("connected", "disconnected", "robot-announced", before=before)
    if link and (link["event"] == "disconnected" or link.get("status") == "offline"):
        yield Reason(link)
    if status == "active":
        yield Reason(
            index.last(
                "action-dispatched", "wait-started", goal=goal, after=change["seq"], before=before
            ),
            followed=False,
        )
    if status not in ("waiting", "suspended"):
        return
    choices = index.select(
        "goal-chosen", "goal-kept", word=goal, after=change["seq"], before=before, backward=True
    )
    lost = next((choice for choice in choices if choice["goal"] != goal), None)
    holder = index.last("goal-activated", "goal-resumed", before=before)
    if holder and index.last(
        *history.ENDS, goal=holder["goal"], after=holder["seq"], before=change["seq"]
    ):
        holder = None
    if lost:
        yield Reason(lost, followed=False)
        yield Reason(origin(index, lost["goal"], lost["seq"]))
    told = goal, lost and lost["goal"], (change.get("reason") or "").removesuffix(" comes first")
    if holder and holder["goal"] not in told:
        yield Reason(holder, followed=False)
        yield Reason(origin(index, holder["goal"], holder["seq"]))


def of_success(index: Index, event: Record) -> Reasons:
    goal, seq = event["goal"], event["seq"]
    yield Reason(raised := origin(index, goal, seq))
    after = number(raised)
    yield Reason(
        index.last("action-dispatched", goal=goal, after=after, before=seq), followed=False
    )


def of_turn(index: Index, event: Record) -> Reasons:
    yield from of_choice(index, event["goal"], event["seq"])
    if event["event"] == "goal-resumed":
        yield Reason(
            index.last("goal-suspended", goal=event["goal"], before=event["seq"]), followed=False
        )


def of_breach(index: Index, event: Record) -> Reasons:
    yield Reason(index.last(*history.BIRTHS, goal=event["goal"], before=event["seq"]))
    yield from of_any(index, event)


def of_return(index: Index, event: Record) -> Reasons:
    yield Reason(index.last("run-resumed", before=event["seq"]), followed=False)


def of_conflict(index: Index, event: Record) -> Reasons:
    return (Reason(origin(index, goal, event["seq"])) for goal in event["goals"][:MOST])


def standing(index: Index, change: Record, before: int | None) -> Reasons:
    """Where a goal came from, and why it is as its last `change` left it."""
    yield Reason(change)
    if change["event"] != "goal-skipped":
        yield Reason(origin(index, change["goal"], change["seq"] + 1))
    if change["event"] not in history.ENDS:
        yield from hindrance(index, change, before)


def delay(index: Index, end: Record) -> Reasons:
    """What last held up a goal that has ended."""
    goal = end["goal"]
    turn = index.last(
        "goal-activated", "goal-resumed", *history.BIRTHS, goal=goal, before=end["seq"]
    )
    if not turn or turn["event"] in history.BIRTHS:
        turn = end
    if held := index.last(*CHANGES, goal=goal, before=turn["seq"]):
        # Its own choice and plan come before its turn, and are no hindrance.
        own = index.last("goal-chosen", goal=goal, after=held["seq"], before=turn["seq"])
        yield from hindrance(index, held, (own or turn)["seq"])
