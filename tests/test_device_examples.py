"""The files in examples/devices, over a real broker."""

import asyncio
import contextlib
import functools
from pathlib import Path

import pytest
from gadgets import RosRover, Tasmota, Valetudo, Zigbee2mqtt, plugged_in

import gda
from gda.assembly.lint import lint

EXAMPLES = Path(__file__).parents[1] / "examples" / "devices"


def in_a_loop(test):
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


async def eventually(holds):
    async with asyncio.timeout(20):
        while not holds():  # noqa: ASYNC110 (any of several parties may bring it about)
            await asyncio.sleep(0.005)


@contextlib.asynccontextmanager
async def running(example, broker, *gadgets):
    """Yields the trace so far, once the agent has surveyed its devices."""
    agent, events = gda.Agent(gda.load(EXAMPLES / f"{example}.yaml")), []
    async with contextlib.AsyncExitStack() as stack:
        for gadget in gadgets:
            await stack.enter_async_context(plugged_in(gadget, broker))
        run = asyncio.create_task(
            agent.run(gda.Broker(broker.url), until_done=False, on_event=events.append)
        )
        try:
            await eventually(lambda: run.done() or any(e["event"] == "connected" for e in events))
            yield events
        finally:
            agent.stop()
            await run


def achieved(events):
    return [e["goal"] for e in events if e["event"] == "goal-achieved"]


@pytest.mark.parametrize("example", ["tasmota", "zigbee2mqtt", "valetudo", "ros2"])
def test_an_example_has_no_warnings(example):
    assert lint(gda.load(EXAMPLES / f"{example}.yaml")) == []


@in_a_loop
async def test_tasmota_plugs_keep_a_room_warm_without_blowing_the_fuse(broker):
    heater, kettle = Tasmota("tasmota_3D5E26", watts=1500), Tasmota("kettle", on=True, watts=2000)
    thermometer = Tasmota("thermometer")
    async with running("tasmota", broker, heater, kettle, thermometer) as events:
        thermometer.measure(16.5)
        await eventually(lambda: "warm-up" in achieved(events))
        assert heater.on and not kettle.on
        for celsius in 17.5, 16.9, 18.9, 19.1:
            thermometer.measure(celsius)
        await eventually(lambda: "warm-enough" in achieved(events))
    assert (heater.commands, kettle.commands) == (["ON", "OFF"], ["OFF"])


@in_a_loop
async def test_zigbee_lamps_follow_motion_and_a_leak_shuts_the_water_though_a_lamp_is_away(broker):
    bridge = Zigbee2mqtt(
        {
            "hall/ceiling light": {"state": "OFF", "brightness": 254},
            "Desk Lamp": {"state": "OFF", "brightness": 254},
            "valve": {"state": "ON"},
            **{name: {} for name in ("hall_motion", "leak_sensor", "button")},
        }
    )
    async with running("zigbee2mqtt", broker, bridge) as events:
        bridge.report("hall_motion", occupancy=True)
        await eventually(lambda: "welcome hall" in achieved(events))
        bridge.report("button", action="single")
        await eventually(lambda: "evening" in achieved(events))
        bridge.reach("hall/ceiling light", False)
        bridge.report("leak_sensor", water_leak=True)
        await eventually(lambda: "flood" in achieved(events))
    assert bridge.commands == [
        ("hall/ceiling light", {"state": "ON"}),
        ("Desk Lamp", {"state": "ON", "brightness": 76}),
        ("valve", {"state": "OFF"}),
    ]


@in_a_loop
async def test_valetudo_cleans_each_room_once_though_the_agent_is_killed(broker, processes):
    vacuum = Valetudo(seconds=3600)
    async with plugged_in(vacuum, broker):
        first = processes.gda("run", EXAMPLES / "valetudo.yaml", "--broker", broker.url)
        await eventually(lambda: vacuum.commands)
        first.kill()
        first.wait()
        async with running("valetudo", broker) as events:
            await eventually(lambda: any(e.get("status") == "running" for e in events))
            vacuum.seconds = 0.05
            vacuum.finish()
            await eventually(lambda: achieved(events))
    assert (sorted(vacuum.cleaned), len(vacuum.commands)) == (["16", "20"], 2)


@in_a_loop
async def test_a_ros_rover_is_halted_for_its_battery_and_then_finishes_its_patrol(broker):
    rover = RosRover(seconds=3600)
    async with running("ros2", broker, rover) as events:
        await eventually(lambda: rover.goal)
        rover.seconds, rover.charge = 0.05, 0.15
        await eventually(lambda: "low-battery" in achieved(events))
        assert rover.commands[1:] == [("rover/halt", "true"), ("rover/go_to", "dock")]
        rover.charge = 0.9
        await eventually(lambda: "patrol" in achieved(events))
    assert (sorted(rover.photos), rover.place) == (["gate", "shed"], "dock")


@in_a_loop
async def test_a_mapped_plug_works_beside_a_native_robot(broker, processes, tmp_path):
    (tmp_path / "tea.yaml").write_text("""
        variables: {filled: {}, boiling: {}}
        actions:
          fill: {effects: [filled], duration: 10ms}
          boil: {pre: [filled], effects: [boiling]}
        goals: {tea: {achieve: [boiling]}}
        mqtt:
          devices:
            kettle:
              facts: [{fact: boiling, topic: stat/kettle/POWER, get: cmnd/kettle/POWER}]
              actions: {boil: {topic: cmnd/kettle/POWER, payload: ON}}
    """)
    processes.gda("sim", "tea.yaml", "--broker", broker.url)
    async with running(tmp_path / "tea", broker, kettle := Tasmota("kettle")) as events:
        await eventually(lambda: achieved(events))
    ended = [e["status"] for e in events if e["event"] == "action-ended"]
    assert (ended, kettle.commands) == (["succeeded"] * 2, ["ON"])
