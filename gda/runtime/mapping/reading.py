"""Checks the `mqtt` section against the model."""

from collections.abc import Mapping
from typing import Any

from gda.knowledge.model import Model
from gda.runtime.devices.device import DeviceKind
from gda.runtime.mapping.schema import MappingSpec


def read_device(spec: MappingSpec, document: Mapping[str, Any], model: Model) -> DeviceKind:
    raise NotImplementedError
