"""The agent drives the virtual vehicle of vda-5050-lib, and is judged by that vehicle's states."""

import csv
import json
import math
from itertools import pairwise

import jsonschema
import pytest
from processes import until
from virtual_vehicle import EXAMPLE, VirtualVehicle

with (EXAMPLE / "nodes.csv").open() as table:
    NODES = {row["node"]: (float(row["x"]), float(row["y"])) for row in csv.DictReader(table)}

# The vehicle crawls from A2 to A3, so that a test has time to catch it there.
CRAWLING = """
variables: {limit: {args: [node, node], value: number, internal: true}}
initial: [limit A2 A3 = 0.02]
vda5050: {actions: {drive: {max_speed: limit $from $to}}}
"""
FIRST_ORDER = (EXAMPLE / "errand.yaml").read_text()
SCHEMAS = EXAMPLE.parents[2] / "shared" / "data" / "vda5050-2.1.0"


@pytest.fixture
def vehicle(broker):
    with VirtualVehicle(broker) as virtual:
        yield virtual


@pytest.fixture
def agent(processes, broker, tmp_path):
    def start(*layers):
        files = [EXAMPLE / "vehicle.yaml"]
        for i, text in enumerate(layers):
            files.append(tmp_path / f"layer{i}.yaml")
            files[-1].write_text(text)
        options = "--broker", broker.url, "--state", "state", "--until-done", "--json"
        return processes.gda("run", "warehouse", *files, *options)

    return start


def pose(state):
    return state["agvPosition"]["x"], state["agvPosition"]["y"]


def node_at(state):
    return next((name for name, spot in NODES.items() if math.dist(spot, pose(state)) < 0.01), None)


def handling(states):
    """Where a load came on board, and where one left."""
    return [
        ("pick" if after.get("loads") else "drop", node_at(after))
        for before, after in pairwise(states)
        if bool(before.get("loads")) != bool(after.get("loads"))
    ]


def errors(states):
    return {error["errorType"] for state in states for error in state["errors"]}


def catch_it_crawling(vehicle):
    until(lambda: any(state["driving"] and pose(state)[0] > 3.4 for state in vehicle.states))


def fit_the_schemas(vehicle):
    for leaf in "order", "instantActions":
        schema = json.loads((SCHEMAS / f"{leaf}.schema").read_text())
        validator = jsonschema.Draft202012Validator(schema)
        assert vehicle.all(leaf)
        for message in vehicle.all(leaf):
            validator.validate(message)


@pytest.mark.parametrize("version", ["2.0.0", "2.1.0"])
def test_it_carries_loads_is_preempted_mid_edge_runs_low_charges_and_finishes(
    vehicle, agent, version
):
    vehicle.start(vdaVersion=version, initialBatteryCharge=20.3)
    run = agent(CRAWLING, FIRST_ORDER)
    catch_it_crawling(vehicle)
    urgent = {"name": "urgent", "achieve": "place p2 = B4", "priority": 5}
    urgent |= {"objects": {"pallet": ["p2"]}, "facts": {"place p2": "B2", "limit A2 A3": None}}
    vehicle.publish("gda/warehouse/goal", urgent)

    achieved = run.ends(0).result["achieved"]

    last_order = vehicle.all("order")[-1]["orderId"]
    until(lambda: vehicle.states[-1]["orderId"] == last_order and not vehicle.states[-1]["loads"])
    states = vehicle.states
    assert [name for name in achieved if name in ("first", "urgent")] == ["urgent", "first"]
    assert handling(states) == [
        *[("pick", "A2"), ("drop", "A2")],  # It sets p1 down on a node, and not mid-aisle.
        *[("pick", "B2"), ("drop", "B4")],
        *[("pick", "A2"), ("drop", "A3")],
    ]
    stopped = next(
        state
        for state in states
        for action in state["actionStates"]
        if (action["actionType"], action["actionStatus"]) == ("cancelOrder", "FINISHED")
    )
    assert 3.4 < pose(stopped)[0] < 7
    assert stopped["loads"]
    assert not stopped["driving"]
    charging = [state for state in states if state["batteryState"]["charging"]]
    assert {node_at(state) for state in charging} == {"A1"}
    assert charging[0]["batteryState"]["batteryCharge"] < 20
    assert states[-1]["batteryState"]["batteryCharge"] > 95
    assert node_at(states[-1]) == "A3"
    # It never cut across the racks, and refused nothing. A cancel or a stop may come too late.
    rows, aisles = {y for _, y in NODES.values()}, {NODES[f"A{i}"][0] for i in (1, 5, 10)}
    assert all(round(x, 6) in aisles or round(y, 6) in rows for x, y in map(pose, states))
    assert errors(states) <= {"noOrderToCancel", "instantActionError"}
    assert {message["version"] for message in [*states, *vehicle.all("order")]} == {version}
    # Without the published schemas, the vehicle's own copies have still judged every message.
    if SCHEMAS.exists():
        fit_the_schemas(vehicle)


def test_a_flat_battery_is_fatal_and_the_order_is_cancelled_before_charging(vehicle, agent):
    vehicle.start(initialBatteryCharge=30.01, lowBatteryChargeThreshold=30, vehicleSpeed=0.1)
    run = agent(
        """
variables: {flat: {}}
actions: {plug-in: {effects: [battery = 100]}}
rules: {revive: {when: [flat], goal: {task: plug-in, priority: 300}}}
goals: {go: {achieve: [position = A2]}}
vda5050:
  state: {errors: {batteryLowError: flat}}
  actions:
    plug-in:
      type: startCharging
      instant: true
      while: [charging]
      until: [battery >= 99.5]
      stop: stopCharging
"""
    )

    assert "go" in run.ends(0).result["achieved"]

    assert "batteryLowError" in errors(vehicle.states)
    sent = [kind for kind in vehicle.instant_actions if kind != "stateRequest"]
    assert sent[:2] == ["cancelOrder", "startCharging"]
    assert sent.count("startCharging") == 1
    until(lambda: node_at(vehicle.states[-1]) == "A2")
    assert vehicle.states[-1]["batteryState"]["batteryCharge"] > 95


def test_a_pick_with_no_station_type_is_refused_and_the_goal_fails_with_the_reason(vehicle, agent):
    vehicle.start(vdaVersion="2.0.0", publishStateInterval=30_000)
    wrong = "vda5050: {actions: {pick: {parameters: {stationType: shelf}}}}\nagent: {retries: 0}"

    reason = agent(FIRST_ORDER, wrong).ends(1).result["reasons"]["first"]

    assert "refused the order: orderError" in reason
    assert "invalid actionParameter" in reason


def test_the_vehicle_is_killed_mid_edge_and_comes_back_with_no_order(vehicle, agent):
    vehicle.start()
    run = agent(CRAWLING, "goals: {go: {achieve: [position = A4]}}")
    catch_it_crawling(vehicle)

    vehicle.kill()
    run.says("offline")
    x, y = pose(vehicle.states[-1])
    lift = {"name": "lift", "achieve": "position = A4", "facts": {"limit A2 A3": None}}
    vehicle.publish("gda/warehouse/goal", lift)
    vehicle.start(
        initialPosition={"mapId": "warehouse", "x": x, "y": y, "theta": 0, "lastNodeId": ""}
    )

    assert "go" in run.ends(0).result["achieved"]
    until(lambda: node_at(vehicle.states[-1]) == "A4")
    ids = [order["orderId"] for order in vehicle.all("order")]
    assert len(ids) == len(set(ids))


def test_the_agent_is_killed_mid_edge_and_mid_pick_and_nothing_is_sent_twice(vehicle, agent):
    slow = """
objects: {pallet: [p1]}
initial: [place p1 = A3]
goals: {first: {achieve: [place p1 = A4]}}
vda5050: {actions: {pick: {parameters: {duration: 20}}}}
"""
    layers = CRAWLING.replace("0.02", "0.1"), slow
    vehicle.start()

    run = agent(*layers)
    catch_it_crawling(vehicle)
    run.kill()
    run.wait()
    run = agent(*layers)
    until(lambda: any(order["nodes"][-1]["actions"] for order in vehicle.all("order")))
    run.kill()
    run.wait()

    assert agent(*layers).ends(0).result["achieved"] == ["first"]
    until(lambda: handling(vehicle.states) == [("pick", "A3"), ("drop", "A4")])
    routes = [" ".join(node["nodeId"] for node in order["nodes"]) for order in vehicle.all("order")]
    assert routes == ["A1 A2", "A2 A3", "A3", "A3 A4", "A4"]
    assert not errors(vehicle.states)
