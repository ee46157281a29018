"""What a pyrobosim robot knows, as facts. Nothing else reaches the agent."""

from __future__ import annotations

import math
from typing import Any

from gda.engines.pyrobosim.layout import Layout
from gda.knowledge.values import Json


class Awareness:
    """pyrobosim's `partial_obs_objects` and `partial_obs_hallways` say what must be found out.

    Its known objects are live references, which would follow an item that is moved out of sight.
    So where each was last seen is kept here.
    """

    def __init__(self, robot: Any, layout: Layout) -> None:
        self._robot, self._world, self._layout = robot, robot.world, layout
        self._seen = {item: item.parent for item in self._sorted(robot.known_objects)}
        self._missing: set[str] = set()
        self._searched: set[Any] = set()
        self._closed: set[Any] = set()
        self._locked: set[Any] = set()

    def items(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for item in self._whereabouts():
            found.setdefault(self._layout.type_of(item), []).append(self._layout.name(item))
        return found

    def facts(self) -> dict[str, Json]:
        robot, layout, name = self._robot, self._layout, self._layout.name
        room, held = layout.room_at(robot.get_pose()), robot.manipulated_object
        site = robot.location if robot.location in (*layout.spots, *self._world.hallways) else room
        facts: dict[str, Json] = {
            "position": site and name(site),
            "in-room": room and name(room),
            "battery": math.floor(robot.battery_level),
            "busy-hand": held is not None,
        }
        closed = robot.get_known_closed_hallways()
        for way in self._world.hallways:
            facts[f"closed {name(way)}"] = way in closed
            locked = way in self._locked if robot.partial_obs_hallways else way.is_locked
            facts[f"locked {name(way)}"] = locked
        sees_all = not robot.partial_obs_objects
        for spot in layout.spots:
            whole = spot.parent
            facts[f"closed {name(spot)}"] = not whole.is_open if sees_all else whole in self._closed
            facts[f"locked {name(spot)}"] = whole.is_locked if sees_all else whole in self._locked
            facts[f"searched {name(spot)}"] = sees_all or spot in self._searched
        facts |= {f"at {missing}": None for missing in sorted(self._missing)}
        for item, spot in self._whereabouts().items():
            facts[f"at {name(item)}"] = name(spot) if spot in layout.spots else None
            facts[f"holding {name(item)}"] = item is held
        return facts

    def look(self) -> None:
        """Take in the door or the lid that the robot is standing at."""
        here = self._robot.location
        if here in self._world.hallways:
            self.meet(here)
        elif here in self._layout.spots:
            self._note(here.parent, self._closed)

    def meet(self, way: Any) -> None:
        if self._robot.partial_obs_hallways:
            self._note(way, self._robot.recorded_closed_hallways)

    def tried_to_move(self, fixture: Any) -> None:
        """Only trying a door tells whether it is locked."""
        whole = fixture.parent if fixture in self._layout.spots else fixture
        (self._locked.add if whole.is_locked else self._locked.discard)(whole)

    def detected(self, spot: Any) -> None:
        found = self._robot.last_detected_objects
        for item, where in list(self._seen.items()):
            if where is spot and item not in spot.children:
                self.missed(self._layout.name(item))
        self._seen |= {item: item.parent for item in self._sorted(found)}
        self._searched.add(spot)

    def handled(self, item: Any) -> None:
        self._seen[item] = item.parent

    def missed(self, name: str) -> None:
        """By name, since the agent may believe in an item that the robot has never seen."""
        if self._seen.get(item := self._layout.entity(name)):
            # It has been moved, perhaps to a spot that was searched before.
            self._seen[item] = None
            self._searched.clear()
        self._missing.add(name)

    def _note(self, fixture: Any, closed: set[Any]) -> None:
        if not fixture.is_open:
            closed.add(fixture)
        elif fixture in closed:
            closed.discard(fixture)
            self._locked.discard(fixture)

    def _whereabouts(self) -> dict[Any, Any]:
        if not self._robot.partial_obs_objects:
            # An item that has been taken out of the world stays known, and is nowhere.
            present = {item: item.parent for item in list(self._world.objects)}
            self._seen = dict.fromkeys(self._seen) | present
        return dict(self._seen)

    def _sorted(self, items: Any) -> list[Any]:
        return sorted(items, key=self._layout.name)
