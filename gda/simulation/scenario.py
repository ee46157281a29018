"""Scenarios: how the simulated world differs from what the agent is told."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from gda.knowledge.definitions import set_facts
from gda.knowledge.document import Route
from gda.knowledge.formulas import Condition, Effects
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Model
from gda.knowledge.schema import Chance, Lines, Seconds, Spec, Text, about
from gda.knowledge.state import State
from gda.knowledge.syntax import Const, Node, free


class SurpriseSpec(Spec):
    during: Text | None = about("An action, alone or with arguments: it happens as that starts.")
    at: Seconds | None = about("It happens no sooner than this after the start.")
    when: Lines = about("What must be true in the world.", [])
    set: Lines = about("Its effects.", [])
    fail: Text | None = about("The action fails, with this reason.")
    hang: bool = about("The action runs until it is cancelled.", False)
    probability: Chance = about("The chance that it happens, each time that it can.", 1)
    times: Annotated[int, Field(ge=1)] = about("How often it happens at most.", 1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.fail or self.hang) and not self.during:
            raise ValueError("say which action this concerns, as in 'during: drive'")
        if not (self.set or self.fail or self.hang):
            raise ValueError("say what happens, with 'set', 'fail' or 'hang'")
        return self


class SimulationSpec(Spec):
    initial: Lines = about("What is true at the start, where the agent believes otherwise.", [])
    surprises: list[SurpriseSpec] = about("What goes wrong, and when.", [])


@dataclass(frozen=True, eq=False)
class Surprise:
    spec: SurpriseSpec
    action: str | None
    action_args: tuple[Node, ...]
    when: Condition
    effects: Effects


@dataclass(frozen=True)
class Scenario:
    truth: State
    surprises: tuple[Surprise, ...]


def build_scenario(
    spec: SimulationSpec, document: Mapping[str, Any], route: Route, model: Model
) -> Scenario:
    truth = model.initial.copy()
    reader = LineReader.over(model, truth, document)
    set_facts(reader, spec.initial, (*route, "initial"), truth)
    surprises = [
        _surprise(reader, s, (*route, "surprises", i)) for i, s in enumerate(spec.surprises)
    ]
    return Scenario(truth, tuple(surprises))


def _surprise(reader: LineReader, spec: SurpriseSpec, route: Route) -> Surprise:
    scope, signatures = reader.scope(open=True), {n: a.params for n, a in reader.actions.items()}
    action = spec.during
    args: tuple[Node, ...] = ()
    if action in signatures:
        args = (Const(None),) * len(signatures[action])
    elif action is not None:
        action, args = reader.line(
            action, (*route, "during"), scope, lambda parser: parser.call(signatures, "action")
        )
    parts = reader.conditions(spec.when, (*route, "when"), scope)
    effects = reader.effects(spec.set, (*route, "set"), scope)
    when = reader.matchable(Condition(reader.vocabulary, scope.params, parts), free(*args), route)
    return Surprise(spec, action, args, when, Effects(reader.vocabulary, scope.params, effects))
