"""What really happened in a mission. Nothing here comes from the agent's trace or its journal."""

import math
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Deed:
    """One run of an action on the robot."""

    id: str
    step: str
    began: float
    ended: float = math.inf
    outcome: str = "running"
    """Or `succeeded`, `failed`, `cancelled`, or `cut` by the robot's restart."""


@dataclass
class Record:
    deeds: list = field(default_factory=list)
    said: list = field(default_factory=list)
    """The time, leaf and payload of all that the agent sent."""
    resumes: dict = field(default_factory=dict)
    """When the operator first sent each `resume`, by its id."""
    first_held: dict = field(default_factory=dict)
    """When the facts that a goal wants were first true."""
    unknowable: list = field(default_factory=list)
    """The ids of actions of which no message could tell the agent whether they had run."""
    steps: dict = field(default_factory=dict)
    """What each id stands for, sent or not."""
    mishaps: list = field(default_factory=list)
    """An agent that raised, ended by itself, or span."""
    faults: Counter = field(default_factory=Counter)


def step_of(command):
    return " ".join(map(str, [command["action"], *command["args"]]))
