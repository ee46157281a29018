"""Answers to why something happened, or is as it is."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import islice

from gda.errors import InputError
from gda.inspector import history, wording
from gda.inspector.absences import abandoned, never
from gda.inspector.answers import Answer, plain
from gda.inspector.blocks import Record
from gda.inspector.chains import Link, chain, gather
from gda.inspector.index import Index
from gda.inspector.reasons.goals import delay, standing
from gda.inspector.reasons.inputs import Reason, about, ending_of
from gda.inspector.sources import TraceIndex
from gda.inspector.subjects import Subject, View, find, similar

_MOST_RESTARTS = 10


def ask(view: View, what: str) -> Answer:
    index, what = view.index, " ".join(what.split())
    negated = what.startswith("not ")
    name = what.removeprefix("not ")
    if re.fullmatch("#?[0-9]{1,18}", what):
        answer = _numbered(index, int(what.removeprefix("#")))
    elif subject := find(view, name):
        answer = _ANSWERS.get(subject.sort, _event)(view, subject, negated)
    elif absent := never(view, name, negated):
        answer = absent
    else:
        narrowed = view != View(index) and find(View(index), name)
        hint = " within the filters" if narrowed else similar(index, name)
        raise InputError(plain(f"{index.name}: no goal, action, fact or event is '{name}'{hint}"))
    links = [*_before_restarts(index, answer.links), *answer.links]
    return replace(
        answer, links=links, clock=wording.clock(index.started, index.zone), notes=index.notes
    )


def _numbered(index: Index, seq: int) -> Answer:
    if not (event := index.get(seq)):
        first, last = (history.number(e) for e in (next(index.select(), None), index.last()))
        raise InputError(f"{index.name}: there is no event {seq}; it has {first} to {last}")
    return Answer(f"event {seq} is {event['event']}", chain(index, event))


def _event(view: View, subject: Subject, negated: bool) -> Answer:
    said = f"{subject.name} came last at {_when(view, subject.event)}"
    return Answer(said, chain(view.index, subject.event))


def _goal(view: View, subject: Subject, negated: bool) -> Answer:
    index, change = view.index, subject.event
    if change["event"] == "goal-refused":
        # A second request by the name of a live goal is refused, and that goal goes on.
        live = index.last(*history.CHANGES, goal=subject.name, before=change["seq"])
        if not live or live["event"] in history.ENDS:
            said = f"{subject.name} was refused at {_when(view, change)}"
            return Answer(said, chain(index, change))
        change = live
    status, when = history.status(change), _when(view, change)
    wanted = list(standing(index, change, view.before))
    if change["event"] in history.ENDS:
        said = f"{'failed' if status == 'failed' else f'was {status}'} at {when}"
        wanted += delay(index, change) if negated else ()
    else:
        said = f"has been {status} since {when}"
        end = index.last("run-ended", before=view.before)
        said += ", and so failed when the run ended" * bool(end and subject.name in end["reasons"])
    return Answer(f"{subject.name} {said}", gather(index, wanted))


def _action(view: View, subject: Subject, negated: bool) -> Answer:
    index, command = view.index, subject.event
    if negated and (since := abandoned(replace(view, after=command["seq"]), subject.asked)):
        return since
    ended = ending_of(index, command, view.before)
    said = f"{subject.name} was last started at {_when(view, command)}, for {command['goal']}"
    if not ended:
        still = "the trace has no end of it" if view.before is None else "had not ended by then"
        said += f", and {still}" * ("id" in command)
    elif ended["status"] != "succeeded":
        outcome = {"failed": "failed", "cancelled": "was cancelled"}
        said += f", and {outcome.get(ended['status'], 'its outcome is unknown')}"
        return Answer(said, chain(index, ended))
    return Answer(said, chain(index, command))


def _fact(view: View, subject: Subject, negated: bool) -> Answer:
    index, fact = view.index, subject.name
    news = history.onset(index, fact, view.before) or subject.event
    wanted = [Reason(news, (fact,))]
    older = (e for e in islice(history.news_of(index, fact, news["seq"]), 1))
    was = next((f", and was {wording.value(history.value_in(e, fact))} before" for e in older), "")
    # A result that tells of a fact need not be of the action that brought it about.
    surprise = _noticed(index, news, fact)
    if news["event"] == "result-received" and not surprise:
        wanted.append(Reason(about(index, news, "action-dispatched")))
    wanted.append(Reason(surprise))
    causes = {news["seq"]: False} | ({surprise["seq"]: True} if surprise else {})
    for event in islice(index.select(after=news["seq"], before=view.before), 50):
        if event["event"] in ("explained", "abduced", "goal-raised", "aborted") and (
            causes.get(event["cause"])
            or (event["cause"] in causes and fact in event.get("facts", ()))
        ):
            causes[event["seq"]] = True
            wanted.append(Reason(event, followed=False))
    how = "inferred to be" if news["event"] == "facts-inferred" else "reported as"
    value = history.value_in(news, fact)
    state = "unknown" if value is None else f"{how} {wording.value(value)}"
    return Answer(f"{fact} has been {state} since {_when(view, news)}{was}", gather(index, wanted))


def _noticed(index: Index, news: Record, fact: str) -> Record | None:
    found = index.select(
        "discrepancy-detected", word=fact, having={"cause": news["seq"]}, after=news["seq"]
    )
    return next(found, None)


def _before_restarts(index: Index, links: list[Link]) -> list[Link]:
    """A restored goal was raised in an earlier run, whose trace may lie beside this one."""
    earlier: list[Link] = []
    for _ in range(_MOST_RESTARTS):
        restored = [link.event for link in links if link.event["event"] == "goal-restored"]
        if not (restored and isinstance(index, TraceIndex) and (run := index.run_before())):
            break
        births = [(run.last(*history.BIRTHS, goal=goal["goal"]), goal) for goal in restored]
        same = [Reason(born) for born, goal in births if born and born["wants"] == goal["wants"]]
        index, links = run, [replace(link, trace=run.name) for link in gather(run, same)]
        if any(link.event["event"] == "goal-raised" for link in links):
            earlier[:0] = links
    return earlier


def _when(view: View, event: Record) -> str:
    return wording.clock(view.index.started, view.index.zone)(event["time"])


_ANSWERS = {"goal": _goal, "action": _action, "fact": _fact}
