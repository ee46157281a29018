"""What never changes in a pyrobosim world: its names, in gda's words, and its map."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from itertools import chain, count, pairwise
from typing import Any

from pyrobosim.utils.pose import Pose
from shapely import LineString, get_coordinates, points
from shapely.ops import substring

from gda.errors import InputError
from gda.knowledge.syntax import BOOLEAN, NUMBER, OBJECT
from gda.knowledge.words import RESERVED, is_name

_KEYWORDS = {"min", "max", "abs", "count", "in"}


class Layout:
    """`words` are the variables and axioms, which no object may be named after."""

    def __init__(self, world: Any, words: Collection[str], types: Collection[str]) -> None:
        self._world = world
        self._names: dict[Any, str] = {}
        self._entities: dict[str, Any] = {}
        self._barred = {*RESERVED, *_KEYWORDS, *words}
        if not world.rooms:
            raise InputError("the pyrobosim world has no rooms")
        self.spots = dict.fromkeys(spot for whole in world.locations for spot in whole.children)
        self.routes = {way: _route(way, world.inflation_radius) for way in world.hallways}
        """The poses along each hallway, from just inside one room to just inside the other."""
        self._types: dict[str, str] = {}
        taken = {*self._barred, *types, OBJECT, NUMBER, BOOLEAN}
        # Every category in the catalogue, so that the list betrays nothing of what is there.
        categories = [*world.get_object_metadata().get_categories()]
        for category in dict.fromkeys(categories + [item.category for item in world.objects]):
            self._types[category] = _unused(category, taken)
            taken.add(self._types[category])
        for entity in *world.rooms, *world.hallways, *self.spots, *world.objects:
            self.name(entity)

    def name(self, entity: Any) -> str:
        if entity not in self._names:
            is_whole = entity in self.spots and len(entity.parent.children) == 1
            wanted = (entity.parent if is_whole else entity).name
            name = _unused(wanted, self._barred)
            self._barred.add(name)
            self._names[entity], self._entities[name] = name, entity
        return self._names[entity]

    def entity(self, name: str) -> Any:
        """`None` for a name that only the agent's own file has."""
        return self._entities.get(name)

    def type_of(self, item: Any) -> str:
        return self._types.get(item.category, "item")

    def room_at(self, pose: Any) -> Any:
        """The room around a pose; in a hallway, the one at its nearer end."""
        world = self._world
        for room in world.rooms:
            if room.is_inside(pose):
                return room
        ends = [
            (pose.get_linear_distance(end), room)
            for way, route in self.routes.items()
            if way.is_inside(pose)
            for end, room in ((route[0], way.room_start), (route[-1], way.room_end))
        ]
        return min(ends, key=lambda end: end[0])[1] if ends else None

    def sections(self) -> dict[str, Any]:
        """The map as sections of a knowledge file. It says nothing of doors or items."""
        world, name = self._world, self.name
        facts = [f"within {name(room)} {name(room)}" for room in world.rooms]
        for way in world.hallways:
            rooms = way.room_start, way.room_end
            for here, there in rooms, rooms[::-1]:
                facts.append(f"within {name(way)} {name(here)}")
                facts.append(f"joins {name(way)} {name(here)} {name(there)}")
            stops = [rooms[0].nav_poses[0], *self.routes[way], rooms[1].nav_poses[0]]
            span = sum(a.get_linear_distance(b) for a, b in pairwise(stops))
            facts.append(f"span {name(way)} = {span:.2f}")
        for spot in self.spots:
            if spot.nav_poses:  # Otherwise there is nowhere to stand, and no plan should try.
                facts.append(f"within {name(spot)} {name(spot.parent.parent)}")
            if spot.parent.is_charger:
                facts.append(f"charges {name(spot)}")
        kinds = {"room": world.rooms, "hallway": world.hallways, "spot": self.spots}
        return {
            "types": dict.fromkeys(self._types.values(), "item"),
            "objects": {kind: list(map(name, members)) for kind, members in kinds.items()},
            "initial": facts,
            # Each may be found closed, locked and empty, and none of that is a reason to give up.
            "agent": {"patience": 25 + 3 * (len(world.hallways) + len(self.spots))},
        }


def _route(way: Any, clearance: float) -> list[Any]:
    """pyrobosim's own poses may be too near the door for the robot, or inside furniture."""
    line = between = LineString(way.points)
    for room in way.room_start, way.room_end:
        between = between.difference(room.polygon.buffer(-clearance))
    marks = line.project(points(get_coordinates(line if between.is_empty else between)))
    route = [Pose(x=x, y=y) for x, y in substring(line, min(marks), max(marks)).coords]
    for end, inward in route[:2], route[:-3:-1]:
        end.set_euler_angles(yaw=end.get_angular_distance(inward))
    return route


def _unused(wanted: object, taken: Collection[str]) -> str:
    text = unicodedata.normalize("NFC", str(wanted))
    stem = (text if is_name(text) else "-".join(re.findall(r"\w+", text)) or "unnamed")[:190]
    numbered = (f"{stem}-{n}" for n in count(2))
    return next(name for name in chain([stem], numbered) if name not in taken)
