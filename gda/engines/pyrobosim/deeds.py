"""Each action of the bundled domain, in pyrobosim's terms. These calls block."""

from __future__ import annotations

from typing import Any

from gda.engines.pyrobosim.awareness import Awareness
from gda.engines.pyrobosim.driving import Driver
from gda.engines.pyrobosim.layout import Layout
from gda.runtime.functions import ActionFailed


class Deeds:
    def __init__(self, robot: Any, layout: Layout, awareness: Awareness, driver: Driver) -> None:
        self._robot, self._layout, self._awareness, self._driver = robot, layout, awareness, driver

    def navigate(self, site: str) -> None:
        self._driver.go(self._site(site))

    def cross(self, way: str, origin: str, destination: str) -> None:
        self._driver.cross(self._site(way), self._site(origin))

    def pick(self, name: str, spot: str) -> None:
        here, item = self._standing_at(spot), self._layout.entity(name)
        if not here.is_open:
            raise ActionFailed(f"{spot} is closed")
        # pyrobosim's own refusal would say where the item is, or it would pick a similar one.
        if item not in here.children:
            self._awareness.missed(name)
            raise ActionFailed("it is not there")
        self._driver.execute("pick", object=item.name)
        self._awareness.handled(item)

    def place(self, name: str, spot: str) -> None:
        self._standing_at(spot)
        item = self._robot.manipulated_object
        if item is None or self._layout.name(item) != name:
            raise ActionFailed("the robot is not holding it")
        self._driver.execute("place")
        self._awareness.handled(item)

    def detect(self, spot: str) -> None:
        here = self._standing_at(spot)
        if not here.is_open:
            raise ActionFailed(f"{spot} is closed")
        self._driver.execute("detect")
        self._awareness.detected(here)

    def find(self, name: str, spot: str) -> None:
        self.detect(spot)
        item = self._layout.entity(name)
        if item not in self._robot.last_detected_objects or item.parent is not self._site(spot):
            raise ActionFailed("it is not there")

    def open(self, fixture: str) -> None:
        self._move("open", self._standing_at(fixture))

    def close(self, fixture: str) -> None:
        here = self._standing_at(fixture)
        if here in self._robot.world.hallways:
            self._driver.go(here)  # Having been stopped halfway, it would shut itself in.
        self._move("close", here)

    def _move(self, kind: str, fixture: Any) -> None:
        try:
            self._driver.execute(kind)
        finally:
            self._awareness.tried_to_move(fixture)

    def _standing_at(self, name: str) -> Any:
        if self._robot.location is not self._site(name):
            raise ActionFailed(f"the robot is not at {name}")
        return self._robot.location

    def _site(self, name: str) -> Any:
        if (site := self._layout.entity(name)) is None:
            raise ActionFailed(f"the pyrobosim world has no '{name}'")
        return site
