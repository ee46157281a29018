"""From the words of a question to the event that it is about."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from gda.inspector import history
from gda.inspector.blocks import Record
from gda.inspector.index import Index
from gda.knowledge.values import words

_SAMPLE = 2500
_GOALS = *history.CHANGES, "goal-refused"


@dataclass(frozen=True)
class View:
    """The part of a trace that a question is about. `after` and `before` are events' numbers."""

    index: Index
    goal: str | None = None
    after: int | None = None
    before: int | None = None

    def latest(
        self, *kinds: str, word: str | None = None, text: str | None = None, **having: str
    ) -> Iterator[Record]:
        return self.index.select(
            *kinds,
            goal=self.goal,
            having=having,
            word=word,
            text=text,
            after=self.after,
            before=self.before,
            backward=True,
        )


class Subject(NamedTuple):
    sort: str
    name: str
    event: Record
    asked: str


def is_called(name: str, given: str) -> bool:
    """The last words of a name may be left out: `drive dock` for `drive dock hall`."""
    return name == given or name.startswith(given + " ")


def find(view: View, what: str) -> Subject | None:
    """The latest thing of that name. A first word such as `fact` settles which sort is meant."""
    sort, _, name = what.partition(" ")
    if sort in _SORTS and name and (found := _first(view, [sort], name)):
        return found
    return _first(view, _SORTS, what)


def _first(view: View, sorts: Iterable[str], name: str) -> Subject | None:
    partly = None
    for sort in sorts:
        for found, event in _SORTS[sort](view, name):
            if found == name or sort == "action":
                return Subject(sort, found, event, name)
            partly = partly or Subject(sort, found, event, name)
    return partly


def _goals(view: View, name: str) -> Iterator[tuple[str, Record]]:
    whole = (e for e in view.latest(*_GOALS, word=name) if e["goal"] == name)
    partly = (e for e in view.latest(*_GOALS, text=name + " ") if is_called(e["goal"], name))
    return ((event["goal"], event) for event in islice(chain(whole, partly), 1))


def _actions(view: View, name: str) -> Iterator[tuple[str, Record]]:
    action, *args = name.split(" ")
    # The search is quick if a rare word narrows it, and a number is written in too many ways.
    rarest = next((arg for arg in reversed(args) if arg[:1].isalpha()), None)
    commands = view.latest("action-dispatched", text=rarest, action=action)
    for command in view.latest("wait-started") if name == "wait" else commands:
        if is_called(step := history.step_of(command), name):
            yield step, command


def _facts(view: View, name: str) -> Iterator[tuple[str, Record]]:
    reports = view.index.select(*history.NEWS, text=name, before=view.before, backward=True)
    called = (
        f for e in islice(reports, _SAMPLE) for f in e.get("facts") or () if is_called(f, name)
    )
    for fact in chain([name], islice(called, 1)):
        if news := next(history.news_of(view.index, fact, view.before), None):
            yield fact, news


def _explanations(view: View, name: str) -> Iterator[tuple[str, Record]]:
    found = view.latest("explained", explanation=name.partition(" ")[0])
    named = ((words(event["explanation"], event["args"]), event) for event in found)
    return islice((pair for pair in named if is_called(pair[0], name)), 1)


def _aborts(view: View, name: str) -> Iterator[tuple[str, Record]]:
    found = view.latest("aborted", text=name)
    return islice(((e["rule"], e) for e in found if is_called(e["rule"], name)), 1)


def _events(view: View, name: str) -> Iterator[tuple[str, Record]]:
    return ((name, event) for event in view.latest(name) if event["event"] == name)


_SORTS: dict[str, Callable[[View, str], Iterator[tuple[str, Record]]]] = {
    "goal": _goals,
    "action": _actions,
    "fact": _facts,
    "explanation": _explanations,
    "abort": _aborts,
    "event": _events,
}


def goal_names(index: Index) -> list[str]:
    return list(dict.fromkeys(event["goal"] for event in _sample(index, *history.BIRTHS)))


def similar(index: Index, what: str, more: Iterable[str] = ()) -> str:
    """The end of a message about a name that the trace does not have."""
    names = [*goal_names(index), *index.counts(), *more]
    names += map(history.step_of, _sample(index, "action-dispatched"))
    names += (words(e["explanation"], e["args"]) for e in _sample(index, "explained"))
    for report in _sample(index, *history.NEWS):
        names += report.get("facts") or ()
    whole = list(dict.fromkeys(names))[: 8 * _SAMPLE]
    choices = {name.casefold(): name for name in [*(n.partition(" ")[0] for n in whole), *whole]}
    starts = {folded[: len(what) + 1]: name for folded, name in choices.items()}
    near = _near(what, choices) or _near(what, starts)
    return f"; did you mean {' or '.join(near)}?" if near else ""


def _near(what: str, choices: dict[str, str]) -> list[str]:
    near = difflib.get_close_matches(what[:100].casefold(), choices, 3, 0.75)
    return [f"'{choices[name]}'" for name in near if choices[name] != what]


def _sample(index: Index, *kinds: str) -> Iterator[Record]:
    """From both ends of a long trace, since reading it all would take too long."""
    yield from islice(index.select(*kinds), _SAMPLE)
    yield from islice(index.select(*kinds, backward=True), _SAMPLE)
