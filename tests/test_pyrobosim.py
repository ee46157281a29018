"""The pyrobosim bridge, judged from pyrobosim's own state."""

import asyncio
import itertools
import runpy
import shutil
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from mosquitto import Mosquitto
from pyrobosim.core import Robot, World
from pyrobosim.planning.actions import ExecutionStatus
from pyrobosim.utils.general import get_data_folder
from pyrobosim.utils.path import Path as Route
from pyrobosim.utils.pose import Pose
from shapely import Point

import gda

EXAMPLE = Path(__file__).parents[1] / "examples" / "pyrobosim"
QUICK = {"retries": 8, "backoff": "1ms"}
LIDAR = {"type": "lidar", "update_rate_s": 0.05, "angle_units": "degrees", "max_range_m": 3}
LIDAR |= {"min_angle": -180, "max_angle": 150, "angular_resolution": 30}


@pytest.fixture(autouse=True)
def nothing_is_left_running():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


@pytest.fixture
def no_pause(monkeypatch):
    """pyrobosim rests for 0.1 s after each drive, which would be most of these tests' time."""
    clock = SimpleNamespace(time=time.time, sleep=lambda s: None if s == 0.1 else time.sleep(s))
    monkeypatch.setattr("pyrobosim.navigation.execution.time", clock)


@pytest.fixture
def nursery(tmp_path, no_pause):
    """The example's robot, with a sure gripper and the given changes to the world's file."""

    def build(speed=None, edit=lambda text: text, **settings):
        shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
        world = yaml.safe_load(edit((EXAMPLE / "world.yaml").read_text()))
        del world["robots"][0]["action_execution_options"]["pick"]
        world["robots"][0] |= settings
        (tmp_path / "world.yaml").write_text(yaml.safe_dump(world))
        return gda.PyrobosimRobot(tmp_path / "world.yaml", seed=0, speed=speed)

    return build


class Run:
    """An agent at work, with what pyrobosim itself did and everywhere its robot has been."""

    def __init__(self, robot, *files, achieve=None, **sections):
        goals = {"goals": {"job": {"achieve": achieve}}, "agent": QUICK} if achieve else {}
        self.agent = gda.Agent(robot.knowledge(*files, **goals | sections))
        self.robot, self.trace, self.deeds, self.poses = robot, [], [], []
        body = robot.body
        execute, move = Robot.execute_action, Robot.set_pose

        def execute_action(action, *more):
            result = execute(body, action, *more)
            self.deeds.append((action.type, result.status))
            return result

        body.execute_action = execute_action
        body.set_pose = lambda pose: (self.poses.append(pose), move(body, pose))

    async def go(self, **options):
        self.result = await self.agent.run(self.robot, on_event=self.trace.append, **options)
        return self

    def finish(self):
        return asyncio.run(self.go())

    def events(self, kind):
        return [event for event in self.trace if event["event"] == kind]

    def told(self, key):
        """What the robot said of a fact, and in which events, repeats apart."""
        said = [(e["facts"][key], e["seq"]) for e in self.trace if key in (e.get("facts") or {})]
        return [now for i, now in enumerate(said) if i == 0 or said[i - 1][0] != now[0]]

    def went_through(self, hallway):
        door = self.robot.world.get_hallway_by_name(hallway).closed_polygon
        return any(door.intersects(Point(pose.x, pose.y)) for pose in self.poses)


def lies_on(robot, item):
    return robot.world.get_object_by_name(item).parent.parent.name


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


def test_the_example_finishes_with_failing_picks_and_a_blocked_hallway():
    async def together():
        return await asyncio.gather(*(run.go() for run in runs))

    robots = [gda.PyrobosimRobot(EXAMPLE / "world.yaml", seed=seed) for seed in range(1, 5)]
    runs = [Run(robot, EXAMPLE / "mission.yaml") for robot in robots]
    assert not any(robot.body.get_known_closed_hallways() for robot in robots)

    misses = []
    for run in asyncio.run(together()):
        robot, porch = run.robot, run.robot.world.get_hallway_by_name("porch")
        assert run.result.ok and run.result.achieved == ["bring-basil", "return-trowel"]
        assert (lies_on(robot, "basil"), lies_on(robot, "old-trowel")) == ("desk", "staging")
        assert lies_on(robot, "thyme") == "staging" and robot.body.manipulated_object is None
        # It believed the porch open, planned through it, drove up to it, and went round.
        (believed, _), (found, learned) = run.told("closed porch")
        first = run.events("action-dispatched")[0]
        assert (believed, found) == (False, True)
        assert first["action"] == "cross" and first["args"][0] == "porch" and first["seq"] < learned
        assert any(pose.is_approx(porch.nav_poses[0]) for pose in run.poses)
        assert ("open", ExecutionStatus.PRECONDITION_FAILURE) in run.deeds
        assert not porch.is_open and not run.went_through("porch") and run.went_through("gate")
        assert run.deeds.count(("pick", ExecutionStatus.SUCCESS)) == 2
        misses.append(run.deeds.count(("pick", ExecutionStatus.EXECUTION_FAILURE)))
    assert min(misses) > 0 and len(set(misses)) > 1, misses


def test_the_examples_script_tells_its_story(monkeypatch, capsys, no_pause):
    monkeypatch.setattr(sys, "argv", ["fetch.py"])
    with pytest.raises(SystemExit, match="False"):
        runpy.run_path(str(EXAMPLE / "fetch.py"))
    printed, story = capsys.readouterr()

    assert "basil is on desk_top" in printed
    assert "porch is closed" in story and "pick failure" in story


def test_worlds_that_differ_only_out_of_sight_look_the_same_to_the_agent(nursery):
    def rearrange(text):
        text = text.replace("is_open: false, is_locked: true", "is_open: true")
        text = text.replace("parent: staging}", "parent: rack}").replace("thyme", "sage")
        return text.replace("parent: shed,", "parent: shed, is_open: false, is_locked: true,")

    def outlook(robot):
        run = Run(robot, achieve=["position = office"]).finish()
        heard = [(e.get("facts"), e.get("objects")) for e in run.trace]
        return run.agent.knowledge.digest, [news for news in heard if any(news)]

    assert outlook(nursery()) == outlook(nursery(edit=rearrange))
    sighted = {"partial_obs_objects": False, "partial_obs_hallways": False}
    assert outlook(nursery(**sighted)) != outlook(nursery(edit=rearrange, **sighted))


def test_an_item_that_is_moved_out_of_sight_is_missed_and_searched_for(nursery):
    robot = nursery(edit=lambda text: text.replace("parent: rack}", "parent: desk}"))
    Run(robot, achieve=["searched desk", "position = office"]).finish()
    robot.world.update_object("old-trowel", loc="rack")

    run = Run(robot, achieve=["holding old-trowel"]).finish()

    assert [value for value, _ in run.told("at old-trowel")] == ["desk", None, "rack", None]
    assert robot.body.manipulated_object.name == "old-trowel"


def test_a_wrong_belief_about_an_item_never_seen_is_corrected(nursery):
    robot = nursery()
    wrong = {"objects": {"item": ["old-trowel"]}, "initial": ["at old-trowel = desk"]}

    assert Run(robot, achieve=["holding old-trowel"], **wrong).finish().result.ok
    assert robot.body.manipulated_object.name == "old-trowel"


def test_a_goal_about_a_category_wakes_when_a_search_turns_one_up(nursery):
    goals = {
        "fetch": {"achieve": ["exists $t in trowel holding $t"], "priority": 1},
        "search": {"achieve": ["searched desk", "searched rack"]},
    }
    run = Run(robot := nursery(), goals=goals).finish()

    assert run.result.ok and run.events("goal-blocked")
    assert robot.body.manipulated_object.category == "trowel"


def test_an_unlocked_door_and_a_lid_are_opened_and_a_low_battery_is_charged(nursery):
    def shut(text):
        text = text.replace(", is_locked: true", "")
        return text.replace("parent: glasshouse,", "parent: glasshouse, is_open: false,")

    robot = nursery(edit=shut, initial_battery_level=32)
    rule = {"when": ["battery < 30"], "goal": {"achieve": ["battery = 100"], "priority": 1}}
    known = {"objects": {"seedling": ["basil"]}, "initial": ["at basil = staging"]}
    run = Run(robot, achieve=["holding basil"], rules={"top-up": rule}, **known).finish()

    assert run.result.achieved == ["top-up", "job"] and robot.body.battery_level > 90
    assert robot.body.manipulated_object.name == "basil" and run.went_through("porch")
    assert run.deeds.count(("open", ExecutionStatus.SUCCESS)) == 2


def test_a_preempted_robot_stands_still_before_that_is_confirmed_and_goes_on_from_there(nursery):
    robot = nursery(speed=3, path_executor={"type": "constant_velocity", "dt": 0.05})
    run = Run(robot, achieve=["in-room = shed"])
    passage = robot.world.get_hallway_by_name("passage")

    async def scene():
        # pyrobosim's thread waits inside the hallway for as long as the agent takes to cancel.
        move, inside = robot.body.set_pose, threading.Event()

        def set_pose(pose):
            move(pose)
            if pose.y > 1.9 and not inside.is_set():
                inside.set()
                while not robot.body.path_executor.cancel_execution:
                    time.sleep(0.001)
                time.sleep(0.05)

        def act(work):
            async def watched(*args):
                try:
                    return await work(*args)
                finally:
                    endings.append((robot.body.is_busy(), robot.body.get_pose()))

            return watched

        robot.body.set_pose, robot.actions["cross"] = set_pose, act(robot.actions["cross"])
        running = asyncio.create_task(run.go())
        await until(inside.is_set)  # So the loop is turning while pyrobosim blocks.
        run.agent.add_goal("urgent", achieve="closed passage", priority=9)
        await running

    endings = []
    asyncio.run(scene())

    (was_busy, pose), *_ = endings
    assert run.events("action-ended")[0]["status"] == "cancelled"
    assert ("navigate", ExecutionStatus.CANCELED) in run.deeds
    assert not was_busy and passage.is_inside(pose) and pose.y < 2.25
    assert run.result.achieved == ["urgent", "job"]
    assert robot.body.get_pose().is_approx(passage.nav_poses[-1])


@pytest.mark.parametrize("delay", [0, 0.2])
def test_cancelling_the_run_stops_the_robot_and_its_sensors_even_before_it_moves(nursery, delay):
    executor = {"type": "constant_velocity", "dt": 0.01, "lidar_sensor_name": "eye"}
    executor |= {"validate_during_execution": True, "validation_dt": 0.05}
    options = {"action_execution_options": {"navigate": {"delay": delay}}}
    robot = nursery(speed=0.05, sensors={"eye": LIDAR}, path_executor=executor, **options)
    run = Run(robot, achieve=["position = desk"])

    async def scene():
        running = asyncio.create_task(run.go())
        await until(robot.body.is_busy if delay else lambda: run.poses)
        running.cancel()
        await asyncio.wait([running])
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(scene())

    assert run.deeds == [("navigate", ExecutionStatus.CANCELED)]
    assert not robot.body.is_busy() and robot.body.location.name == "office"


def test_an_aborts_action_waits_for_the_drive_that_it_cancels(nursery):
    options = {"navigate": {"battery_usage": 20}}
    robot = nursery(speed=0.2, action_execution_options=options)
    rule = {"when": ["battery < 100"], "do": ["detect desk"], "then": "halt"}
    run = Run(robot, achieve=["in-room = shed"], rules={"low": rule}).finish()

    assert run.deeds[0] == ("navigate", ExecutionStatus.CANCELED)
    cancelled, first_try, *_ = run.events("action-ended")
    assert (cancelled["status"], first_try["reason"]) == ("cancelled", "the robot is not at desk")


def test_a_lidar_tells_of_a_closed_door_from_afar(nursery):
    executor = {"type": "constant_velocity", "lidar_sensor_name": "eye"}
    robot = nursery(sensors={"eye": LIDAR}, path_executor=executor, pose=[0, 0])
    run = Run(robot)

    async def scene():
        running = asyncio.create_task(run.go(until_done=False))
        await until(lambda: any(is_closed for is_closed, _ in run.told("closed porch")))
        run.agent.stop()
        await running

    asyncio.run(scene())
    assert not run.poses


def test_a_path_through_a_door_that_the_robot_believes_open_ends_at_that_door(nursery):
    robot = nursery()
    plan = robot.body.plan_path

    def wander_once(start, goal):
        robot.body.plan_path = plan
        return Route([start, Pose(x=1, y=0), Pose(x=5, y=0), Pose(x=1, y=0), goal])

    robot.body.plan_path = wander_once
    run = Run(robot, achieve=["position = desk"]).finish()

    assert run.events("action-ended")[0]["reason"] == "porch is closed"
    assert max(pose.x for pose in run.poses) > 1.9 and not run.went_through("porch")
    assert robot.body.location.parent.name == "desk"


def test_a_world_built_in_python_with_awkward_names_and_no_planner_works(no_pause):
    world = World(inflation_radius=0.1)
    world.set_metadata(EXAMPLE / "furniture.yaml", EXAMPLE / "things.yaml")
    for name, x in ("living room", 0), ("not", 5):
        world.add_room(name=name, footprint={"type": "box", "dims": [3, 3]}, pose=Pose(x=x))
    world.add_hallway(room_start="living room", room_end="not", width=0.8, name="a: $b")
    world.add_location(name="living-room", category="bench", parent="not", pose=Pose(x=5))
    world.add_object(name="battery", category="trowel", parent="living-room")
    world.add_robot(Robot("r", radius=0.1), loc=world.rooms[0], pose=Pose())
    robot = gda.PyrobosimRobot(world, seed=0)

    # The bench stands on the pose that pyrobosim gives its room.
    assert Run(robot, achieve=["holding battery-2", "position = not-2"]).finish().result.ok
    assert (robot.body.manipulated_object.name, robot.body.location.name) == ("battery", "not")


def test_in_a_large_world_an_item_is_put_down_to_open_a_door_that_is_in_its_way(no_pause):
    world = World()
    world.set_metadata(EXAMPLE / "furniture.yaml", EXAMPLE / "things.yaml")
    for n in range(16):
        x, y, box = n % 4 * 5, n // 4 * 5, {"type": "box", "dims": [4, 4]}
        world.add_room(name=f"r{n}", footprint=box, pose=Pose(x=x, y=y))
        bench = {"category": "bench", "parent": f"r{n}", "pose": Pose(x=x - 1.3, y=y + 1.6)}
        world.add_object(category="trowel", parent=world.add_location(name=f"b{n}", **bench))
    for a, b in itertools.combinations(range(16), 2):
        if b - a == 4 or (b - a == 1 and b % 4):
            world.add_hallway(room_start=f"r{a}", room_end=f"r{b}", width=1, is_open=a > 0)
    # It is wider than the walls are thick, so pyrobosim's poses at the doors are too near them.
    body = Robot("r", radius=0.3, partial_obs_hallways=True)
    world.add_robot(body, loc="r1", pose=Pose(x=5))
    robot = gda.PyrobosimRobot(world, seed=0)

    run = Run(robot, achieve=["lies-in trowel1 r0"]).finish()

    assert run.result.ok and lies_on(robot, "trowel1") == "b0"
    assert [kind for kind, _ in run.deeds if kind != "navigate"][:3] == ["pick", "place", "open"]


def test_two_robots_share_one_of_pyrobosims_own_worlds():
    first = gda.PyrobosimRobot(get_data_folder() / "test_world_multirobot.yaml", "robot0", seed=1)
    first.body.path_planner.max_time = 60  # It counts the time on the wall.
    second = gda.PyrobosimRobot(first.world, "robot2")
    runs = Run(first, achieve=["at banana0 = my_desk"]), Run(second, achieve=["holding water0"])

    async def together():
        await asyncio.gather(*(run.go() for run in runs))

    asyncio.run(together())
    assert (lies_on(first, "banana0"), second.body.manipulated_object.name) == ("my_desk", "water0")


def test_served_on_a_broker_it_works_for_an_agent_that_has_only_the_saved_file(nursery, tmp_path):
    robot = nursery()
    robot.save(tmp_path / "nursery.yaml")
    goals = {"search": {"achieve": ["searched rack"]}}
    rules = {"grab": {"when": ["at $t = rack"], "goal": {"achieve": ["holding $t"]}}}
    assert gda.plan(gda.load(tmp_path / "nursery.yaml"), achieve="in-room = shed").cost == 4.5
    agent = gda.Agent(gda.load(tmp_path / "nursery.yaml", goals=goals, rules=rules))

    async def scene(url):
        serving = asyncio.create_task(gda.serve(robot, robot.knowledge(), url))
        result = await agent.run(gda.Broker(url))
        serving.cancel()
        await asyncio.wait([serving])
        return result

    with Mosquitto(tmp_path) as broker:
        assert asyncio.run(scene(broker.url)).achieved == ["search", "grab old-trowel"]
    assert robot.body.manipulated_object.name == "old-trowel"


def test_a_world_saved_on_windows_is_the_same_world(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    text = (EXAMPLE / "world.yaml").read_text()
    (tmp_path / "world.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    robots = [gda.PyrobosimRobot(folder / "world.yaml") for folder in (tmp_path, EXAMPLE)]

    assert robots[0].knowledge().digest == robots[1].knowledge().digest


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (None, "cannot read the world"),
        ("rooms: [\n  a: b: c", r"w.yaml:2:\d+: "),
        ("goals: {}", "not a pyrobosim world"),
        ("rooms: [{name: a}]", "pyrobosim cannot build this world: .*footprint"),
        ("rooms: [{name: a, footprint: {type: circle, radius: 1}}]", "has no robot"),
    ],
)
def test_a_bad_world_is_refused_with_the_cause(tmp_path, text, complaint):
    if text:
        (tmp_path / "w.yaml").write_text(text)
    with pytest.raises(gda.InputError, match=complaint):
        gda.PyrobosimRobot(tmp_path / "w.yaml")


def test_bad_arguments_and_a_missing_extra_say_what_to_do(monkeypatch):
    with pytest.raises(gda.InputError, match="did you mean 'barrow'"):
        gda.PyrobosimRobot(EXAMPLE / "world.yaml", "barow")
    with pytest.raises(gda.InputError, match="speed must be more than 0"):
        gda.PyrobosimRobot(EXAMPLE / "world.yaml", speed=0)
    monkeypatch.setitem(sys.modules, "pyrobosim.core", None)
    with pytest.raises(gda.GdaError, match=r'pip install ".\[pyrobosim\]"'):
        gda.PyrobosimRobot(EXAMPLE / "world.yaml")
