"""Several devices and a native robot as one robot."""

import itertools

from paho.mqtt.client import topic_matches_sub
from switchroom import Switchroom, knowledge

from gda.assembly.lint import lint
from gda.runtime.devices.device import Device
from gda.runtime.devices.filters import covers, fewest
from gda.runtime.transport import Message

SITE = """
objects: {door: [front, back]}
variables: {open: {args: [door]}, parked: {}, charged: {}}
actions:
  open: {params: {d: door}, effects: [open $d]}
  park: {effects: [parked]}
  charge: {effects: [charged]}
"""
DOORS = """
mqtt:
  devices:
    doors:
      facts: [{fact: open front, topic: front}]
      actions: {open front: {topic: front/set}}
"""


class Van(Device):
    topics, actions, variables = ["van/#"], ["park"], ["parked"]

    def start(self, id_, action, args):
        pass

    def stop(self, id_):
        self.conclude(id_, "cancelled")

    def sense(self, id_, keys):
        self.asked = id_

    def receive(self, topic, payload, retained):
        self.answer(self.asked, facts={"parked": True})


def from_robot(room, id_, status="succeeded", **facts):
    facts = {key.replace("_", " "): value for key, value in facts.items()}
    return room.board.from_robot(Message("result", {"id": id_, "status": status, "facts": facts}))[
        1
    ]


def test_each_action_goes_to_its_device_and_the_rest_to_the_native_robot():
    room, taken = Switchroom(SITE, DOORS, kinds=[Van]), {}
    for step in "open front", "open back", "park", "charge":
        id_ = room.do(step)
        room.cancel(id_)
        taken[step] = room.was_taken, room.status(id_)
    assert taken == {
        "open front": (True, "running"),
        "open back": (False, "running"),
        "park": (True, "cancelled"),
        "charge": (False, "running"),
    }
    assert room.sent("front/set") == [""]


def test_after_a_restart_a_query_is_routed_by_its_action():
    room = Switchroom(SITE, DOORS, kinds=[Van])
    assert (room.status(room.request("query", "park")), room.was_taken) == ("unknown?", True)
    assert (room.status(room.request("query", "charge")), room.was_taken) == ("running", False)


def test_a_survey_ends_with_its_last_answer_and_a_device_has_the_last_word_on_its_facts():
    room = Switchroom(SITE, DOORS, kinds=[Van])
    survey = room.ask()
    assert not room.was_taken
    room.say("front", "ON")
    passed_on = from_robot(room, survey, open_front=False, open_back=True)
    assert (passed_on["status"], passed_on["facts"]) == ("running", {"open back": True})
    room.request("sense", id_=survey)
    assert (room.was_taken, room.status(survey), room["open front"]) == (True, "running", True)
    room.say("van/state", "")
    assert (room.status(survey), room["parked"]) == ("succeeded", True)


def test_a_sense_troubles_only_those_who_have_its_facts():
    room = Switchroom(SITE, DOORS, kinds=[Van])
    room.say("front", "ON")
    assert (room.sense("open front"), room.was_taken) == ({"open front": True}, True)
    mixed = room.ask("open front", "charged")
    assert (room.status(mixed), room.was_taken) == ("running", False)
    assert room.latest["variables"] == ["charged"]
    assert from_robot(room, mixed, charged=True)["status"] == "succeeded"
    assert from_robot(room, room.ask("parked", "charged"), "failed")["status"] == "failed"


def test_with_no_native_robot_nothing_waits_for_one():
    room = Switchroom(SITE, DOORS, "mqtt: {native: false}")
    assert room.sense("charged") == {}
    assert room.results[room.do("charge")]["reason"] == "no device is mapped to carry it out"
    assert room.status(room.request("query")) == "unknown"


def test_check_says_what_has_no_owner():
    def warnings(more):
        return [str(w).split("\n")[0].split(";")[0] for w in lint(knowledge(SITE, DOORS, more))]

    waits = "so the agent will wait for a native robot"
    assert warnings("{}") == [
        f"home.yaml:6:3: warning: no device carries out 'park', {waits}",
        f"home.yaml:7:3: warning: no device carries out 'charge', {waits}",
    ]
    assert warnings("mqtt: {native: true}") == []
    assert warnings("mqtt: {native: false}")[1:] == [
        "home.yaml:7:3: warning: no device carries out 'charge', so it will fail",
        "home.yaml:3:35: warning: no device reports 'parked'",
        "home.yaml:3:47: warning: no device reports 'charged'",
    ]


def test_filters_match_as_paho_has_it_and_dropping_some_loses_no_topic():
    def spell(words, most):
        return ["/".join(p) for n in range(1, most + 1) for p in itertools.product(words, repeat=n)]

    topics = spell(["a", "$b", ""], 4)
    filters = spell(["a", "$b", "+"], 3) + ["#"] + [f"{f}/#" for f in spell(["a", "$b", "+"], 2)]
    fitting = {f: {t for t in topics if topic_matches_sub(f, t)} for f in filters}
    assert fitting == {f: {t for t in topics if covers(f, t)} for f in filters}
    for a, b in itertools.combinations(filters, 2):
        assert set().union(*[fitting[f] for f in fewest([a, b])]) == fitting[a] | fitting[b]
    assert fewest(["a/b", "a/+", "a/+", "c"]) == ["a/+", "c"]
