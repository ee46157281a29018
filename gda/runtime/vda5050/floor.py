"""Where the vehicle is among the nodes, and the nodes and edges that take it to another."""

from __future__ import annotations

import math
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from gda.errors import WordingError
from gda.knowledge.state import State
from gda.knowledge.values import Json
from gda.runtime.vda5050.profile import Profile
from gda.runtime.vda5050.report import Pose, Report

_MARK = ":"
"""A node made up at the vehicle's pose is named `<its last node>:<order>`. No name has this sign,
so the last node can be read back from the vehicle's state, by a restarted agent too."""


class Spot(NamedTuple):
    node: str | None
    between: bool = False


class Floor:
    def __init__(self, profile: Profile, beliefs: State) -> None:
        self._type, self._where, self._beliefs = profile.node_type, profile.coordinates, beliefs
        self.spot = Spot(None)
        self._heading: str | None = None
        """The far end of the edge that it was last sent along."""
        self._named = ""
        self._standing: object = None

    def locate(self, report: Report) -> None:
        named = unicodedata.normalize("NFC", report.last_node_id).partition(_MARK)[0]
        last = named if self._beliefs.is_a(named, self._type) else None
        pose, standing = report.pose, (named, report.pose, self._beliefs.turnover)
        if not (self._where and pose):
            self.spot, self._standing = Spot(last), None
        elif report.node_states or report.edge_states:
            # What the pose last showed stands until the vehicle passes a node.
            is_news = last and (named != self._named or not self.spot.node)
            self.spot, self._standing = Spot(last if is_news else self.spot.node), None
        elif standing != self._standing:
            self.spot, self._standing = self._place(last, pose), standing
        self._named = named

    def route(
        self, id_: str, report: Report, to: str, speed: float | None, actions: list[Json]
    ) -> tuple[list[Json], list[Json]]:
        """From between nodes it goes on along its edge, or else back: it never cuts a corner."""
        here, pose = self.spot.node, report.pose
        if here is None:
            raise WordingError("the vehicle is at no known node")
        names = list(dict.fromkeys([here, to]))
        positions = [self._position(name, pose) for name in names]
        if self.spot.between and pose:
            start = 1 if to != here and self._is_on_edge(pose, here, to) else 0
            names = [f"{here}{_MARK}{id_}", *names[start:]]
            positions = [{"x": pose.x, "y": pose.y, "mapId": pose.map_id}, *positions[start:]]
        if to != here:
            self._heading = to
        if where := self._where:
            positions[0]["allowedDeviationXY"] = where.tolerance
            theta = where.theta(self._beliefs, (to,)) if where.theta else None
            # On the first node, a heading would be one that the vehicle must have already.
            if theta is not None and len(names) > 1:
                positions[-1]["theta"] = math.remainder(theta, math.tau)
        nodes = [
            {"nodeId": name, "sequenceId": 2 * i, "released": True, "actions": []}
            | ({"nodePosition": position} if position else {})
            for i, (name, position) in enumerate(zip(names, positions, strict=True))
        ]
        nodes[-1]["actions"] = actions
        edges = [
            {"edgeId": f"{a}-{b}", "sequenceId": 2 * i + 1, "released": True, "actions": []}
            | {"startNodeId": a, "endNodeId": b}
            | ({} if speed is None else {"maxSpeed": speed})
            for i, (a, b) in enumerate(pairwise(names))
        ]
        return nodes, edges

    def _place(self, last: str | None, pose: Pose) -> Spot:
        """`lastNodeId` is stale once someone has moved the vehicle, and empty after a restart."""
        assert self._where
        if last and self._distance(last, pose) <= self._where.tolerance:
            return Spot(last)
        nodes = self._beliefs.members(self._type)
        nearest = min(nodes, key=lambda node: self._distance(node, pose), default=None)
        if nearest and self._distance(nearest, pose) <= self._where.tolerance:
            return Spot(nearest)
        last = last or self.spot.node
        if last and (
            self._distance(last, pose) <= self._where.stray
            or (self._heading and self._is_on_edge(pose, last, self._heading))
        ):
            return Spot(last, between=True)
        return Spot(None)

    def _is_on_edge(self, pose: Pose, a: str, b: str) -> bool:
        start, end = self._point(a, pose), self._point(b, pose)
        if start is None or end is None or start == end or not self._where:
            return False
        offset = (complex(pose.x, pose.y) - start) / (end - start)
        aside = abs(offset.imag) * abs(end - start)
        return 0 <= offset.real <= 1 and aside <= self._where.tolerance

    def _distance(self, node: str, pose: Pose) -> float:
        point = self._point(node, pose)
        return math.inf if point is None else math.hypot(point.real - pose.x, point.imag - pose.y)

    def _point(self, node: str, pose: Pose) -> complex | None:
        """`None` if it is not known to be on the pose's map."""
        try:
            position = self._position(node, pose)
        except WordingError:
            return None
        return complex(position["x"], position["y"]) if position["mapId"] == pose.map_id else None

    def _position(self, node: str, pose: Pose | None) -> dict[str, Json]:
        if (where := self._where) is None:
            return {}
        given = self._beliefs, (node,)
        map_ = where.map(*given) if where.map else pose and pose.map_id
        position = {"x": where.x(*given), "y": where.y(*given), "mapId": map_}
        for key, value in position.items():
            if value is None:
                raise WordingError(f"the {key} of {node} is not known")
        return position | {"mapId": str(map_)}
