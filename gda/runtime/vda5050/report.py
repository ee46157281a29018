"""What a vehicle sends: the parts of `state` and `connection` that gda reads."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    WrapValidator,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import from_json

MAX_PAYLOAD = 2**20
ENDED = ("FINISHED", "FAILED")


def _or_nothing(value: Any, read: Any) -> Any:
    try:
        return read(value)
    except ValidationError:
        return None


_UPPER = BeforeValidator(lambda word: word.upper() if isinstance(word, str) else word)
_OPTIONAL = WrapValidator(_or_nothing)
"""A bad value in a part that a vehicle may leave out costs only that part."""
_Word = Annotated[str, _UPPER]


class _Part(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        """Many serialisers write `null` for what the standard has them leave out."""
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Pose(_Part):
    x: float
    y: float
    map_id: str
    position_initialized: bool


class Load(_Part):
    load_id: str = ""


class ActionState(_Part):
    action_id: str
    action_status: _Word
    result_description: str = ""


class Battery(_Part):
    battery_charge: float
    charging: bool
    reach: Annotated[float | None, _OPTIONAL] = None


class Reference(_Part):
    reference_key: str
    reference_value: str


class Error(_Part):
    error_type: str
    error_level: _Word
    error_references: tuple[Reference, ...] = ()
    error_description: str = ""
    error_hint: str = ""

    def about(self, key: str) -> str | None:
        return next(
            (r.reference_value for r in self.error_references if r.reference_key == key), None
        )

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.error_type, self.error_description, self.error_hint]))


class Safety(_Part):
    e_stop: _Word
    field_violation: bool


class Connection(_Part):
    version: str = ""
    connection_state: Annotated[Literal["ONLINE", "OFFLINE", "CONNECTIONBROKEN"], _UPPER]


class Report(_Part):
    """A `state` message."""

    header_id: int
    timestamp: Annotated[datetime | None, _OPTIONAL] = None
    version: str = ""
    order_id: str = ""
    last_node_id: str = ""
    driving: bool
    paused: bool = False
    operating_mode: _Word
    node_states: tuple[Any, ...]
    edge_states: tuple[Any, ...]
    action_states: tuple[ActionState, ...]
    agv_position: Annotated[Pose | None, _OPTIONAL] = None
    loads: Annotated[tuple[Load, ...] | None, _OPTIONAL] = None
    battery_state: Battery
    errors: tuple[Error, ...]
    safety_state: Safety

    @property
    def pose(self) -> Pose | None:
        pose = self.agv_position
        return pose if pose and pose.position_initialized else None

    @property
    def busy(self) -> str | None:
        if self.has_order:
            return f"the vehicle is busy with the order '{self.order_id}'"
        return "the vehicle is moving, with no order" if self.driving else None

    @property
    def has_order(self) -> bool:
        """The action in an order of gda's has that order's id."""
        return bool(self.node_states or self.edge_states) or self.is_doing(self.order_id)

    @property
    def manual(self) -> bool:
        return self.operating_mode not in ("AUTOMATIC", "SEMIAUTOMATIC")

    @property
    def fatal(self) -> list[Error]:
        return [error for error in self.errors if error.error_level == "FATAL"]

    def action(self, id_: str) -> ActionState | None:
        return next((action for action in self.action_states if action.action_id == id_), None)

    def is_doing(self, id_: str) -> bool:
        action = self.action(id_)
        return action is not None and action.action_status not in ENDED

    def obstacles(self) -> dict[str, str]:
        """What keeps it from taking an order, by the key of `state` that would tell the agent."""
        safety = self.safety_state
        found = {
            "estop": safety.e_stop != "NONE" and "the vehicle's emergency stop is active",
            "manual": self.manual and f"the vehicle is in {self.operating_mode} mode",
            "paused": self.paused and "the vehicle is paused",
            "field_violation": safety.field_violation and "something is in the vehicle's way",
        }
        return {part: words for part, words in found.items() if words}


_M = TypeVar("_M", Report, Connection)


def read(kind: type[_M], payload: bytes) -> _M | str:
    """The message, or what is wrong with it."""
    if len(payload) > MAX_PAYLOAD:
        return f"larger than the limit of {MAX_PAYLOAD >> 20} MB"
    try:
        return kind.model_validate(from_json(payload.removeprefix(b"\xef\xbb\xbf")))
    except ValidationError as error:
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'the payload'}: {first['msg']}"
    except ValueError as error:
        return f"not JSON: {error}"
