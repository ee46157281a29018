"""A VDA 5050 vehicle as a device, on virtual time."""

import json
from functools import cache
from random import Random

import jsonschema
import pytest
from forklift import Depot, warehouse
from virtual_vehicle import EXAMPLE

import gda

PALLETS = {"objects": {"pallet": ["p1", "p2"]}, "initial": ["place p1 = A1", "place p2 = A3"]}


@cache
def equipped():
    """The example, with two actions whose effects the vehicle cannot see."""
    return warehouse(
        **PALLETS,
        variables={"wrapped": {}},
        actions={"wrap": {"effects": ["wrapped"]}, "beep": {}},
        vda5050={
            "actions": {"wrap": {"type": "wrap"}, "beep": {"type": "beep", "instant": True}},
            "assume": ["wrapped"],
        },
    )


def shuttle(**go):
    """Two nodes, and no variable for `between`."""
    return gda.define(
        objects={"node": ["A1", "A2"]},
        variables={
            "at": {"value": "node"},
            "x": {"args": ["node"], "value": "number", "internal": True},
        },
        initial=["x A1 = 0", "x A2 = 12"],
        actions={"go": {"params": {"to": "node"}, "effects": ["at = $to"], **go}},
        vda5050={
            "manufacturer": "example",
            "serial": "agv-1",
            "nodes": {"x": "x $node", "y": 0},
            "actions": {"go": {"to": "$to"}},
            "state": {"node": "at"},
        },
    )


@pytest.fixture
def depot():
    return Depot(equipped())


def layer(tmp_path, text):
    (path := tmp_path / "mine.yaml").write_text(text)
    return path


class TestMessages:
    def test_a_drive_is_an_order_under_the_commands_id(self, depot):
        id_ = depot.do("drive A1 A2", 2)
        assert depot.result(id_) is None
        depot.wait(2)

        [order] = depot.all("order")
        assert (order["orderId"], order["orderUpdateId"]) == (id_, 0)
        assert [(n["nodeId"], n["sequenceId"]) for n in order["nodes"]] == [("A1", 0), ("A2", 2)]
        assert [(e["startNodeId"], e["sequenceId"]) for e in order["edges"]] == [("A1", 1)]
        assert order["nodes"][1]["nodePosition"] == {"x": 3, "y": 0, "mapId": "hall"}
        assert depot.outcome(id_) == "succeeded"
        assert depot.result(id_)["facts"]["position"] == "A2"

    @pytest.mark.parametrize("version", ["2.0.0", "2.1.0"])
    def test_both_ends_fit_the_schemas_and_headers_count_by_topic(self, version, shared_data):
        depot = Depot(equipped(), version)
        for step in "pick p1", "beep", "charge":
            depot.do(step, 5)
        depot.ask("cancel", depot.do("drive A1 A2", 1))
        depot.do("drop p1 A1", 5)

        for leaf in "order", "instantActions", "state":
            schema = json.loads((shared_data / "vda5050-2.1.0" / f"{leaf}.schema").read_text())
            messages = depot.all(leaf) or [depot.forklift.state()]
            for message in messages:
                jsonschema.Draft202012Validator(schema).validate(message)
                assert message["timestamp"].startswith("2027-01-15T08:00")
        for leaf in "order", "instantActions":
            assert [m["headerId"] for m in depot.all(leaf)] == list(range(len(depot.all(leaf))))
            assert len(depot.all(leaf)) > 3

    @pytest.mark.parametrize(("version", "older"), [("2.0.0", True), ("2.1.0", False)])
    def test_it_speaks_the_vehicles_version_with_both_spellings_for_2_0(self, version, older):
        depot = Depot(equipped(), version)
        depot.ask("cancel", depot.do("drive A1 A2", 1))

        order, cancel = depot.all("order")[0], depot.all("instantActions")[-1]
        assert order["version"] == cancel["version"] == version
        assert cancel.get("instantActions") == (cancel["actions"] if older else None)
        assert ("allowedDeviationXy" in order["nodes"][0]["nodePosition"]) == older
        assert order["nodes"][0]["nodePosition"]["allowedDeviationXY"] == 0.25

    def test_a_version_in_the_file_stands(self):
        depot = Depot(warehouse(vda5050={"version": 2.0}), "2.1.0")
        depot.do("drive A1 A2")

        assert {message["version"] for _, message in depot.sent} == {"2.0.0"}

    def test_parameters_are_numbers_texts_lists_and_expressions(self, tmp_path):
        mine = """
vda5050:
  actions:
    pick:
      parameters:
        height: 0.25
        slot: "12"
        dock: 007
        gently: true
        where: {from: (place $p), x: [(2 * x position + 1), end]}
"""
        depot = Depot(warehouse(layer(tmp_path, mine), **PALLETS))
        depot.do("pick p1")

        [action] = depot.all("order")[0]["nodes"][0]["actions"]
        assert action["blockingType"] == "HARD"
        assert {p["key"]: p["value"] for p in action["actionParameters"]} == {
            "stationType": "floor",
            "loadType": "EPAL",
            "loadId": "p1",
            "height": 0.25,
            "slot": "12",
            "dock": "007",
            "gently": True,
            "where": {"from": "A1", "x": [1, "end"]},
        }
        depot.wait(3)
        depot.beliefs.set(("place", "p2"), None)
        assert "'where' is not known" in depot.result(depot.do("pick p2"))["reason"]

    def test_a_heading_is_for_the_last_node_and_within_a_half_turn(self):
        depot = Depot(warehouse(vda5050={"nodes": {"theta": 4, "map": "hall"}}))
        depot.do("drive A1 A2")

        first, last = (node["nodePosition"] for node in depot.all("order")[0]["nodes"])
        assert "theta" not in first
        assert last["theta"] == pytest.approx(4 - 6.283185)

    def test_a_vehicle_that_knows_its_nodes_by_name_is_sent_no_positions(self):
        section = {"manufacturer": "example", "serial": "agv-1", "state": {"node": "position"}}
        depot = Depot(gda.load("courier", vda5050=section | {"actions": {"drive": {"to": "$to"}}}))
        depot.forklift.last = "dock"

        assert depot.outcome(depot.do("drive dock hall", 1)) == "succeeded"
        assert not any("nodePosition" in node for node in depot.all("order")[0]["nodes"])


class TestState:
    def test_each_part_goes_to_its_variable(self):
        flags = ["driving", "paused", "manual", "fatal", "online", "field_violation"]
        depot = Depot(
            warehouse(
                objects={"how": ["automatic", "semiautomatic", "manual", "service", "teachin"]},
                variables={name: {} for name in [*flags, "dirty"]} | {"mode": {"value": "how"}},
                vda5050={"state": {n: n for n in [*flags, "mode"]} | {"errors": {"lens": "dirty"}}},
            )
        )
        forklift = depot.forklift
        forklift.mode, forklift.estop, forklift.loads, forklift.charge = (
            "SERVICE",
            "REMOTE",
            ["?"],
            7,
        )
        forklift.complain("lens", "FATAL")

        assert depot.sense()["status"] == "succeeded"
        assert depot.sense()["facts"] == {
            "position": "A1",
            "between": False,
            "battery": 7,
            "charging": False,
            "loaded": True,
            "estop": True,
            "manual": True,
            "mode": "service",
            "fatal": True,
            "dirty": True,
            "driving": False,
            "paused": False,
            "field_violation": False,
            "online": True,
        }
        depot.connection("OFFLINE")
        assert depot.believes("online") is False

    def test_loads_are_told_apart_by_their_ids_unless_one_is_unidentified(self):
        aboard = {"aboard": {"args": ["pallet"]}}
        depot = Depot(
            warehouse(**PALLETS, variables=aboard, vda5050={"state": {"loads": "aboard"}})
        )

        def told(*loads):
            depot.forklift.loads = loads
            depot.forklift.tell()
            depot.settle()
            return {k: v for k, v in depot.sense()["facts"].items() if k.startswith("aboard")}

        assert told("p2") == {"aboard p1": False, "aboard p2": True}
        assert told("p1", "") == {"aboard p1": True}

    def test_a_vehicle_that_leaves_out_its_loads_is_not_called_empty(self, depot):
        depot.hear("state", depot.forklift.state() | {"loads": None, "agvPosition": {"x": "?"}})

        assert depot.sense()["facts"].keys() >= {"position", "battery"}
        assert "loaded" not in depot.sense()["facts"]

    @pytest.mark.parametrize(
        ("payload", "why"),
        [
            (b"{", "not JSON"),
            (b"[]", "the payload"),
            (b" " * 2**21, "larger than the limit"),
            ({"batteryState": {"batteryCharge": float("nan"), "charging": False}}, "batteryCharge"),
            ({"nodeStates": None}, "nodeStates: Field required"),
        ],
        ids=["cut off", "a list", "huge", "NaN", "incomplete"],
    )
    def test_a_malformed_state_is_traced_and_ends_nothing(self, depot, payload, why):
        id_ = depot.do("drive A1 A2", 1)
        depot.hear("state", payload if type(payload) is bytes else depot.forklift.state() | payload)

        assert why in depot.ignored[0]
        assert depot.result(id_) is None
        depot.wait(3)
        assert depot.outcome(id_) == "succeeded"

    def test_a_late_or_repeated_state_is_traced_and_does_not_lose_the_order(self, depot):
        old = depot.forklift.state()
        id_ = depot.do("drive A1 A2", 1)
        depot.hear("state", old)
        depot.hear("state", again := depot.forklift.state())
        depot.hear("state", again)

        assert len(depot.ignored) == 2
        assert depot.result(id_) is None

    def test_a_late_answer_to_a_request_is_no_restart(self, depot):
        depot.forklift.tell()
        depot.wait(2)
        depot.network = lambda leaf, _: [1] if leaf == "state" else [0]
        id_ = depot.do("pick p1")
        depot.lose()
        depot.forklift.actions.clear()
        depot.forklift.tell()
        depot.wait(3)

        assert len(depot.ignored) == 1
        assert depot.outcome(id_) == "succeeded"

    def test_a_vehicle_that_restarts_with_its_clock_at_zero_is_heard_once_it_answers(self, depot):
        depot.do("drive A1 A2", 5)
        depot.forklift.restart()
        depot.network = lambda leaf, message: (
            message.update(timestamp="1970-01-01T00:00:01Z") or [0]
        )

        assert depot.sense()["facts"]["position"] == "A2"
        assert ("robot", {"status": "online"}) in depot.told

    def test_a_vehicle_that_was_moved_is_found_by_its_pose_or_is_lost(self, depot):
        depot.forklift.x, depot.forklift.y = 7.1, 5
        assert depot.outcome(depot.do("wrap")) == "failed"
        assert depot.believes("position") == "B3"
        assert depot.outcome(depot.do("wrap", 4)) == "succeeded"
        assert {p["facts"]["position"] for _, p in depot.told} == {"B3"}

        depot.forklift.x, depot.forklift.y = 7, 12.5
        depot.wait(2)
        assert depot.sense()["facts"]["position"] is None
        assert "x 7, y 12.5 on the map 'hall'" in depot.ignored[0]
        assert "no known node" in depot.result(depot.do("drive B3 B4"))["reason"]

    def test_what_is_assumed_is_never_confirmed_against_a_finished_action(self, depot):
        depot.do("pick p1", 3)
        assert "carrying p1" not in depot.sense("carrying p1")["facts"]

        depot.beliefs.set(("carrying", "p1"), True)
        assert depot.sense("carrying p1")["facts"]["carrying p1"] is True


class TestConnection:
    def test_a_retained_online_or_state_from_a_dead_vehicle_gets_it_no_order(self, depot):
        depot.lose("instantActions")
        depot.connection("ONLINE", retained=True)
        depot.hear("state", depot.forklift.state(), retained=True)
        sense, drive = depot.ask("sense"), depot.do("drive A1 A2", 7)

        assert "no state has come on uagv/v2/example/agv-1/state" in depot.result(sense)["reason"]
        assert "does not answer" in depot.result(drive)["reason"]
        assert "retained" in depot.ignored[0]
        assert not depot.routes

    def test_the_first_request_waits_for_the_version_in_a_retained_connection(self, depot):
        depot.board.connected()
        sense = depot.ask("sense")
        depot.connection("ONLINE", retained=True, version="2.0.0")

        assert [message["version"] for _, message in depot.sent] == ["2.0.0"]
        assert depot.outcome(sense) == "succeeded"

    def test_a_will_counts_though_its_header_is_old_and_the_order_goes_on(self, depot):
        depot.connection("ONLINE", headerId=7, timestamp="2027-01-15T08:00:00Z")
        id_ = depot.do("drive A1 A2", 1)
        depot.lose("state", "instantActions")
        depot.connection("CONNECTIONBROKEN", timestamp="2020-01-01T00:00:00Z")
        sense = depot.ask("sense")
        depot.wait(10)

        assert ("robot", {"status": "offline"}) in depot.told
        assert "CONNECTIONBROKEN" in depot.result(sense)["reason"]
        assert depot.result(id_) is None
        depot.lose()
        depot.connection("ONLINE")
        assert depot.outcome(id_) == "succeeded"
        assert ("robot", {"status": "online"}) in depot.told

    def test_a_long_action_is_asked_after_ever_less_often(self, depot):
        depot.do("drive A1 A2")
        depot.forklift.paused = True
        depot.wait(300)

        assert 3 < len(depot.all("instantActions")) < 15


class TestLossAndRefusal:
    @pytest.mark.parametrize("lists_requests", [True, False])
    def test_a_lost_order_is_sent_again_under_its_id(self, depot, lists_requests):
        depot.forklift.lists_requests = lists_requests
        depot.lose("order", times=1)
        id_ = depot.do("wrap", 8)

        assert [order["orderId"] for order in depot.all("order")] == [id_, id_]
        assert depot.outcome(id_) == "succeeded"

    def test_after_three_copies_it_fails_and_a_copy_that_turns_up_is_cancelled(self, depot):
        depot.network = lambda leaf, _: [12] if leaf == "order" else [0]
        id_ = depot.do("wrap", 7)
        assert "never reached" in depot.result(id_)["reason"]

        depot.wait(15)
        assert depot.forklift.orders == [id_]
        assert depot.forklift.done == []

    def test_an_older_order_that_comes_again_is_cancelled_before_it_runs_again(self, depot):
        depot.do("wrap", 3)
        depot.do("pick p1", 3)
        depot.forklift.take("order", depot.all("order")[0])
        depot.wait(5)

        assert [kind for kind, *_ in depot.forklift.done] == ["wrap", "pick"]

    def test_lost_states_cause_no_second_copy(self, depot):
        depot.sense()
        depot.lose("state", times=5)

        assert depot.outcome(depot.do("wrap", 15)) == "succeeded"
        assert len(depot.routes) == 1

    @pytest.mark.parametrize("sign", ["will", "header", "outage", "gap"])
    def test_no_copy_follows_a_restart_that_would_have_it_run_twice(self, depot, sign):
        for _ in range(3):
            depot.forklift.tell()
        depot.settle()
        depot.lose("state")
        id_ = depot.do("wrap", 3)
        depot.forklift.restart("A1")
        depot.forklift.header = 0 if sign == "header" else 50
        if sign == "will":
            depot.connection("CONNECTIONBROKEN")
        if sign == "outage":
            depot.board.disconnected()
        depot.lose()
        depot.wait(10)

        assert depot.outcome(id_) == "failed, uncertain"
        assert len(depot.forklift.done) == len(depot.routes) == 1
        assert depot.believes("wrapped") is None
        assert "wrapped" not in depot.sense("wrapped")["facts"]

    @pytest.mark.parametrize(("seconds", "outcome"), [(1, "failed"), (3, "succeeded")])
    def test_after_a_restart_the_load_tells_whether_a_pick_ran(self, depot, seconds, outcome):
        id_ = depot.do("pick p1")
        depot.lose("state")
        depot.wait(seconds)
        depot.forklift.restart()
        depot.lose()
        depot.connection("ONLINE")

        assert depot.outcome(id_) == outcome

    @pytest.mark.parametrize(
        ("how", "effect", "seconds", "outcome"),
        [
            ({"type": "wrap"}, "wrapped", 1, "failed"),
            ({"type": "wrap"}, "wrapped", 4, "failed, uncertain"),
            ({"type": "pick", "parameters": {"loadId": "p1"}}, "loaded", 4, "failed"),
            ({"type": "pick", "parameters": {"loadId": "p1"}}, "loaded", 6, "succeeded"),
            ({"type": "wrap", "until": "battery > 50"}, "wrapped", 1, "failed"),
            ({"type": "wrap", "until": "not loaded"}, "wrapped", 4, "failed, uncertain"),
            ({"type": "startCharging", "until": "charging"}, "wrapped", 6, "succeeded"),
        ],
    )
    def test_after_a_restart_only_its_own_work_proves_an_action(
        self, how, effect, seconds, outcome
    ):
        knowledge = warehouse(
            variables={"wrapped": {}},
            actions={"errand": {"effects": ["position = A2", "not between", effect]}},
            vda5050={"actions": {"errand": {"to": "A2", **how}}, "assume": ["wrapped"]},
        )
        depot = Depot(knowledge)
        id_ = depot.do("errand", 0.25)
        depot.lose("state")
        depot.wait(seconds)
        depot.forklift.restart()
        depot.lose()
        depot.connection("ONLINE")

        assert depot.outcome(id_) == outcome
        assert bool(depot.forklift.done) == (outcome == "succeeded")

    @pytest.mark.parametrize(
        ("about", "refused"),
        [
            ({"orderId": "run-1"}, True),
            ({"topic": "order", "headerId": 0}, True),
            ({}, True),
            ({"orderId": "another"}, False),
            ({"topic": "instantActions", "headerId": 0}, False),
        ],
    )
    def test_a_refusal_is_a_warning_that_refers_to_the_order(self, depot, about, refused):
        depot.lose("order")
        id_ = depot.do("drive A1 A2")
        depot.forklift.complain("validationError", **about)
        depot.settle()

        reason = (depot.result(id_) or {}).get("reason")
        assert reason == ("the vehicle refused the order: validationError" if refused else None)

    def test_a_warning_left_by_an_earlier_run_refuses_nothing(self, depot):
        depot.forklift.complain("validationError", topic="order", headerId=0)
        depot.lose("order", times=1)

        assert depot.outcome(depot.do("drive A1 A2", 8)) == "succeeded"

    def test_a_fatal_error_has_the_order_cancelled_before_it_fails(self, depot):
        id_ = depot.do("drive A1 A2", 1)
        depot.forklift.complain("batteryLowError", "FATAL")
        depot.settle()

        assert depot.result(id_)["reason"] == "the vehicle has a fatal error: batteryLowError"
        assert not depot.forklift.nodes
        assert "batteryLowError" in depot.sense()["reason"]

    def test_in_manual_mode_an_order_is_not_sent_and_the_vehicle_is_unavailable(self, depot):
        depot.forklift.mode = "MANUAL"
        result = depot.result(depot.do("drive A1 A2"))

        assert (result["reason"], result["unavailable"]) == ("the vehicle is in MANUAL mode", True)
        assert not depot.routes

    def test_it_sends_nothing_on_top_of_somebody_elses_order(self, depot):
        depot.do("drive A1 A2", 1)
        depot.restart_agent()

        assert "busy with the order 'run-1'" in depot.result(depot.do("drive A1 B1"))["reason"]
        assert depot.sense()["status"] == "failed"
        assert len(depot.routes) == 1
        assert depot.instant_actions == []


class TestCancel:
    def test_before_it_is_sent(self, depot):
        depot.lose("state")
        depot.ask("cancel", id_ := depot.do("drive A1 A2"))
        depot.lose()
        depot.wait(40)

        assert depot.outcome(id_) == "cancelled"
        assert not depot.routes

    def test_when_the_cancel_overtakes_the_order(self, depot):
        depot.network = lambda leaf, _: [1] if leaf == "order" else [0]
        depot.ask("cancel", id_ := depot.do("drive A1 A2"))
        assert depot.result(id_) is None
        depot.wait(5)

        assert depot.outcome(id_) == "cancelled"
        assert depot.instant_actions == ["cancelOrder"] * 2
        assert depot.forklift.x == 0

    def test_when_the_order_was_lost(self, depot):
        depot.lose("order")
        depot.ask("cancel", id_ := depot.do("wrap"))
        depot.wait(5)

        assert depot.outcome(id_) == "cancelled"
        assert len(depot.routes) == 1

    def test_when_the_cancel_is_lost(self, depot):
        id_ = depot.do("drive A1 B1", 1)
        depot.lose("instantActions", times=1)
        depot.ask("cancel", id_)
        assert depot.result(id_) is None
        depot.wait(2)

        assert depot.outcome(id_) == "cancelled"
        assert 0 < depot.forklift.y < 5

    def test_too_late_to_stop_a_pick(self, depot):
        id_ = depot.do("pick p1")
        depot.lose("state")
        depot.wait(3)
        depot.lose()
        depot.ask("cancel", id_)

        assert depot.outcome(id_) == "succeeded"

    def test_a_vehicle_that_stops_only_on_nodes_is_waited_for_and_so_is_the_next_order(self, depot):
        depot.forklift.stops_anywhere = False
        depot.ask("cancel", id_ := depot.do("drive A1 B1", 1))
        abort = depot.do("wrap", 3)
        assert depot.result(id_) is None
        depot.wait(2)

        assert depot.outcome(id_) == "succeeded"
        assert depot.result(abort)["reason"] == "the vehicle is at B1, and no longer at A1"
        assert depot.instant_actions == ["cancelOrder"]
        assert len(depot.routes) == 1

    @pytest.mark.parametrize(
        ("step", "rest"),
        [("drive A1 A2", ["A2"]), ("drive A1 B1", ["A1", "B1"]), ("pick p1", ["A1"])],
    )
    def test_the_next_order_starts_at_the_pose_and_keeps_to_the_edges(self, depot, step, rest):
        depot.ask("cancel", depot.do("drive A1 A2", 2))
        assert (depot.believes("position"), depot.believes("between")) == ("A1", True)
        x = depot.forklift.x
        id_ = depot.do(step, 10)

        assert depot.routes[1] == [f"A1:{id_}", *rest]
        assert depot.all("order")[1]["nodes"][0]["nodePosition"]["x"] == x
        assert depot.outcome(id_) == "succeeded"
        assert depot.believes("between") is False

    def test_a_new_agent_finds_the_last_node_of_a_vehicle_that_was_stopped_twice(self, depot):
        depot.ask("cancel", depot.do("drive A1 A2", 2.5))
        depot.ask("cancel", back := depot.do("back-up", 1))
        depot.restart_agent()

        assert depot.outcome(back) == "cancelled"
        assert depot.forklift.last == f"A1:{back}"
        assert depot.sense()["facts"].items() >= {"position": "A1", "between": True}.items()

    def test_far_along_a_long_edge_it_is_not_lost(self):
        depot = Depot(warehouse(vda5050={"nodes": {"stray": 1}}))
        depot.ask("cancel", depot.do("drive A1 B1", 4))

        assert depot.believes("position") == "A1"


class TestInstantActions:
    def test_one_finishes_or_is_awaited_if_cancelled(self, depot):
        depot.ask("cancel", id_ := depot.do("beep", 1))
        assert depot.result(id_) is None
        depot.wait(1)

        assert depot.outcome(id_) == "succeeded"
        assert depot.instant_actions == ["beep"]

    def test_a_lost_one_is_never_sent_again(self, depot):
        depot.sense()
        depot.lose("instantActions", times=1)
        id_ = depot.do("beep", 10)

        assert depot.outcome(id_) == "unknown"
        assert depot.instant_actions == ["beep"]

    def test_one_that_ends_and_vanishes_unseen_is_uncertain(self, depot):
        depot.sense()
        depot.lose("state")
        id_ = depot.do("beep", 3)
        depot.forklift.actions.clear()
        depot.lose()
        depot.wait(5)

        assert depot.outcome(id_) == "failed, uncertain"

    def test_one_that_vanishes_after_its_end_keeps_its_result(self, depot):
        id_ = depot.do("beep", 3)
        depot.forklift.actions.clear()
        depot.forklift.tell()
        depot.ask("query", id_)

        assert depot.outcome(id_) == "succeeded"


class TestCharging:
    @pytest.fixture
    def charging(self, depot):
        depot.forklift.charge = 10
        id_ = depot.do("charge", 6)
        assert depot.forklift.charging
        assert depot.result(id_) is None
        return id_

    def test_it_lasts_until_full_and_then_stops(self, depot, charging):
        depot.wait(16)

        assert depot.outcome(charging) == "succeeded"
        assert (depot.forklift.charge, depot.forklift.charging) == (100, False)

    def test_a_cancel_ends_only_when_the_charging_has(self, depot, charging):
        depot.lose("instantActions", times=1)
        depot.ask("cancel", charging)
        assert depot.result(charging) is None
        depot.wait(2)

        assert depot.outcome(charging) == "cancelled"
        assert not depot.forklift.charging

    def test_with_no_way_to_stop_it_a_cancel_waits_for_its_end(self):
        mapped = {"actions": {"dock": {"type": "startCharging", "while": "charging"}}}
        depot = Depot(warehouse(actions={"dock": {}}, vda5050=mapped))
        depot.ask("cancel", id_ := depot.do("dock", 3))
        depot.wait(20)
        assert depot.result(id_) is None

        depot.forklift.charging = False
        depot.forklift.tell()
        depot.settle()
        assert depot.outcome(id_) == "cancelled"

    def test_a_charger_that_gives_out_fails_it(self, depot, charging):
        depot.forklift.charging = False
        depot.wait(8)

        assert depot.result(charging)["reason"] == "it ended before battery >= 99.5"

    def test_a_vehicle_that_is_found_charging_is_stopped_before_it_is_sent_off(self, depot):
        depot.forklift.charging = True

        assert depot.outcome(depot.do("drive A1 A2", 4)) == "succeeded"
        assert depot.instant_actions == ["stopCharging"]


class TestAfterTheAgentRestarts:
    def recall(self, depot, id_, step, leaf="query"):
        depot.restart_agent()
        depot.lose()
        depot.sent.clear()
        depot.ask(leaf, id_, step)
        depot.wait(25)
        assert not depot.routes
        return depot.outcome(id_)

    @pytest.mark.parametrize("step", ["drive A1 A2", "wrap", "beep", "charge"])
    @pytest.mark.parametrize("seconds", [1, 6])
    def test_what_is_running_or_done_is_followed_to_its_end(self, depot, step, seconds):
        depot.forklift.charge = 10

        assert self.recall(depot, depot.do(step, seconds), step) == "succeeded"

    def test_a_cancel_stops_it(self, depot):
        id_ = depot.do("drive A1 A2", 1)

        assert self.recall(depot, id_, "drive A1 A2", "cancel") == "cancelled"
        assert 0 < depot.forklift.x < 3

    def test_an_order_never_arrived_if_the_vehicle_still_has_the_one_before(self, depot):
        depot.do("drive A1 A2", 4)
        depot.lose("order")

        assert self.recall(depot, depot.do("wrap"), "wrap") == "unknown"

    @pytest.mark.parametrize(
        ("step", "seconds", "outcome"),
        [
            ("wrap", 3, "failed, uncertain"),
            ("beep", 3, "failed, uncertain"),
            ("pick p1", 1, "failed"),
            ("pick p1", 3, "succeeded"),
            ("drive A1 A2", 1, "failed"),
            ("drive A1 A2", 4, "succeeded"),
        ],
    )
    def test_if_the_vehicle_restarted_too_only_effects_tell(self, depot, step, seconds, outcome):
        id_ = depot.do(step)
        depot.lose("state")
        depot.wait(seconds)
        depot.forklift.restart("A1")

        assert self.recall(depot, id_, step) == outcome


class TestWithTheAgent:
    @pytest.fixture
    def depot(self):
        depot = Depot(equipped(), cycle=True)
        depot.bench.tell("goal", name="both", achieve=["place p1 = A2", "place p2 = A4"])
        return depot

    DONE = (
        *[("pick", "p1", (0, 0)), ("drop", "p1", (3, 0))],
        *[("pick", "p2", (7, 0)), ("drop", "p2", (11, 0))],
    )

    @pytest.mark.parametrize(
        ("part", "value", "usual"),
        [("mode", "MANUAL", "AUTOMATIC"), ("paused", True, False), ("estop", "MANUAL", "NONE")],
    )
    def test_goals_outlast_ten_minutes_in_other_hands(self, depot, part, value, usual):
        depot.wait(4)
        setattr(depot.forklift, part, value)
        if part == "mode":
            depot.forklift.nodes = []
        depot.forklift.tell()
        depot.wait(600)
        assert len(depot.routes) == 2
        assert len(depot.forklift.actions) <= 50

        setattr(depot.forklift, part, usual)
        depot.forklift.tell()
        depot.wait(40)
        assert depot.bench.statuses("both")[-1] == "achieved"
        assert tuple(depot.forklift.done) == self.DONE

    def test_a_mapped_button_stops_it_mid_edge_and_an_unmapped_action_holds_nothing_up(self):
        button = {"facts": [{"topic": "wall/button", "fact": "pressed"}]}
        knowledge = warehouse(
            variables={"pressed": {}},
            actions={"wave": {}},
            rules={"stop": {"when": "pressed", "then": "halt"}},
            goals={"go": {"achieve": "position = B1"}},
            mqtt={"devices": {"wall": button}},
            vda5050={"native": False},
        )
        depot = Depot(knowledge, cycle=True)
        depot.board.receive("wall/button", b"false", False)
        depot.wait(3)
        depot.board.receive("wall/button", b"true", False)
        depot.wait(30)

        assert 0 < depot.forklift.y < 5
        assert depot.instant_actions == ["cancelOrder"]

    def test_a_goal_to_be_at_the_node_that_it_has_left_takes_it_back_there(self):
        depot = Depot(shuttle(), cycle=True)
        depot.bench.tell("goal", name="out", achieve="at = A2")
        depot.wait(4)
        assert 2 < depot.forklift.x < 5

        depot.bench.tell("goal", name="home", achieve="at = A1", priority=1)
        for _ in range(40):
            if depot.bench.statuses("home")[-1] == "accepted":
                depot.wait(0.25)

        assert depot.bench.statuses("home")[-1] == "achieved"
        assert depot.forklift.x == pytest.approx(0)

    @pytest.mark.parametrize(("seconds", "said"), [(1, False), (3, True)])
    def test_what_may_have_run_waits_for_an_operators_word(self, seconds, said):
        depot = Depot(equipped(), cycle=True)
        depot.wait(1)
        depot.bench.tell("goal", name="wrapping", achieve="wrapped")
        depot.lose("state")
        depot.wait(seconds)
        depot.forklift.restart("A1")
        depot.lose()
        depot.connection("ONLINE")
        depot.wait(20)
        depot.restart_agent()
        depot.wait(100)
        assert depot.bench.statuses("wrapping")[-1] == "blocked"
        assert len(depot.routes) == 1

        depot.bench.tell("goal", name="word", achieve="wrapped", facts={"wrapped": said})
        depot.wait(100)
        assert depot.bench.statuses("wrapping")[-1] == "achieved"
        assert len(depot.forklift.done) == 1

    @pytest.mark.parametrize("seed", range(15))
    def test_through_a_bad_network_and_restarts_each_load_is_handled_once(self, depot, seed):
        dice = Random(seed)
        copies = [[0]] * 6 + [[], [], [0, 0.5], [0.5], [1]]
        depot.network = lambda leaf, _: dice.choice(copies)
        for _ in range(3):
            depot.wait(dice.randrange(1, 60) / 4)
            if dice.random() < 0.5:
                depot.connection("CONNECTIONBROKEN")
                depot.forklift.restart(depot.forklift.last)
                depot.connection("ONLINE")
            else:
                depot.bench.tell("goal", name=f"{depot.time}", task="beep", priority=1)
        depot.lose()
        depot.wait(120)

        assert depot.bench.statuses("both")[-1] == "achieved"
        assert tuple(done for done in depot.forklift.done if done[0] != "beep") == self.DONE
        assert len(set(depot.forklift.orders)) == len(depot.forklift.orders)


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("seriall: x", 3, "did you mean 'serial'?"),
        ("serial: a/b", 11, "'/' cannot be in this part of a topic"),
        ("manufacturer: '+'", 17, "'+' cannot be in this part of a topic"),
        ("version: 1.1", 12, "gda speaks 2.0.0 and 2.1.0"),
        ("actions: {driv: {to: $to}}", 13, "did you mean 'drive'?"),
        ("actions: {drive: {to: $too}}", 25, "did you mean '$to'?"),
        ("actions: {pick: {to: $p}}", 24, "'$p' is not a node"),
        ("actions: {drive: {instant: true}}", 13, "an instant action cannot drive"),
        ("actions: {pick: {blocking: hart}}", 30, "did you mean 'HARD'?"),
        ("actions: {pick: {stop: halt}}", 13, "'stop' needs 'while'"),
        ("actions: {pick: {until: carrying $p}}", 27, "only what 'state' gives"),
        ("actions: {pick: {parameters: {a: $q}}}", 36, "nothing gives $q a value"),
        ("actions: {pick: {parameters: {a: (plac $p)}}}", 37, "did you mean 'place'?"),
        ("actions: {pick: {parameters: {a: (battery + $p)}}}", 47, "a number belongs here"),
        ("actions: {pick: {parameters: {a: }}}", 33, "give this parameter a value"),
        ("state: {batery: battery}", 11, "did you mean 'battery'?"),
        ("state: {battery: batery}", 20, "did you mean 'battery'?"),
        ("state: {reach: blocked}", 18, "with no arguments that is a number"),
        ("assume: [estop]", 12, "'estop' has its value from another line"),
        ("assume: [aisle]", 12, "'aisle' is internal"),
        ("nodes: {x: length $node A2}", 14, "nothing gives this a value for"),
    ],
)
def test_a_mistake_in_the_section_is_placed_and_explained(tmp_path, line, column, message):
    with pytest.raises(gda.InputError) as caught:
        warehouse(layer(tmp_path, f"vda5050:\n  {line}\n"))

    [problem] = caught.value.problems
    assert message in problem.message
    assert (problem.place.line, problem.place.column) == (2, column), problem


def test_a_vehicle_that_a_cancel_would_strand_is_refused():
    with pytest.raises(gda.InputError, match=r"vda5050.state: .*add a variable for 'between'"):
        shuttle(pre=["at != $to"])


def test_a_serial_number_stays_as_it_was_written(tmp_path):
    knowledge = warehouse(layer(tmp_path, "vda5050: {manufacturer: No, serial: 0070}"))

    assert "uagv/v2/No/0070/state" in Depot(knowledge).board.topics


def test_the_examples_coordinates_agree_with_the_warehouses_aisles():
    state = gda.load("warehouse", EXAMPLE / "vehicle.yaml").model.initial
    aisles = [fact[1:] for fact in state.values if fact[0] == "aisle"]

    assert len(aisles) > 600
    for a, b in aisles:
        apart = sum(abs(state.get((axis, a)) - state.get((axis, b))) for axis in "xy")
        assert apart == state.get(("length", a, b))
