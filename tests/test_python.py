"""The Python API: actions as async functions, and phases of one's own."""

import asyncio
import io
import threading

import pytest
from bench import Run

import gda

LAMP = {
    "variables": {"lit": {}, "alarm": {}},
    "actions": {"switch-on": {"effects": ["lit"]}, "hush": {"effects": ["not alarm"]}},
    "goals": {"light": {"achieve": ["lit"]}},
    "rules": {"quiet": {"when": ["alarm"], "goal": {"achieve": ["not alarm"], "priority": 1}}},
    "agent": {"backoff": "1ms"},
}


@pytest.fixture
def robot():
    robot = gda.Robot()

    @robot.action
    async def hush():
        return {"alarm": False}

    return robot


def run(robot, **options):
    return asyncio.run(gda.Agent(gda.define(**LAMP)).run(robot, **options))


def test_an_action_that_raises_fails_and_its_reason_cannot_steer_the_terminal(robot):
    @robot.action
    async def switch_on():
        raise OSError("no \x1b[2J bulb")

    story = io.StringIO()
    result = run(robot, story=story)

    assert "failed 4 times: OSError: no" in result.reasons["light"]
    assert "\x1b" not in story.getvalue()


def test_a_preempted_function_finishes_its_clean_up_before_the_next_starts(robot):
    log = []

    @robot.action
    async def hush():
        log.append("hush")
        return {"alarm": False}

    @robot.action
    async def switch_on():
        if log:
            return {"lit": True}
        threading.Thread(target=robot.observe, args=[{"alarm": True}]).start()
        try:
            await asyncio.sleep(60)
        finally:
            await asyncio.sleep(0.7)  # Long enough for the cancel to be repeated.
            log.append("cleaned up")

    assert run(robot).achieved == ["quiet", "light"]
    assert log == ["cleaned up", "hush"]


def test_a_goal_needs_the_robots_word_from_a_return_value_or_a_sensor(robot):
    lamp = {"lit": False}

    @robot.action
    async def switch_on():
        lamp["lit"] = True

    robot.observe({"lit": False})
    assert "does not confirm 'lit'" in run(robot).reasons["light"]

    @robot.sensor
    async def read(keys):
        return lamp

    assert run(robot).achieved == ["light"]


def test_missing_blocking_and_ill_fitting_functions_are_refused_before_the_start(robot):
    with pytest.raises(gda.InputError, match="no function for the action 'switch-on'"):
        run(robot)
    with pytest.raises(gda.InputError, match="async def"):
        robot.action(lambda: None)

    @robot.action
    async def switch_on(room):
        pass

    with pytest.raises(gda.InputError, match="must take: nothing"):
        run(robot)


def test_a_running_agent_takes_goals_and_cancelling_it_cancels_the_robot(robot):
    async def scene():
        started, stopped = asyncio.Event(), asyncio.Event()

        @robot.action
        async def switch_on():
            started.set()
            try:
                await asyncio.sleep(60)
            finally:
                stopped.set()

        agent = gda.Agent(gda.define(**LAMP | {"goals": {}}))
        running = asyncio.create_task(agent.run(robot, until_done=False, on_event=trace.append))
        await asyncio.sleep(0.01)
        agent.add_goal("later", task="switch-on")
        await started.wait()
        running.cancel()
        await asyncio.wait([running])
        return running.cancelled(), stopped.is_set()

    trace = []
    assert asyncio.run(scene()) == (True, True)
    assert [e["status"] for e in trace if e["event"] == "action-ended"] == ["cancelled"]


def test_a_trace_that_cannot_be_written_stops_the_agent(robot):
    @robot.action
    async def switch_on():
        await asyncio.sleep(60)

    def full_disk(event):
        raise OSError("no space left")

    with pytest.raises(OSError, match="no space left"):
        run(robot, on_event=full_disk)


def test_a_phase_can_be_replaced():
    def blame_the_lab(discrepancy, state):
        return [gda.Cause("room-blocked", ("lab",))]

    run = Run(gda.load("courier"), seed=1, explainer=blame_the_lab)

    assert "report lab" in run.actions
    assert "report hall" not in run.actions


def test_a_users_events_and_timed_surprises_happen_in_the_simulator():
    knowledge = gda.define(
        variables={"n": {"value": "number"}, "tired": {}, "rain": {}},
        actions={"dig": {"effects": ["n += 1"], "duration": "10s"}},
        events={"tire": {"pre": ["n >= 2"], "effects": ["tired"]}},
        initial=["n = 0"],
        goals={"hole": {"achieve": ["n = 3"]}},
        simulation={"surprises": [{"at": "15s", "set": ["rain"]}]},
    )

    first = {}
    for event in Run(knowledge).trace:
        for key in [key for key, value in event.get("facts", {}).items() if value is True]:
            first.setdefault(key, event["time"])

    assert first == {"rain": 15, "tired": 20}


def test_a_hung_action_times_out_on_virtual_time():
    run = Run(gda.load("courier"), scenario={"surprises": [{"during": "pick", "hang": True}]})

    assert [event["time"] for event in run.events("action-timed-out")] == [62]
    assert run.truth("at sample lab")


def test_a_program_pauses_resumes_drops_and_stops_as_an_operator_would(robot):
    agent = gda.Agent(gda.define(**LAMP))

    @robot.action
    async def switch_on():
        agent.pause()
        agent.add_goal("never", task="hush")
        agent.drop_goal("never")
        agent.resume()
        return {"lit": True}

    def follow(event):
        told.append(event.get("mode") or event["event"])
        if event["event"] == "goal-achieved":
            agent.stop()

    told = []
    result = asyncio.run(agent.run(robot, until_done=False, on_event=follow))

    assert told.index("paused") < told.index("goal-dropped") < told.index("running")
    assert (result.achieved, result.actions) == (["light"], 1)
