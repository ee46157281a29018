"""Loading a pyrobosim world, and starting and stopping the threads of one of its robots."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np
import yaml
from pyrobosim.core import WorldYamlLoader
from pyrobosim.navigation.execution import ConstantVelocityExecutor
from pyrobosim.navigation.rrt import RRTPlanner

from gda.errors import InputError, Place, Problem, suggest


def load(path: Path) -> Any:
    """The world, with no thread running: pyrobosim's would keep a program from ever ending."""
    data = _read(path)
    quiet = logging.root.manager.disable
    logging.disable(max(quiet, logging.INFO))
    try:
        robots = data.get("robots") or []
        said = [dict(robot) for robot in robots]
        for robot in robots:
            robot.update(start_sensor_threads=False, partial_obs_hallways=False)
        world = WorldYamlLoader().from_yaml(data, path.parent)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        raise InputError(f"{path}: pyrobosim cannot build this world: {reason}") from error
    finally:
        logging.disable(quiet)
    world.source_yaml_file = path
    if len(world.robots) != len(said):
        raise InputError(f"{path}: pyrobosim could not place every robot; see its warnings")
    for robot, settings in zip(world.robots, said, strict=True):
        robot.start_sensor_threads = settings.get("start_sensor_threads", True)
        robot.partial_obs_hallways = settings.get("partial_obs_hallways", False)
        robot.update_polygons()
    for speaker in world, *world.robots:
        speaker.logger.setLevel(logging.ERROR)  # What they would warn of, the agent's story tells.
    return world


def _read(path: Path) -> dict[str, Any]:
    try:
        # This loader is pyrobosim's: its writer leaves tuples that the safe one refuses.
        data = yaml.load(path.read_bytes(), yaml.FullLoader)
    except OSError as error:
        raise InputError(f"cannot read the world '{path}': {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = Place(str(path), mark.line + 1, mark.column + 1) if mark else None
        raise InputError(Problem(str(error.problem), place)) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(data, dict) or "rooms" not in data:
        raise InputError(f"{path}: this is not a pyrobosim world: it has no 'rooms'")
    return data


def choose_robot(world: Any, name: str | None) -> Any:
    """The robot, with a path planner and an executor if it had none."""
    names = world.get_robot_names()
    if not names:
        raise InputError("the pyrobosim world has no robot")
    if name is not None and name not in names:
        raise InputError(f"the world has no robot called '{name}'{suggest(name, names)}")
    robot = world.robots[names.index(name) if name else 0]
    if robot.path_planner is None:
        robot.set_path_planner(
            RRTPlanner(bidirectional=True, rrt_connect=True, compress_path=True, max_time=10)
        )
    if robot.path_executor is None:
        robot.path_executor = ConstantVelocityExecutor()
        robot.path_executor.robot = robot
    return robot


def seed_failures(robot: Any, seed: int) -> None:
    for index, (_, options) in enumerate(sorted(robot.action_execution_options.items())):
        options.rng = np.random.default_rng([seed, index])


def start_threads(robot: Any) -> None:
    for sensor in robot.sensors.values() if robot.start_sensor_threads else ():
        if not sensor.thread.is_alive():
            sensor.thread = Thread(target=sensor.thread_function)
            sensor.start_thread()
    executor = robot.path_executor
    executor.cancel_all_threads = False
    if robot.partial_obs_hallways and getattr(executor, "lidar_sensor_name", None):
        executor.validate_sensors_for_partial_obs_hallways()


def stop_threads(robot: Any, others: Iterable[Thread]) -> None:
    robot.stop_sensor_threads()
    for thread in getattr(robot.path_executor, "lidar_sensor_timer", None), *others:
        if thread:
            thread.join()
