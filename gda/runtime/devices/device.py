"""A device: it speaks the native protocol to the agent, and its own to the broker."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gda.knowledge.model import Action, Model
from gda.knowledge.state import State
from gda.knowledge.values import Args, Fact, Json
from gda.runtime.robot_end import RobotEnd


@dataclass(frozen=True)
class Port:
    """All that a device can reach. It does no I/O of its own, so it runs on any clock."""

    model: Model
    beliefs: State
    """The agent's, only to be read."""
    publish: Callable[[str, bytes, int], None]
    """Takes a topic, a payload and a QoS. Nothing is retained, or kept while the link is down."""
    send: Callable[[str, dict[str, Json]], None]
    """Takes a leaf and a payload of the native protocol, for the agent."""
    ignore: Callable[[str, str], None]
    """Takes a topic, and why its message could not be used, for the trace."""
    now: Callable[[], float]
    wall_time: Callable[[], float]


class Device(RobotEnd):
    topics: Collection[str] = ()
    """The filters to subscribe to."""
    actions: Collection[str] = ()
    """The names of the actions that it carries out."""
    variables: Collection[str] = ()
    """The names of the variables that it reports."""
    beside_robot: bool | None = None
    """Whether a native robot works beside it, if the file says."""

    def __init__(self, port: Port) -> None:
        super().__init__(port.model, port.send, port.wall_time)
        self.port = port

    def takes(self, action: str, args: Sequence[Json]) -> bool:
        """For a device that has an action only for some objects."""
        return action in self.actions

    def reports(self, fact: Fact) -> bool:
        return fact[0] in self.variables

    def recall(self, id_: str, action: Action, args: Args, cancel: bool) -> None:
        self.conclude(id_, "unknown", uncertain=True)

    def conclude(self, id_: str, status: str, reason: str | None = None, **news: Json) -> None:
        """It always says whether it is sure, since it cannot have restarted without the agent."""
        super().conclude(id_, status, reason, **{"uncertain": False, **news})

    def connected(self) -> None:
        """The subscriptions are in place, for the first time or again."""

    def disconnected(self) -> None:
        """The broker is away."""

    def receive(self, topic: str, payload: bytes, retained: bool) -> None:
        """Take a message that fits one of its `topics`."""
        raise NotImplementedError

    def due(self) -> float:
        """When it next needs `tick`."""
        return math.inf

    def tick(self) -> None:
        """See to what has fallen due."""


DeviceKind: TypeAlias = Callable[[Port], Device]
