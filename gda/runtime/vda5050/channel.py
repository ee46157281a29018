"""What is sent to a vehicle: topics, headers, and the spellings of each version."""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime

import orjson

from gda.knowledge.values import Json
from gda.runtime.devices.device import Port
from gda.runtime.vda5050.profile import Profile

_LATEST = "2.1.0"


class Channel:
    def __init__(self, profile: Profile, port: Port) -> None:
        spec = profile.spec
        self._profile, self._port = profile, port
        self.prefix = f"{spec.interface.rstrip('/')}/v2/{spec.manufacturer}/{spec.serial}/"
        self.version = profile.version
        self._sent = Counter[str]()
        # The vehicle may still list the requests of an earlier run.
        self._run = secrets.token_hex(4)

    def learn(self, version: str) -> None:
        """A vehicle may refuse every message whose version is not, to the letter, its own."""
        if self._profile.version is None and version.startswith("2."):
            self.version = version[:20]

    def order(self, id_: str, nodes: list[Json], edges: list[Json]) -> int:
        """Returns the `headerId`."""
        if self._is_old:
            nodes = [_respelt(node) for node in nodes]
        return self._send("order", orderId=id_, orderUpdateId=0, nodes=nodes, edges=edges)

    def instant(self, action: Json) -> int:
        """Returns the `headerId`. Some 2.0 vehicles read only the key that 1.1 had."""
        older = {"instantActions": [action]} if self._is_old else {}
        return self._send("instantActions", actions=[action], **older)

    def request(self, type_: str) -> str:
        """Send an instant action that is no action of the model's, and return its id."""
        id_ = f"{type_}-{self._run}-{self._sent['instantActions']}"
        self.instant(vehicle_action(type_, id_, "NONE", {}))
        return id_

    @property
    def _is_old(self) -> bool:
        return self.version is None or self.version.startswith("2.0")

    def _send(self, leaf: str, **body: Json) -> int:
        spec, number = self._profile.spec, self._sent[leaf] % 2**32
        self._sent[leaf] += 1
        instant = datetime.fromtimestamp(self._port.wall_time(), UTC)
        header = {
            "headerId": number,
            "timestamp": instant.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "version": self.version or _LATEST,
            "manufacturer": spec.manufacturer,
            "serialNumber": spec.serial,
        }
        # At QoS 1 a broker would keep an order for an absent vehicle, which would run it late.
        self._port.publish(self.prefix + leaf, orjson.dumps(header | body), 0)
        return number


def vehicle_action(type_: str, id_: str, blocking: str, parameters: Mapping[str, Json]) -> Json:
    return {
        "actionType": type_,
        "actionId": id_,
        "blockingType": blocking,
        "actionParameters": [{"key": key, "value": value} for key, value in parameters.items()],
    }


def _respelt(node: Json) -> Json:
    position = node.get("nodePosition", {})
    if "allowedDeviationXY" not in position:
        return node
    return node | {
        "nodePosition": position | {"allowedDeviationXy": position["allowedDeviationXY"]}
    }
