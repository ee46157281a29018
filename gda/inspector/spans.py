"""A run as OpenTelemetry spans: one for the run, one for each goal, one for each action."""

from __future__ import annotations

import time
from importlib.metadata import version

import orjson
from opentelemetry.context import Context
from opentelemetry.trace import Link, Span, StatusCode, TracerProvider, set_span_in_context

from gda.inspector import chains, history, wording
from gda.inspector.blocks import Record
from gda.inspector.index import Index

_Attributes = dict[str, str | int | float | list[str]]


_LONGEST = 1000


class Spans:
    """Goals are children of the run, and actions of their goals. What else is worth telling is an
    event of the action or the goals that it concerns, or else of the run."""

    def __init__(self, index: Index, provider: TracerProvider) -> None:
        self._index = index
        self._tracer = provider.get_tracer("gda", version("gda-runtime"))
        self._last = index.last() or index.heading
        # Backends hide or drop what happened in 1970, so a simulation is made to end now.
        self._shift = 0.0 if wording.is_dated(index.started) else time.time() - self._last["time"]
        self._goals: dict[str, Span] = {}
        self._actions: dict[str, Span] = {}
        self._attempts: dict[str, tuple[str, Link]] = {}
        """The last step of each goal, with a link for one that tries it again."""
        self._surprised: tuple[int, list[Span]] = 0, []
        """The last discrepancy, and the goals that had it."""
        heading = index.heading
        about = _attributes({key: heading.get(key) for key in ("name", "run", "knowledge")})
        self._run = self._tracer.start_span(
            f"run {heading.get('name', '')}".strip(),
            Context(),
            attributes=about,
            start_time=self._at(heading),
        )

    def emit(self) -> None:
        for event in self._index.select():
            self._take(event)
        for span in [*self._actions.values(), *self._goals.values()]:
            span.set_attribute("gda.status", "unfinished")
            span.end(self._at(self._last))
        if self._last["event"] == "run-ended":
            self._run.set_status(StatusCode.OK if self._last["ok"] else StatusCode.ERROR)
        self._run.end(self._at(self._last))

    def _take(self, event: Record) -> None:
        kind = event["event"]
        if kind in history.BIRTHS:
            self._raise(event)
        elif kind == "action-dispatched":
            self._dispatch(event)
        elif kind == "action-ended" and event["id"] in self._actions:
            self._end(self._actions.pop(event["id"]), event, event["status"])
        elif kind in history.ENDS and event["goal"] in self._goals:
            self._attempts.pop(event["goal"], None)
            self._end(self._goals.pop(event["goal"]), event, history.status(event))
        elif kind not in history.REPORTS[:3] and kind != "run-started":
            self._note(event)

    def _raise(self, event: Record) -> None:
        links = chains.chain(self._index, event)
        why = [" ".join(wording.tell(link)[:2]) for link in links]
        surprised = [name for link in links for name in link.event.get("goals", ())]
        self._goals[event["goal"]] = self._tracer.start_span(
            f"goal {event['goal']}",
            set_span_in_context(self._run),
            attributes=_attributes(event) | {"gda.why": why},
            links=[_link(self._goals[g], "surprise") for g in surprised if g in self._goals],
            start_time=self._at(event),
        )

    def _dispatch(self, event: Record) -> None:
        goal, step = event["goal"], history.step_of(event)
        place, cause = history.place_of(self._index, event), self._index.cause(event)
        tried, attempt = self._attempts.get(goal, (None, None))
        is_retry = tried == step and cause and cause["event"] == "retry-scheduled"
        self._actions[event["id"]] = span = self._tracer.start_span(
            f"action {event['action']}",
            set_span_in_context(self._goals.get(goal, self._run)),
            attributes=_attributes(event | {"step": step, "for": place and place.within}),
            links=[attempt] if attempt and is_retry else [],
            start_time=self._at(event),
        )
        self._attempts[goal] = step, _link(span, "retry")

    def _end(self, span: Span, event: Record, status: str) -> None:
        span.set_attributes(_attributes({"status": status, "reason": event.get("reason")}))
        if status in ("failed", "unknown"):
            span.set_status(StatusCode.ERROR, event.get("reason"))
        elif status in ("succeeded", "achieved"):
            span.set_status(StatusCode.OK)
        span.end(self._at(event))

    def _note(self, event: Record) -> None:
        told = wording.line(event)
        names = [event.get("goal"), *event.get("goals", ())]
        spans = [self._goals[name] for name in names if type(name) is str and name in self._goals]
        if event.get("id") in self._actions and event["event"] != "goal-requested":
            spans = [self._actions[event["id"]]]
        elif event["event"] == "discrepancy-detected":
            self._surprised = event["seq"], spans
        elif event["cause"] == self._surprised[0] and not spans:
            spans = self._surprised[1]
        if not told.routine or event["event"] in history.CHANGES:
            for span in [span for span in spans if span.is_recording()] or [self._run]:
                about = _attributes(event | {"text": told.text})
                span.add_event(event["event"], about, self._at(event))

    def _at(self, event: Record) -> int:
        return round(float(event["time"] + self._shift) * 1e6) * 1000


def _link(span: Span, relation: str) -> Link:
    return Link(span.get_span_context(), {"gda.link": relation})


def _attributes(fields: Record) -> _Attributes:
    found: _Attributes = {}
    for key, value in fields.items():
        if value is None or key in ("event", "time", "tree", *wording.BULKY):
            continue
        is_words = isinstance(value, list) and all(isinstance(item, str) for item in value)
        is_plain = is_words or isinstance(value, str | int | float)
        value = value if is_plain else orjson.dumps(value).decode()
        found[f"gda.{key}"] = value[:_LONGEST] if isinstance(value, str | list) else value
    return found
