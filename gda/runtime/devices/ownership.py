"""What is left of a model when its devices have taken what is theirs."""

from __future__ import annotations

from collections.abc import Sequence

from gda.knowledge.model import Model
from gda.runtime.devices.device import Device, DeviceKind, Port


def unplugged(kinds: Sequence[DeviceKind], model: Model) -> list[Device]:
    """Devices that reach nothing, to be asked what they would take."""

    def nothing(*_: object) -> None:
        pass

    port = Port(model, model.initial.copy(), nothing, nothing, nothing, float, float)
    return [kind(port) for kind in kinds]


def spare_actions(model: Model, devices: Sequence[Device]) -> list[str]:
    return [name for name in model.actions if not any(name in d.actions for d in devices)]


def spare_variables(model: Model, devices: Sequence[Device]) -> list[str]:
    """Those that somebody is expected to report."""
    return [
        name
        for name, variable in model.vocabulary.variables.items()
        if not (variable.internal or variable.hidden or any(name in d.variables for d in devices))
    ]


def expects_robot(model: Model, devices: Sequence[Device]) -> bool:
    """Whether a native robot works beside them. Unless the file says, it does if it has actions."""
    said = [device.beside_robot for device in devices if device.beside_robot is not None]
    return said[0] if said else bool(spare_actions(model, devices))
