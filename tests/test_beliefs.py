"""What the agent believes after effects, readings, and bad or late messages."""

import math

import pytest
from bench import Bench

import gda
from gda.cycle.events import Connected
from gda.knowledge.values import Interval


def test_effects_apply_once_and_only_on_success(courier):
    courier.finish(status="running")
    assert courier.believes("position") == "dock"

    courier.finish()
    courier.finish({"position": "lab"})

    assert courier.believes("position") == "hall"
    assert courier.believes("battery") == Interval(94, 96)
    assert len(courier.events("result-ignored")) == 1


def test_tolerances_add_up_until_a_reading_anchors_them(courier):
    for room in "hall", "store":
        courier.finish({"position": room})
        courier.answer()
    assert courier.believes("battery") == Interval(88, 92)

    courier.observe({"battery": 88.5})

    assert courier.believes("battery") == 88.5
    assert not courier.events("discrepancy-detected")


def test_a_value_reported_during_the_action_wins_and_is_not_subtracted_twice(courier):
    courier.observe({"battery": 95.5, "position": "hall"})
    courier.finish()

    assert courier.believes("battery") == 95.5
    assert courier.actions[-1] == "drive hall store"


def test_what_a_running_action_changes_is_not_checked_until_it_ends(courier):
    courier.finish({"position": "hall", "battery": 95})
    courier.observe({"position": None, "battery": 94})
    courier.finish({"position": "store", "battery": 90})

    assert not courier.events("discrepancy-detected")


def test_an_early_reading_that_disagrees_is_asked_for_again_before_it_is_judged(courier):
    courier.observe({"position": "dock", "battery": 99})
    courier.finish()
    assert {"position", "battery"} <= set(courier.last("sense")["variables"])

    courier.answer({"position": "hall", "battery": 95})

    assert not courier.events("discrepancy-detected")
    assert courier.actions[-1] == "drive hall store"


def test_small_drifts_within_a_tolerance_add_up_to_a_surprise():
    knowledge = gda.define(
        variables={"heat": {"value": "number", "tolerance": 2}},
        actions={"warm": {"effects": ["heat = 50"]}, "soak": {}},
        methods={"m": {"task": "bake", "steps": ["warm", "soak"]}},
        goals={"g": {"task": "bake"}},
    )
    oven = Bench(knowledge).connect()
    oven.finish({"heat": 50})

    counts = []
    for heat in 49, 48, 47:
        oven.observe({"heat": heat})
        counts.append(len(oven.events("discrepancy-detected")))

    assert counts == [0, 0, 1]


def test_sensed_facts_override_initial_before_any_rule_or_plan():
    knowledge = gda.load("courier", initial=["blocked yard"])
    bench = Bench(knowledge).connect({"blocked yard": False, "blocked hall": True})

    assert bench.actions == ["drive dock yard"]


@pytest.mark.parametrize(
    ("key", "value", "why"),
    [
        ("batery", 5, "did you mean 'battery'"),
        ("battery", "full", "expected a finite number"),
        ("battery", True, "expected a finite number"),
        ("battery", math.nan, "expected a finite number"),
        ("battery", 10**400, "expected a finite number"),
        ("battery", {"level": 3}, "expected a finite number"),
        ("blocked attic", True, "no room is called 'attic'"),
        ("blocked", True, "write 'blocked <room>'"),
        ("blocked lab", 1, "expected true, false or null"),
        ("position", "sample", "no room is called 'sample'"),
        ("", 1, "no variable"),
    ],
)
def test_a_bad_fact_is_dropped_alone(courier, key, value, why):
    courier.observe({key: value, "blocked yard": True})

    [dropped] = courier.events("fact-dropped")
    assert why in dropped["reason"]
    assert courier.believes("blocked yard") is True
    assert courier.believes("battery") == 100


@pytest.mark.parametrize(
    ("leaf", "payload"),
    [
        ("observe", {"position": "hall"}),
        ("observe", {"facts": ["position"]}),
        ("result", {"id": "t-2", "status": "done"}),
        ("result", {"status": "succeeded"}),
        ("goal", {"achieve": ["position = lab"]}),
        ("robot", {"status": "sleepy"}),
        ("gossip", {}),
    ],
)
def test_a_malformed_message_is_traced_and_the_agent_goes_on(courier, leaf, payload):
    courier.tell(leaf, **payload)
    courier.finish({"position": "hall", "battery": 95})

    assert [event["leaf"] for event in courier.events("message-ignored")] == [leaf]
    assert courier.actions == ["drive dock hall", "drive hall store"]


def test_late_readings_are_discarded_fact_by_fact(courier):
    courier.observe({"blocked yard": True}, seq=8)
    courier.observe({"blocked yard": False, "blocked lab": True}, seq=7)

    assert courier.believes("blocked yard") is True
    assert courier.believes("blocked lab") is True


def test_a_late_reading_does_not_undo_an_effect(courier):
    courier.finish(seq=5)
    courier.observe({"position": "dock"}, seq=4)

    assert courier.believes("position") == "hall"


def test_a_new_boot_resets_the_sequence_and_brings_a_survey(courier):
    courier.observe({"blocked yard": True}, seq=8, boot="a")
    senses = len(courier.all("sense"))

    courier.observe({"blocked yard": False}, seq=1, boot="b")

    assert courier.believes("blocked yard") is False
    assert [sense["variables"] for sense in courier.all("sense")[senses:]] == [[]]
    assert courier.last("query")["id"] == courier.last("command")["id"]


def test_expiry_follows_the_robots_clock(courier):
    assert courier.last("command")["expires"] == 30

    courier.finish({"position": "hall", "battery": 95}, time=5000)

    assert courier.last("command")["expires"] == 5030


def test_objects_arrive_and_leave_with_their_facts(courier):
    courier.observe({"at vial yard": True}, objects={"parcel": ["vial"], "planet": ["mars"]})
    assert courier.believes("at vial yard") is True

    courier.tell("observe", forget=["vial"])
    courier.observe({"at vial yard": True})

    assert courier.believes("at vial yard") is False
    assert [event["key"] for event in courier.events("fact-dropped")] == ["mars", "at vial yard"]


def test_a_repeated_message_with_an_old_time_does_not_make_commands_expire(courier):
    courier.observe({"blocked lab": False}, time=5000)
    courier.wait(20)
    courier.finish({"position": "hall", "battery": 95}, time=5001)

    assert courier.last("command")["expires"] == 5050


def test_a_reconnect_does_not_let_late_readings_in(courier):
    courier.observe({"blocked yard": True}, seq=10)
    courier.feed(Connected())
    courier.observe({"blocked yard": False}, seq=3)

    assert courier.believes("blocked yard") is True


def test_a_robot_with_no_boot_that_counts_from_one_again_is_believed_once_surveyed(courier):
    courier.observe({"blocked yard": True}, seq=10)
    courier.tell("robot", status="online")
    courier.answer({"blocked yard": False}, seq=1)

    assert courier.believes("blocked yard") is False
