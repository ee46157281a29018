"""One agent to a name, its health, and what it notices about the broker and its other clients."""

import asyncio
import time
from itertools import pairwise

import pytest
from mosquitto import Mosquitto
from peers import Peer, Relay, Running, asynchronous, retained_status, soon

import gda
from gda.errors import BrokerError
from gda.runtime.link import connection, delay, presence
from gda.runtime.mqtt import MqttTransport


@pytest.fixture
def impatient(monkeypatch):
    """For tests in which no answer is coming."""
    monkeypatch.setattr(presence, "PATIENCE", 0.3)


def holder(peer):
    told = peer.on("agent")[-1:]
    return told and "mode" in told[0] and told[0]["instance"]


@asynchronous
async def test_a_second_agent_is_refused_and_leaves_no_mark(tmp_path, broker):
    async with Peer(broker, robot=True) as robot, Running(tmp_path, broker) as first:
        await first.sees("sensed")
        instance = await soon(lambda: holder(robot))
        async with Running(tmp_path, broker) as second:
            second.agent.add_goal("day", achieve="lit")
            with pytest.raises(BrokerError, match=f"another agent called 'sentry'.*{instance}"):
                await second.task
        await first.sees("link-warned", about="rival")

        assert (await retained_status(broker))["instance"] == instance
        assert {told["status"] for told in robot.on("agent")} == {"online"}
        assert len({told["id"] for told in robot.on("sense")}) == 1
        assert not robot.on("command")


@asynchronous
async def test_of_agents_that_start_together_one_is_left(tmp_path, broker, monkeypatch):
    monkeypatch.setattr(presence, "PATIENCE", 1.0)
    async with Peer(broker, robot=True) as robot:
        runs = [await Running(tmp_path, broker).__aenter__() for _ in range(5)]
        await soon(lambda: sum(run.task.done() for run in runs) == 4 and robot.on("sense"))
        [left] = [run for run in runs if not run.task.done()]
        await left.sees("sensed")
        await left.__aexit__()

    assert all(isinstance(run.task.exception(), BrokerError) for run in runs if run is not left)
    assert len({told["id"] for told in robot.on("sense")}) == 1


@asynchronous
async def test_a_newcomer_whose_clock_is_behind_unseats_nobody(tmp_path, broker):
    async with Peer(broker) as peer, Running(tmp_path, broker) as run:
        instance = await soon(lambda: holder(peer))
        for odd in b"", b"[1]", b'{"status": "online"}', b'{"status": "online", "instance": 1}':
            await peer.say("agent", odd, retain=True)
        claim = {"status": "online", "instance": "0", "since": 0, "starting": True}
        await peer.say("agent", claim, retain=True)

        await soon(lambda: claim in peer.on("agent") and holder(peer) == instance)
        assert not run.task.done()


@asynchronous
async def test_a_dead_agents_online_does_not_count_nor_does_its_late_will(
    tmp_path, broker, impatient
):
    async with (
        Peer(broker, robot=True) as robot,
        Relay(broker) as cable,
        Running(tmp_path, cable) as dead,
    ):
        old = await soon(lambda: holder(robot))
        cable.flowing.clear()  # The power goes: the broker sees no end to the connection.
        async with Running(tmp_path, broker) as restarted:
            await restarted.sees("sensed")
            new = await soon(lambda: holder(robot) != old and holder(robot))
            cable.far[0].close()

            await soon(lambda: {"status": "offline"} in robot.on("agent") and holder(robot))
            assert (await retained_status(broker))["instance"] == new

            cable.flowing.set()  # It was only cut off after all, and comes back too late.
            with pytest.raises(BrokerError, match="another agent"):
                await dead.task
            assert not restarted.task.done()


@asynchronous
async def test_when_two_find_themselves_at_work_the_later_stops(tmp_path, broker, impatient):
    async with (
        Peer(broker, robot=True) as robot,
        Relay(broker) as cable,
        Running(tmp_path, cable) as frozen,
    ):
        await frozen.sees("sensed")
        instance = await soon(lambda: holder(robot))
        cable.flowing.clear()
        async with Running(tmp_path, broker) as later:
            await later.sees("sensed")
            cable.flowing.set()
            with pytest.raises(BrokerError, match="another agent"):
                await later.task

        await soon(lambda: holder(robot) == instance)
        assert {"status": "offline"} not in robot.on("agent")


@asynchronous
async def test_an_agent_whose_first_claim_was_slow_still_gives_way_on_its_return(
    tmp_path, broker, monkeypatch
):
    monkeypatch.setattr(presence, "PATIENCE", 0)
    async with Relay(broker, delay=0.002, piece=20) as cable, Running(tmp_path, cable) as slow:
        await slow.sees("link-warned", about="denied")
        cable.flowing.clear()
        async with Running(tmp_path, broker) as successor:
            await successor.sees("connected")
            monkeypatch.setattr(presence, "PATIENCE", 30)
            cable.near[0].transport.abort()
            cable.far[0].transport.abort()
            await slow.sees("disconnected")
            cable.flowing.set()
            await soon(lambda: slow.task.done() or successor.task.done())

            assert not successor.task.done()
            assert "another agent" in str(slow.task.exception())


@asynchronous
async def test_a_second_agent_with_the_same_client_id_is_refused_too(tmp_path, broker, monkeypatch):
    login = gda.Broker(broker.url, client_id="rover")
    monkeypatch.setattr(presence, "PATIENCE", 0.3)
    async with Peer(broker, robot=True) as robot, Running(tmp_path, login) as first:
        await first.sees("sensed")
        monkeypatch.setattr(presence, "PATIENCE", 1.5)
        async with Running(tmp_path, login) as second:
            with pytest.raises(BrokerError, match="may be using its id, 'rover'"):
                await second.task
        await soon(lambda: len(first.events("sensed")) == 2)

    assert not second.trace
    assert len({told["id"].split("-")[0] for told in robot.on("sense")}) == 1


@asynchronous
async def test_a_client_that_keeps_taking_the_agents_id_is_named(
    tmp_path, broker, impatient, monkeypatch
):
    monkeypatch.setattr(connection, "_WHILE_FLAPPING", 0.1)
    async with Running(tmp_path, gda.Broker(broker.url, client_id="rover")) as run:
        await run.sees("connected")
        while not run.events("link-warned"):
            reader, writer = await asyncio.open_connection("127.0.0.1", broker.port)
            writer.write(b"\x10\x11\x00\x04MQTT\x04\x02\x00\x3c\x00\x05rover")
            await reader.read()
            writer.close()

    assert "using its id, 'rover'" in run.events("link-warned", about="flapping")[0]["warning"]


@asynchronous
async def test_a_robot_that_keeps_coming_online_is_named_once(tmp_path, broker):
    async with Peer(broker, robot=True) as robot, Running(tmp_path, broker) as run:
        await run.sees("sensed")
        for _ in range(12):
            await robot.say("robot", {"status": "online"})
        await soon(lambda: len(run.events("robot-announced")) == 12)

    [warned] = run.events("link-warned")
    assert "sharing its client id" in warned["warning"]


@asynchronous
async def test_the_status_follows_the_agents_health_at_a_bounded_rate(
    tmp_path, broker, monkeypatch
):
    monkeypatch.setattr(presence, "HEALTH_EVERY", 0.1)
    async with Peer(broker, robot=True) as robot, Running(tmp_path, broker) as run:
        run.agent.add_goal("day", achieve="lit")
        await soon(lambda: robot.on("agent") and robot.on("agent")[-1].get("actions"))
        status = await retained_status(broker)
        began, before = time.monotonic(), len(robot.on("agent"))
        for request in ["pause", "resume"] * 100 + ["pause"]:
            await robot.say("control", {"request": request})
        await soon(
            lambda: len(robot.on("mode")) > 200 and robot.on("agent")[-1]["mode"] == "paused"
        )

        assert len(robot.on("agent")) - before <= (time.monotonic() - began) / 0.1 + 2

    assert (status["status"], status["goal"], status["actions"]) == ("online", "day", ["light"])
    assert (status["link"]["reconnects"], status["link"]["flooded"]) == (0, False)
    told = robot.on("agent")
    assert all(one != next_ for one, next_ in pairwise(told))
    assert await retained_status(broker) == {"status": "offline"}


@asynchronous
async def test_after_a_broker_restart_the_status_is_back_and_operators_are_answered(
    tmp_path, broker
):
    async with Relay(broker) as cable, Running(tmp_path, cable) as run:
        await run.sees("connected")
        broker.stop()
        await run.sees("disconnected")
        cable.flowing.clear()
        run.agent.add_goal("day", achieve="lit")
        broker.start()
        async with Peer(broker) as peer:
            cable.flowing.set()
            await soon(lambda: holder(peer) and peer.on("goal-status"))

            assert peer.on("agent")[-1]["link"]["reconnects"] == 1
            assert peer.on("goal-status")[0] == {"name": "day", "status": "accepted"}


@asynchronous
async def test_a_broker_that_speaks_only_mqtt_3_will_do(tmp_path, broker):
    async with (
        Peer(broker, robot=True) as robot,
        Relay(broker, old=True) as old,
        Running(tmp_path, old) as run,
    ):
        await run.sees("sensed")
        await robot.say("observe", {"facts": {"alarm b": True}})

        assert (await soon(lambda: robot.on("command")))[0]["args"] == ["b"]


@asynchronous
async def test_the_40_ms_delay_is_told_with_its_setting_and_holds_nothing_up(tmp_path):
    with Mosquitto(tmp_path, nodelay=False) as broker:
        async with Running(tmp_path, broker) as run:
            warned = await run.sees("link-warned", about="delay")

    assert "set_tcp_nodelay true" in warned["warning"]
    assert run.events("sense-sent")[0]["seq"] < warned["seq"]


async def seems_delayed(url):
    link = MqttTransport(gda.Broker(url), "probed", [], "robot")
    link._leaves = {"gda/probed/robot": "robot"}
    await link.open()
    try:
        await link.receive(0)
        await link.receive(link.now() + 10)  # Its own status: now the broker has one to retain.
        return await delay.holds_back(link._connection, "gda/probed/robot")
    finally:
        await link.close()


@asynchronous
async def test_no_delay_is_seen_in_a_prompt_a_distant_or_a_busy_place(broker):
    async def hog():
        while True:
            time.sleep(0.03)  # noqa: ASYNC251
            await asyncio.sleep(0)

    assert not await seems_delayed(broker.url)
    async with Relay(broker, delay=0.03) as distant:
        assert not await seems_delayed(distant.url)
    busy = asyncio.create_task(hog())
    assert not await seems_delayed(broker.url)
    busy.cancel()
