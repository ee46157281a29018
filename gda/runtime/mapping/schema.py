"""The `mqtt` section of a knowledge file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gda.knowledge.specs import Lines, Seconds, Spec, Text, about


def _or_topic(value: object) -> object:
    return {"topic": value} if isinstance(value, str) else value


def _several(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


def _by_text(value: object) -> object:
    """In Python a key may be a number or a truth value."""
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else value


class MessageSpec(Spec):
    topic: Text = about("Where it is published.", ...)
    payload: Any = about("Bare text, JSON text or a mapping; empty by default.")


class CancelSpec(MessageSpec):
    until: Lines = about("What shows that it has stopped; by default, that `busy` has ended.", [])


class _HeardSpec(Spec):
    topic: Text = about("Where it is heard. `$name` stands for an object.", ...)
    path: Text | None = about("Its place in a JSON payload, such as `ENERGY.Power` or `rows[0].t`.")


class ReplySpec(_HeardSpec):
    match: Any = about("The text that it must be, or the JSON that it must contain.")


class AvailabilitySpec(_HeardSpec):
    online: Lines = about("The payloads that mean online; any other means offline.", [])


class FactSpec(_HeardSpec):
    fact: Text = about("A variable and its arguments, such as `moisture $bed`.", ...)
    match: Any = about("JSON that a message must contain to be about this fact.")
    map: Annotated[dict[str, Text], BeforeValidator(_by_text)] = about(
        "The value for each thing that the device may say.", {}
    )
    otherwise: Text | None = about("The value for whatever `map` does not list.")
    scale: float = about("A number is multiplied by this.", 1)
    offset: float = about("And then this is added.", 0)
    above: float | None = about("The fact is true when the number is above this.")
    below: float | None = about("The fact is true when the number is below this.")
    hysteresis: Annotated[float, Field(ge=0)] = about(
        "Once true, it stays so until the number is back past the threshold by this much.", 0
    )
    lasts: Seconds | None = about("It is false again after this long, as for a button.")
    retained: Literal["believe", "trust", "ignore"] = about(
        "A retained value confirms nothing (`believe`), counts as fresh (`trust`), or is dropped.",
        "believe",
    )
    get: Annotated[
        MessageSpec | None, BeforeValidator(_or_topic, json_schema_input_type=MessageSpec | str)
    ] = about("A message that makes the device report it.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.above is not None and self.below is not None:
            raise ValueError("give 'above' or 'below', not both; for a band, map two facts")
        if self.hysteresis and self.above is None and self.below is None:
            raise ValueError("'hysteresis' goes with 'above' or 'below'")
        return self


_Reply = Annotated[
    ReplySpec | None, BeforeValidator(_or_topic, json_schema_input_type=ReplySpec | str)
]


class CommandSpec(MessageSpec):
    let: dict[str, Text] = about("Numbers to work out at the start, each by an expression.", {})
    reply: _Reply = about("The message that says that it is done.")
    until: Lines = about("The state in which it is done; with no `reply`, its effects.", [])
    busy: Lines = about("The state while it runs. It is not done before this has been seen.", [])
    failure: _Reply = about("The message that says that it has failed, with the reason at `path`.")
    fails: Lines = about("The state in which it has failed.", [])
    confirm: bool = about("If false, it counts as done as soon as it is published.", True)
    cancel: Annotated[
        CancelSpec | None, BeforeValidator(_or_topic, json_schema_input_type=CancelSpec | str)
    ] = about("The message that stops it.")
    qos: Annotated[int, Field(ge=0, le=2)] | None = about("1 if it is `repeatable`, and else 0.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        awaited = self.reply or self.until or self.busy or self.failure or self.fails
        if not self.confirm and (awaited or self.cancel):
            raise ValueError(
                "with 'confirm: false' it ends at once; remove that, or what it awaits"
            )
        return self


class DeviceSpec(Spec):
    params: dict[str, str] = about("Types for its captures, if narrower than their uses.", {})
    names: dict[str, Text] = about("What the device calls an object, if not by its name.", {})
    discover: bool = about("A new name in a topic becomes an object.", False)
    availability: Annotated[
        list[
            Annotated[
                AvailabilitySpec,
                BeforeValidator(_or_topic, json_schema_input_type=AvailabilitySpec | str),
            ]
        ],
        BeforeValidator(
            _several, json_schema_input_type=list[AvailabilitySpec | str] | AvailabilitySpec | str
        ),
    ] = about("Topics that say whether it is online. It is offline if any says so.", [])
    online: Text | None = about("A fact that says whether it is online.")
    delay: Seconds = about("The longest that it takes to get a message and answer it.", 2)
    sequence: Text | None = about("The path of a rising number or time; late messages are dropped.")
    facts: list[FactSpec] = about("What it reports. A fact may have several entries.", [])
    actions: dict[str, CommandSpec] = about("What it does, by action and arguments.", {})


class MappingSpec(Spec):
    devices: dict[str, DeviceSpec] = about("Each device, or each kind of device.", {})
    native: bool | None = about(
        "Whether a robot that speaks the native protocol works beside them; by default, if some"
        " action has no device."
    )
