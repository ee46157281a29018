"""Moving a pyrobosim robot. These calls block, and `halt` ends them from another thread."""

from __future__ import annotations

from copy import deepcopy
from itertools import pairwise
from threading import Thread
from typing import Any

from pyrobosim.planning.actions import TaskAction
from pyrobosim.utils.path import Path
from pyrobosim.utils.pose import Pose
from shapely import LineString, Point

from gda.engines.pyrobosim.awareness import Awareness
from gda.engines.pyrobosim.layout import Layout
from gda.runtime.functions import ActionFailed

_SHORT_OF_A_DOOR = 0.05


class Driver:
    def __init__(
        self, robot: Any, layout: Layout, awareness: Awareness, speed: float | None
    ) -> None:
        self._robot, self._layout, self._awareness = robot, layout, awareness
        self._factor = speed or -1.0
        self._planned_around: set[Any] | None = None
        self._is_halted = False
        self.validators: list[Thread] = []
        """pyrobosim starts one for each drive, and forgets it while it still sleeps."""

    def ready(self) -> None:
        self._is_halted = self._robot.path_executor.cancel_execution = False

    def halt(self) -> None:
        self._is_halted = self._robot.path_executor.cancel_execution = True

    def execute(self, kind: str, **details: Any) -> None:
        """One action of pyrobosim's own."""
        if self._is_halted:
            raise ActionFailed("it was cancelled")
        result = self._robot.execute_action(TaskAction(kind, **details), self._factor)
        latest = getattr(self._robot.path_executor, "validation_timer", None)
        self.validators = [t for t in {*self.validators, latest} if t and t.is_alive()]
        if not result.is_success():
            raise ActionFailed(result.message or result.status.name)

    def go(self, site: Any) -> None:
        """To a spot, to a room's own pose, or to the end of a hallway that is on this side."""
        robot, poses = self._robot, site.nav_poses
        room = self._layout.room_at(robot.get_pose())
        if route := self._layout.routes.get(site):
            poses = [route[0 if site.room_start is room else -1]]
        elif site in robot.world.rooms and not any(map(site.is_collision_free, poses)):
            # By default it is the centre, where a table may stand.
            free = site.internal_collision_polygon.representative_point()
            poses = [Pose(x=free.x, y=free.y)]
        start = robot.get_pose()
        for goal in sorted(poses, key=start.get_linear_distance):
            if path := self._plan(start, goal):
                self._follow(path)
                robot.location = site  # Where two sites share a pose, pyrobosim picks the first.
                return
        self._planned_around = None  # A roadmap that is drawn anew may have more luck.
        raise ActionFailed(f"the path planner found no way to {self._layout.name(site)}")

    def cross(self, way: Any, origin: Any) -> None:
        """Along the hallway's own line: a path planner might choose another way than the agent."""
        robot = self._robot
        if self._layout.room_at(robot.get_pose()) is not origin:
            raise ActionFailed(f"the robot is not in {self._layout.name(origin)}")
        if robot.location is not way:
            self.go(way)
        self._awareness.meet(way)
        if not way.is_open:
            raise ActionFailed(f"{self._layout.name(way)} is closed")
        poses = self._layout.routes[way][:: 1 if way.room_start is origin else -1]
        line, start = LineString([(pose.x, pose.y) for pose in poses]), robot.get_pose()
        done = line.project(Point(start.x, start.y)) + 1e-6
        ahead = [pose for pose in poses[:-1] if line.project(Point(pose.x, pose.y)) > done]
        path = Path(deepcopy([start, *ahead, poses[-1]]))
        path.fill_yaws()
        self._follow(path.poses)
        robot.location = way

    def _plan(self, start: Any, goal: Any) -> list[Any]:
        robot = self._robot
        if start.get_linear_distance(goal) < 1e-6:
            return [goal, goal]
        # Roadmaps and grids are built once, around the doors that were known to be closed.
        if (closed := set(robot.get_known_closed_hallways())) != self._planned_around:
            self._planned_around = closed
            robot.update_polygons()
            robot.reset_path_planner()
        path = None if self._is_halted else robot.plan_path(start, goal)
        if not path or not path.poses:
            return []
        # pyrobosim warns of every waypoint that its own planner has given twice.
        return [a for a, b in pairwise(path.poses) if a.get_linear_distance(b) > 0] + [goal]

    def _follow(self, poses: list[Any]) -> None:
        """pyrobosim lets a robot drive through a door that it believes open. This stops short."""
        door = None
        for index, (a, b) in enumerate(pairwise(poses)):
            leg = LineString([(a.x, a.y), (b.x, b.y)])
            hits = [
                (Point(a.x, a.y).distance(leg.intersection(way.closed_polygon)), way)
                for way in self._robot.world.hallways
                if not way.is_open and leg.intersects(way.closed_polygon)
            ]
            if hits:
                distance, door = min(hits, key=lambda hit: hit[0])
                stop = leg.interpolate(max(distance - self._robot.radius - _SHORT_OF_A_DOOR, 0))
                poses = [*poses[: index + 1], Pose(x=stop.x, y=stop.y, q=a.q)]
                break
        self.execute("navigate", path=Path(poses))
        if door:
            self._awareness.meet(door)
            raise ActionFailed(f"{self._layout.name(door)} is closed")
