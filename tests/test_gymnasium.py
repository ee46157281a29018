"""The Gymnasium adapter, judged by each environment's own reward."""

import asyncio
import random
import runpy
import sys
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics
from mosquitto import Mosquitto

import gda
from gda.engines.gymnasium import Step

EXPLORE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "minigrid" / "explore.py"))
CAR = {
    "variables": {"terminated": {}, "steps": {"value": "number"}, "x": {"value": "number"}},
    "actions": {"swing": {"effects": ["terminated"]}},
    "goals": {"summit": {"achieve": ["terminated"]}},
    "agent": {"backoff": "1ms"},
}


def recorded(id_, **options):
    return RecordEpisodeStatistics(gymnasium.make(id_, **options))


def run(robot, sections, **options):
    return asyncio.run(gda.Agent(gda.define(**sections)).run(robot, **options))


def where(step):
    return {"x": step.observation[0]}


def swing():
    """Push the way that the car is rolling."""
    step = yield 0
    while not step.terminated:
        step = yield 2 if step.observation[1] > 0 else 0


@pytest.mark.parametrize(
    ("id_", "seeds"),
    [("DoorKey-8x8", 10), ("MultiRoom-N2-S4", 3), ("LavaCrossingS9N1", 2)],
)
def test_the_example_finds_its_way_out_of_minigrid_mazes(id_, seeds):
    for seed in range(seeds):
        env = recorded(f"MiniGrid-{id_}-v0")
        robot, result = asyncio.run(EXPLORE["play"](env, seed))

        assert result.ok and result.discrepancies > 0, seed
        assert list(env.return_queue) == [robot.reward] and robot.reward > 0
        assert list(env.length_queue) == [robot.steps] == [result.actions]


def test_with_no_key_in_the_maze_it_explores_and_gives_up():
    class Keyless(gymnasium.Wrapper):
        def reset(self, **options):
            _, info = self.env.reset(**options)
            cells = self.unwrapped.grid.grid
            cells[:] = [None if cell and cell.type == "key" else cell for cell in cells]
            return self.unwrapped.gen_obs(), info

    env = Keyless(gymnasium.make("MiniGrid-DoorKey-6x6-v0"))
    robot, result = asyncio.run(EXPLORE["play"](env, 0))

    assert result.failed == ["explore"] and robot.reward == 0 and robot.steps > 0


def test_on_a_random_walk_the_examples_map_is_true_and_has_only_what_was_in_view():
    dice, env = random.Random(0), gymnasium.make("MiniGrid-DoorKey-8x8-v0").unwrapped
    for seed in range(5):
        mapper, step = EXPLORE["Mapper"](), Step(*env.reset(seed=seed))
        x0, y0 = env.agent_pos
        for turn in range(60):
            facts, _ = mapper(step)
            assert facts["position"] == f"x{env.agent_pos[0] - x0}y{env.agent_pos[1] - y0}"
            assert turn or not any(key.startswith("exit") for key in facts)
            for x, y in np.ndindex(8, 8):
                if (free := facts.get(f"free x{x - x0}y{y - y0}")) is not None:
                    cell = env.grid.get(x, y)
                    assert free == (cell is None or cell.can_overlap())
            action = dice.choice([0, 1, 2, 2, 3, 5])
            observation, *_, info = env.step(action)
            step = Step(observation, info, action)


def test_a_taxi_is_planned_for_and_learns_the_walls_by_hitting_them():
    moves = {"south": (1, 0), "north": (-1, 0), "east": (0, 1), "west": (0, -1)}
    env = recorded(next(id_ for id_ in gymnasium.registry if id_.startswith("Taxi")))
    stands = [f"c{row}{column}" for row, column in env.unwrapped.locs]
    cells = {(row, column): f"c{row}{column}" for row, column in np.ndindex(5, 5)}
    sections = {
        "objects": {"cell": list(cells.values()), "way": list(moves)},
        "variables": {name: {"value": "cell"} for name in ("taxi", "fare", "target")}
        | {"road": {"args": ["cell", "way", "cell"]}, "wall": {"args": ["cell", "way"]}}
        | {"aboard": {}, "terminated": {}},
        "actions": {
            "drive": {
                "params": {"a": "cell", "w": "way", "b": "cell"},
                "pre": ["taxi = $a", "road $a $w $b", "not wall $a $w"],
                "effects": ["taxi = $b"],
            },
            "pick-up": {"pre": ["taxi = fare"], "effects": ["aboard"]},
            "drop-off": {"pre": ["aboard", "taxi = target"], "effects": ["terminated"]},
        },
        "initial": [
            f"road {cell} {way} {cells[row + down, column + right]}"
            for (row, column), cell in cells.items()
            for way, (down, right) in moves.items()
            if (row + down, column + right) in cells
        ],
        "goals": {"deliver": {"achieve": ["terminated"]}},
    }
    been, walls = [], []

    def perceive(step):
        row, column, fare, target = env.unwrapped.decode(step.observation)
        been.append(cells[row, column])
        facts = {"taxi": been[-1], "target": stands[target], "aboard": fare == 4}
        if step.action in range(4) and been[-1] == been[-2]:
            walls.append(f"wall {been[-1]} {list(moves)[step.action]}")
            facts[walls[-1]] = True
        return facts | {"fare": None if fare == 4 else stands[fare]}

    actions = {"drive": lambda a, way, b: list(moves).index(way), "pick-up": 4, "drop-off": 5}
    robot = gda.GymnasiumRobot(env, perceive, actions, seed=0)
    results = [run(robot, sections) for _ in range(8)]

    assert all(result.ok for result in results) and walls
    # Each step costs 1 and the delivery pays 20, so nobody was picked up or dropped wrongly.
    assert list(env.return_queue) == [21 - result.actions for result in results]
    assert len(set(env.return_queue)) > 2


@pytest.mark.parametrize("threaded", [False, True])
def test_a_skill_takes_many_steps_and_each_run_is_the_next_seeds_episode(threaded):
    before, starts = set(threading.enumerate()), []

    def perceive(step):
        starts.extend([step.observation[0]] if step.action is None else [])
        return where(step)

    robot = gda.GymnasiumRobot(
        "MountainCar-v0", perceive, {"swing": swing}, seed=7, threaded=threaded
    )
    for _ in range(2):
        trace = []
        assert run(robot, CAR, on_event=trace.append).achieved == ["summit"]
        assert robot.env.unwrapped.state[0] >= 0.5 and robot.reward == -robot.steps
        assert not [event for event in trace if event["event"] == "fact-dropped"]

    reference = gymnasium.make("MountainCar-v0")
    assert starts == [reference.reset(seed=seed)[0][0] for seed in (7, 8)]
    assert set(threading.enumerate()) <= before


def test_a_rule_cuts_a_skill_short_between_two_steps():
    def dawdle():
        try:
            while True:
                yield 1
        finally:
            closed_at.append(robot.steps)

    closed_at = []
    robot = gda.GymnasiumRobot("MountainCar-v0", where, {"swing": swing, "dawdle": dawdle}, seed=0)
    sections = CAR | {"actions": CAR["actions"] | {"dawdle": {}}}
    sections["goals"] = {"rest": {"task": "dawdle"}}
    sections["rules"] = {"enough": {"when": ["steps >= 10"], "do": ["swing"], "then": "halt"}}
    run(robot, sections)

    assert 10 <= closed_at[0] < 30 and robot.last.terminated


def test_a_slow_threaded_step_leaves_the_loop_free_and_is_waited_for_at_a_stop():
    class Slow(gymnasium.Wrapper):
        def step(self, action):
            loop.call_soon_threadsafe(agent.stop)
            assert cancelled.wait(60)
            return self.env.step(action)

    def listen(event):
        trace.append(event)
        if event["event"] == "cancel-sent":
            cancelled.set()

    env, cancelled, trace = Slow(gymnasium.make("MountainCar-v0")), threading.Event(), []
    robot = gda.GymnasiumRobot(env, where, {"swing": swing}, threaded=True)
    agent = gda.Agent(gda.define(**CAR))
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        result = runner.run(agent.run(robot, on_event=listen))

    assert (robot.steps, result.running) == (1, [])
    assert [e["status"] for e in trace if e["event"] == "action-ended"] == ["cancelled"]


def test_a_truncated_episode_ends_the_run_and_is_never_stepped_again():
    env = recorded("MountainCar-v0", max_episode_steps=20)
    result = run(gda.GymnasiumRobot(env, where, {"swing": swing}), CAR)

    assert result.reasons["summit"].startswith("the episode was truncated at step 20")
    assert list(env.length_queue) == [20] and not result.ok


def test_a_skill_that_the_end_of_the_episode_cuts_short_has_not_succeeded():
    robot = gda.GymnasiumRobot("CartPole-v1", where, {"swing": lambda: (0 for _ in range(99))})
    result = run(robot, CAR | {"goals": {"balance": {"task": "swing"}}})

    assert result.failed == ["balance"] and robot.last.terminated


def test_continuous_actions_are_checked_against_their_space():
    sections = CAR | {"actions": {"push": {"params": {"force": "number"}}}}
    sections["goals"] = {"soft": {"task": "push 0.3"}, "hard": {"task": "push 7"}}
    robot = gda.GymnasiumRobot("MountainCarContinuous-v0", where, {"push": lambda force: [force]})
    result = run(robot, sections)

    assert result.achieved == ["soft"] and robot.reward == pytest.approx(-0.1 * 0.3**2)
    assert "[7] is not in the environment's action space" in result.reasons["hard"]


def test_an_agent_that_joins_on_a_broker_is_told_of_the_objects_seen_before(tmp_path):
    knowledge = gda.load(Path(EXPLORE["__file__"]).with_name("agent.yaml"))
    env = "MiniGrid-DoorKey-5x5-v0"
    robot = gda.GymnasiumRobot(env, EXPLORE["Mapper"](), EXPLORE["ACTIONS"], seed=0)

    async def scene(url):
        serving = asyncio.create_task(gda.serve(robot, knowledge, url))
        result = await gda.Agent(knowledge).run(gda.Broker(url))
        with pytest.raises(gda.GdaError, match="in a run already"):
            await gda.Agent(knowledge).run(robot)
        serving.cancel()
        await asyncio.wait([serving])
        return result

    with Mosquitto(tmp_path) as broker:
        assert asyncio.run(scene(broker.url)).ok
    assert robot.reward > 0


def test_mistakes_are_refused_before_the_first_step(monkeypatch):
    def attempt(env="MountainCar-v0", perceive=where, **actions):
        with pytest.raises(gda.GdaError) as caught:
            run(gda.GymnasiumRobot(env, perceive, actions), CAR)
        return str(caught.value)

    assert "Did you mean: `MountainCar`" in attempt("MountinCar-v0")
    assert "'swing': 3 is not in the environment's action space, Discrete(3)" in attempt(swing=3)
    assert "'swing': 'left' is not in" in attempt(swing="left")
    assert "no function for the action 'swing'; did you mean 'swig'" in attempt(swig=0)
    assert "must take: nothing" in attempt(swing=lambda force: 0)
    assert "without 'async'" in attempt(swing=asyncio.sleep)
    assert "perceive must return facts" in attempt(perceive=lambda step: step.observation, swing=0)
    assert "one Gymnasium environment" in attempt(gymnasium.make_vec("CartPole-v1", 2))
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    assert 'pip install ".[gymnasium]"' in attempt()
