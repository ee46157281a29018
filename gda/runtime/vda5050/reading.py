"""Checks the `vda5050` section against the model."""

from collections.abc import Mapping
from typing import Any

from gda.knowledge.model import Model
from gda.runtime.devices.device import DeviceKind
from gda.runtime.vda5050.schema import VehicleSpec


def read_device(spec: VehicleSpec, document: Mapping[str, Any], model: Model) -> DeviceKind:
    raise NotImplementedError
