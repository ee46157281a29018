"""The `vda5050` section once it is checked: what one vehicle is to the model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from gda.knowledge.formulas import Condition
from gda.knowledge.state import State
from gda.knowledge.values import Args, Json
from gda.runtime.vda5050.schema import VehicleActionSpec, VehicleSpec

Getter: TypeAlias = Callable[[State, Args], Json]
"""Works a value out from the beliefs and some arguments. `None` is unknown."""

MODES = ("AUTOMATIC", "SEMIAUTOMATIC", "MANUAL", "SERVICE", "TEACHIN")


@dataclass(frozen=True)
class Coordinates:
    """Each takes a node."""

    x: Getter
    y: Getter
    theta: Getter | None
    map: Getter | None
    tolerance: float
    stray: float


@dataclass(frozen=True)
class Recipe:
    """How the vehicle does one action. Each getter and condition takes that action's arguments."""

    spec: VehicleActionSpec
    to: Getter | None
    max_speed: Getter | None
    parameters: Mapping[str, Getter]
    blocking: str
    during: Condition | None
    until: Condition | None


@dataclass(frozen=True)
class Profile:
    spec: VehicleSpec
    version: str | None
    node_type: str
    coordinates: Coordinates | None
    recipes: Mapping[str, Recipe]
    reported: Mapping[str, str]
    """The variable for each part of the state, errors apart, that has one."""
    modes: Mapping[str, str]
    """The object for each operating mode."""
