"""Faults that have been reported of other executives in the field, one test each.

Two clients that share an id are in test_presence.py.
"""

import asyncio
import time
from contextlib import asynccontextmanager, suppress

import aiomqtt
import orjson
import pytest
from bench import Bench, Run
from ordeal.faults import Faults
from ordeal.missions import PHARMACY
from ordeal.virtual import Stage

import gda
from gda.runtime.simulated import SimulatedRobot
from gda.runtime.transport import Message

CRANE = {
    "name": "crane",
    "variables": {"raised": {}, "parked": {}},
    "actions": {
        "hoist": {"effects": ["raised"], "duration": "10min", "timeout": "1h"},
        "park": {"effects": ["parked"]},
    },
    "goals": {"lift": {"achieve": ["raised"]}},
}


@pytest.fixture
def crane():
    """A crane that has just been told to hoist, which takes ten minutes."""
    return Bench(gda.define(**CRANE)).connect()


def test_a_new_action_does_not_start_before_the_old_one_has_stopped(crane):
    crane.tell("goal", name="storm", achieve="parked", priority=9)
    crane.finish(status="running")
    crane.wait(30)
    assert crane.actions == ["hoist"]
    assert len(crane.all("cancel")) > 1

    crane.finish(status="cancelled")
    crane.answer({"raised": False})
    assert crane.actions == ["hoist", "park"]


@pytest.mark.parametrize(
    ("arrivals", "outcome"),
    [
        (["cancel", "command", "an hour passes"], "unknown"),
        (["command", "cancel", "an hour passes"], "cancelled"),
        (["command", "an hour passes", "cancel"], "succeeded"),
    ],
)
def test_a_cancel_that_races_with_its_command_has_one_outcome(crane, arrivals, outcome):
    world, results = gda.Simulator().world(gda.define(**CRANE)), []
    robot = SimulatedRobot(world, crane, lambda _, result: results.append(result))
    crane.tell("goal", name="storm", achieve="parked", priority=9)

    for arrival in arrivals * 2:
        if arrival == "an hour passes":
            crane.time += 3600
            robot.tick()
        else:
            robot.handle(Message(arrival, crane.last(arrival)))
    for result in results:
        crane.tell("result", **result)

    assert {result["status"] for result in results} == {outcome}
    assert [ended["status"] for ended in crane.events("action-ended")] == [outcome]
    assert world.state.get(("raised",)) is (outcome == "succeeded")


def test_an_urgent_goal_does_not_wait_for_the_running_action_to_end():
    storm = {"at": "5s", "goal": {"achieve": ["parked"], "priority": 9}}
    run = Run(gda.define(**CRANE), scenario={"surprises": [storm]})

    started = [(event["action"], event["time"]) for event in run.events("action-dispatched")]
    assert started == [("hoist", 0), ("park", 5), ("hoist", 6)]
    assert run.result.achieved == ["order 1", "lift"]


def test_a_precondition_that_never_comes_true_is_not_waited_for():
    knowledge = gda.define(
        variables={"green": {"sense": {"cost": 1}}, "across": {}},
        actions={"cross": {"pre": ["green"], "effects": ["across"]}},
        initial=["green"],
        goals={"go": {"achieve": ["across"]}},
    )
    bench = Bench(knowledge).connect()
    assert bench.last("sense")["variables"] == ["green"]

    bench.answer({"green": False})
    bench.answer({"green": False})

    assert len(bench.events("discrepancy-detected")) == 1
    assert "needs green (green is false)" in bench.last("goal-status")["reason"]
    assert bench.statuses("go") == ["accepted", "blocked"]
    assert not bench.actions


def test_what_has_changed_or_vanished_since_planning_is_named_and_not_acted_on(courier):
    courier.finish({"position": "hall", "battery": 95, "door hall store": False})
    assert "door hall store" in str(courier.events("discrepancy-detected"))
    assert courier.actions == ["drive dock hall", "drive hall dock"]

    courier.finish({"position": "dock", "battery": 90}, forget=["sample"])
    courier.wait(60)
    assert courier.statuses("deliver-sample")[-1] == "failed"
    assert "sample" in courier.last("goal-status")["reason"]
    assert not [action for action in courier.actions if "sample" in action]


def test_an_action_that_throws_is_a_failed_outcome():
    robot = gda.Robot()

    @robot.action
    async def hoist():
        raise OSError("the winch is gone")

    @robot.action
    async def park():
        pass

    result = asyncio.run(gda.Agent(gda.define(**CRANE), retries=0).run(robot))

    assert result.reasons == {"lift": "hoist failed once: OSError: the winch is gone"}


def test_a_robot_that_dies_in_a_long_action_is_missed_long_before_the_timeout(crane):
    crane.wait(300)
    assert crane.statuses("lift") == ["accepted"]

    crane.tell("robot", status="offline")
    crane.wait(61)
    assert crane.statuses("lift") == ["accepted", "blocked"]

    crane.tell("robot", status="online")
    crane.finish(status="unknown")
    for sense in crane.all("sense")[-3:]:
        crane.tell("result", id=sense["id"], status="succeeded", facts={"raised": False})
    crane.wait(1)
    assert crane.actions == ["hoist", "hoist"]


def test_after_a_loss_of_power_it_keeps_its_goals_and_asks_what_was_in_flight():
    # The power goes half a second into the first dose, and the robot finishes that by itself.
    stage = Stage(PHARMACY, Faults(kills=(0.6 / PHARMACY.span,), downtimes=(30,)))

    assert stage.play() == ([], [])
    before = [payload for time, _, payload in stage.record.said if time < 30]
    after = [(leaf, payload) for time, leaf, payload in stage.record.said if time > 30]
    assert {"name": "second", "status": "accepted", "id": "request 1"} in before
    assert [p["action"] for leaf, p in after if leaf == "query"][:1] == ["dose"]
    doses = [deed.step for deed in stage.record.deeds if deed.outcome == "succeeded"]
    assert doses.count("dose ann") == doses.count("dose bob") == 1


def test_a_rare_reading_holds_up_only_what_needs_it_and_unknown_is_not_false():
    knowledge = gda.define(
        variables={"rain": {"max_age": "1h"}},
        actions={"mow": {"pre": ["not rain"]}, "sweep": {}},
        initial=["unknown rain"],
        goals={"lawn": {"task": "mow", "priority": 1}, "floor": {"task": "sweep"}},
    )
    bench = Bench(knowledge).connect()
    assert bench.actions == ["sweep"]
    bench.finish()

    bench.observe({"rain": False})
    bench.finish()
    bench.wait(3500)
    bench.tell("goal", name="verge", task="mow")
    bench.finish()
    assert bench.actions == ["sweep", "mow", "mow"]

    bench.wait(200)
    bench.tell("goal", name="meadow", task="mow")
    bench.answer()
    assert "rain is unknown" in bench.last("goal-status")["reason"]
    assert bench.actions == ["sweep", "mow", "mow"]


def test_a_check_that_is_still_pending_does_not_restart_the_action(courier):
    for battery in 99, 98, 97, 96:
        courier.observe({"position": None, "battery": battery})
        courier.wait(5)
    courier.finish()
    assert "position" in courier.last("sense")["variables"]
    courier.wait(20)
    courier.answer({"position": "hall", "battery": 95})

    assert courier.actions == ["drive dock hall", "drive hall store"]
    assert not courier.all("cancel")
    assert not courier.events("discrepancy-detected")


def test_thrashing_is_noticed_and_damped():
    knowledge = gda.define(
        variables={"open": {}},
        actions={"air": {"effects": ["open"]}, "shut": {"effects": ["not open"]}},
        goals={"fresh": {"maintain": ["open"]}, "warm": {"maintain": ["not open"]}},
    )
    run = Run(knowledge, duration=600)

    assert run.events("conflict-detected")
    assert len(run.actions) < 60  # Unchecked, it would be one a second.


def test_a_goal_that_cannot_be_planned_is_blocked_with_its_reason_and_the_rest_go_on():
    wish = {"at": "1s", "goal": {"achieve": ["charger lab"], "priority": 9}}
    run = Run(gda.load("courier"), scenario={"surprises": [wish]})

    [blocked] = run.events("goal-blocked")
    assert "charger lab" in blocked["reason"]
    assert run.result.achieved == ["deliver-sample"]
    assert run.truth("at sample lab")


class Peer:
    """A plain MQTT client, which plays the crane and its operator."""

    def __init__(self, client):
        self._client, self.heard = client, []

    async def say(self, leaf, retain=False, **payload):
        await self._client.publish(f"gda/crane/{leaf}", orjson.dumps(payload), 1, retain)

    async def hears(self, leaf, **wanted):
        async with asyncio.timeout(30):
            while True:
                message = await anext(self._client.messages)
                heard, payload = message.topic.value.split("/")[-1], orjson.loads(message.payload)
                self.heard.append(heard)
                if heard == leaf and wanted.items() <= payload.items():
                    return payload

    async def answers(self):
        await self.say("result", id=(await self.hears("sense"))["id"], status="succeeded")


@asynccontextmanager
async def peer_on(broker):
    async with aiomqtt.Client("127.0.0.1", broker.port) as client:
        await client.subscribe("gda/crane/#", 1)
        yield Peer(client)


@asynccontextmanager
async def agent_on(broker, **options):
    agent = gda.Agent(gda.define(**CRANE))
    running = asyncio.create_task(agent.run(gda.Broker(broker.url), until_done=False, **options))
    try:
        yield running
    finally:
        agent.stop()
        agent.stop()
        with suppress(gda.BrokerError):
            await running


def test_a_command_does_not_lie_in_wait_for_a_robot_that_comes_later(broker, crane):
    async def story():
        async with peer_on(broker) as robot, agent_on(broker):
            await robot.answers()
            command = await robot.hears("command")
            async with peer_on(broker) as tomorrow:
                await tomorrow.say("marker")
                await tomorrow.hears("marker")
        return command, tomorrow.heard

    command, heard_tomorrow = asyncio.run(story())
    assert "command" not in heard_tomorrow

    # Even if something else kept it and played it back, it has expired.
    crane.time, results = time.time() + 61, []
    world = gda.Simulator().world(gda.define(**CRANE))
    SimulatedRobot(world, crane, lambda _, r: results.append(r)).handle(Message("command", command))
    assert [result["reason"] for result in results] == ["the command had expired"]


def test_after_a_reconnect_it_announces_itself_and_hears_again(broker):
    async def story():
        async with agent_on(broker):
            async with peer_on(broker) as operator:
                await operator.hears("agent", status="online")
            broker.stop()
            broker.start()
            async with peer_on(broker) as operator:
                await operator.hears("agent", status="online")
                await operator.say("goal", name="storm", achieve="parked")
                return await operator.hears("goal-status", name="storm")

    assert asyncio.run(story())["status"] == "accepted"


def test_a_retained_online_from_a_dead_robot_brings_no_command(broker):
    async def story():
        async with peer_on(broker) as robot:
            await robot.say("robot", retain=True, status="online")
            await robot.say("observe", retain=True, facts={"raised": True})
            async with agent_on(broker):
                await robot.hears("sense")
                await robot.hears("sense")
                assert "command" not in robot.heard

                await robot.answers()
                return await robot.hears("command")

    assert asyncio.run(story())["action"] == "hoist"
