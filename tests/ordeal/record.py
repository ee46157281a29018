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
    uncounted: set = field(default_factory=set)
    """Steps that add to a count, chosen while the device had left that count unknown."""
    chosen: dict = field(default_factory=dict)
    """The time and the step of each id, whether or not its command got out."""
    upsets: list = field(default_factory=list)
    """When the agent was given cause to think that a robot with no `boot` had restarted."""
    mishaps: list = field(default_factory=list)
    """An agent that raised, ended by itself, or span."""
    unwritable: set = field(default_factory=set)
    """The steps sent while the disk was full. A valve is better closed twice than never."""
    has_boot: bool = True
    was_stopped: bool = False
    """By a signal or a full disk, so that it could wind down."""
    faults: Counter = field(default_factory=Counter)

    def choose(self, time, command):
        self.chosen.setdefault(command["id"], (time, step_of(command)))


def step_of(command):
    return " ".join(map(str, [command["action"], *command["args"]]))
