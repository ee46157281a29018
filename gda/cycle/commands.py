"""What the cycle asks the runtime to send."""

from dataclasses import dataclass
from typing import TypeAlias

from gda.cycle.events import RequestId
from gda.knowledge.values import Json


@dataclass(frozen=True)
class Start:
    id: str
    action: str
    args: list[Json]
    within: float
    """Seconds from now after which the robot must not start it."""


@dataclass(frozen=True)
class Sense:
    id: str
    variables: list[str]


@dataclass(frozen=True)
class Query:
    id: str


@dataclass(frozen=True)
class Cancel:
    id: str


@dataclass(frozen=True)
class TellStatus:
    name: str
    status: str
    id: RequestId = None
    reason: str | None = None


@dataclass(frozen=True)
class TellGoals:
    id: RequestId
    goals: list[dict[str, Json]]
    mode: str


@dataclass(frozen=True)
class TellMode:
    mode: str
    id: RequestId = None
    reason: str | None = None


Request: TypeAlias = Sense | Query | Cancel
Command: TypeAlias = Start | Request | TellStatus | TellGoals | TellMode
