"""The `vda5050` section of a knowledge file."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from gda.knowledge.specs import Lines, Seconds, Spec, Text, about

Metres = Annotated[float, Field(gt=0)]


class NodesSpec(Spec):
    x: Text = Field(description="A node's x in metres, as in `x $node`.")
    y: Text = Field(description="Its y.")
    theta: Text | None = about("The heading to take there, in radians, where it is known.")
    map: Text | None = about("The `mapId`, or `(floor $node)`; by default the vehicle's own.")
    tolerance: Metres = about("Within this many metres, the vehicle is at a node.", 0.25)
    stray: Metres = about("Further than this from its last node, and off its edge, it is lost.", 5)


class VehicleActionSpec(Spec):
    to: Text | None = about("The node to drive to first.")
    max_speed: Text | None = about("The speed limit on the way, in m/s, where it is known.")
    type: Text | None = about("The `actionType` to carry out.")
    parameters: dict[str, Any] = about("Its `actionParameters`: values, `$p` or `(place $p)`.", {})
    instant: bool = about("Send it as an instant action, and not on a node of an order.", False)
    blocking: Text | None = about("`HARD`, the default on a node; `SOFT`; or `NONE`.")
    while_: Lines = Field(
        [], alias="while", description="Once finished, it goes on while this holds."
    )
    until: Lines = about("It has succeeded only once this holds.", [])
    stop: Text | None = about("The instant action that ends `while`.")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not (self.to or self.type):
            raise ValueError("give 'to' for driving, 'type' for an action of the vehicle, or both")
        if self.to and self.instant:
            raise ValueError("an instant action cannot drive; remove 'to' or 'instant'")
        if self.stop and not self.while_:
            raise ValueError("'stop' needs 'while', as in [charging], to tell that it has stopped")
        if not self.type and (self.parameters or self.blocking or self.while_ or self.until):
            raise ValueError("'type' is missing; with 'to' alone, there is only 'max_speed'")
        return self


class ReportsSpec(Spec):
    node: Text = Field(
        description="The node that it is at; while it drives or is `between`, its last."
    )
    between: Text | None = about("True while it stands between nodes with no order.")
    battery: Text | None = about("The charge, in percent.")
    reach: Text | None = about("How many metres that will last.")
    charging: Text | None = about("True while it charges.")
    loaded: Text | None = about("True while it has any load.")
    loads: Text | None = about("True of each object whose name is a `loadId` on board.")
    driving: Text | None = about("True while it moves.")
    paused: Text | None = about("True while it is paused.")
    estop: Text | None = about("True while an emergency stop is active.")
    field_violation: Text | None = about("True while something is in its protective field.")
    manual: Text | None = about("True in any mode but `AUTOMATIC` and `SEMIAUTOMATIC`.")
    mode: Text | None = about("The operating mode, as the object of that name.")
    fatal: Text | None = about("True while it has a fatal error.")
    errors: dict[str, Text] = about("For an `errorType`, what is true while it is listed.", {})
    online: Text | None = about("False from when its connection ends until its next state.")


class VehicleSpec(Spec):
    manufacturer: Text = Field(description="As in the vehicle's topics.")
    serial: Text = Field(description="Its serial number, likewise.")
    interface: Text = about("What comes before `v2` in the topics.", "uagv")
    version: Text | None = about("`2.0.0` or `2.1.0`; by default, what the vehicle says.")
    patience: Seconds = about("How long the vehicle may take to show what it was sent.", 2.0)
    nodes: NodesSpec | None = about("Where the nodes are, unless the vehicle knows them by name.")
    actions: dict[str, VehicleActionSpec] = about("How the vehicle does each action.", {})
    state: ReportsSpec = Field(description="Which variable takes each part of the vehicle's state.")
    assume: Lines = about("Variables that it cannot see, for which a finished action is proof.", [])
    native: bool | None = about(
        "Whether a robot that speaks the native protocol works beside it; by default, if some"
        " action has no device."
    )
