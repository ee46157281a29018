"""From a device's messages to facts."""

import random

import pytest
from switchroom import Switchroom

from gda.runtime.mapping import listening, routes

GARDEN = """
types: {planter: bed}
objects: {bed: [north, south], planter: [pot], weather: [sunny, Heavy-Rain]}
variables:
  moisture: {args: [bed], value: number}
  dry: {args: [bed]}
  reachable: {args: [bed]}
  sky: {value: weather}
  wind: {value: number, max_age: 60s}
"""


def garden(*facts, more="", also=""):
    entries = ", ".join("{" + fact + "}" for fact in facts)
    return Switchroom(
        GARDEN, f"mqtt: {{devices: {{probes: {{facts: [{entries}], {more}}}}}}}\n{also}"
    )


MOISTURE = "fact: moisture $bed, topic: beds/$bed"
DRY = "fact: dry $bed, topic: beds/$bed"


@pytest.mark.parametrize(
    "payload", [b"41.5", b" 41.5\r\n", b"\xef\xbb\xbf41.5", b'"41.5"', b"4.15e1", b"41.500000\0"]
)
def test_a_bare_number_is_read_however_it_is_sent(payload):
    room = garden(MOISTURE)
    room.say("beds/south", payload)
    assert (room["moisture south"], room["moisture north"], room.ignored) == (41.5, None, [])


TRUTHS = dict.fromkeys(["ON", "on\n", "True", "1", "1.0", '"yes"'], True)
TRUTHS |= {"OFF": False, "false": False, "0": False, "unavailable": None, "null": None}


@pytest.mark.parametrize(("payload", "truth"), TRUTHS.items())
def test_the_usual_words_for_true_and_false_need_no_map(payload, truth):
    room = garden(DRY)
    room.say("beds/north", "ON" if truth is not True else "OFF")
    room.say("beds/north", payload)
    assert room["dry north"] is truth


@pytest.mark.parametrize(
    "path", ["soil.rows[1].v", "soil.rows.1.v", "$.soil.rows[1].v", "soil[\"rows\"][1]['v']"]
)
def test_a_path_leads_into_json(path):
    room = garden(
        f"{MOISTURE}, path: '{path.replace(chr(39), chr(39) * 2)}', scale: 0.1, offset: -5"
    )
    room.say("beds/north", {"soil": {"rows": [{"v": 1}, {"v": "372"}]}})
    assert room["moisture north"] == 32.2


def test_an_object_may_be_named_in_the_path_or_the_payload():
    room = garden(
        "fact: moisture $bed, topic: all, path: $bed.wet",
        "fact: dry $bed, topic: radio/+, path: dry, match: {id: $bed}",
        more="names: {north: 17}",
    )
    room.say("all", {"17": {"wet": 3}, "pot": {"wet": 4}})
    room.say("radio/433", {"id": 17, "dry": 1})
    room.say("radio/433", {"id": 18, "dry": 0})
    assert room.observed == [{"moisture north": 3, "moisture pot": 4}, {"dry north": True}]


def test_a_value_is_an_object_by_its_name_in_any_case_or_by_the_map():
    room = garden("fact: sky, topic: sky, map: {800: sunny, fault: unknown}")
    for said, meant in ("heavy-rain", "Heavy-Rain"), ("800.0", "sunny"), ("FAULT", None):
        room.say("sky", said)
        assert room["sky"] == meant
    room.say("sky", "suny")
    assert room.ignored == ["sky: no weather is called 'suny'; did you mean 'sunny'?"]


def test_otherwise_takes_all_that_the_map_leaves():
    room = garden(f"{DRY}, path: alarm, map: {{drought: true}}, otherwise: false")
    seen = []
    for alarm in "Drought", "on", "drought", "", "drought", None:
        room.say("beds/north", {"alarm": alarm})
        seen.append(room["dry north"])
    assert seen == [True, False, True, False, True, None]


@pytest.mark.parametrize("side", ["above", "below"])
def test_a_threshold_switches_as_a_schmitt_trigger_does(side):
    room, draw = garden(f"{DRY}, scale: 0.5, {side}: 10, hysteresis: 3"), random.Random(1)
    rises, falls = (10, 7) if side == "above" else (-10, -13)
    state = False
    for _ in range(500):
        reading = draw.randrange(10, 30)
        level = reading / 2 if side == "above" else -reading / 2
        state = True if level > rises else False if level <= falls else state
        room.say("beds/north", reading)
        assert room["dry north"] is state


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ('"wet"', "moisture north: 'wet' is not a number"),
        ("true", "moisture north: 'true' is not a number"),
        ("1e999", "moisture north: 'inf' is not a number"),
        ("[1]", "moisture north: '[1]' is more than one value; choose one with 'path'"),
    ],
)
def test_a_bad_value_costs_only_its_own_fact_and_is_traced_once(bad, reason):
    room = garden(f"{MOISTURE}, path: m", f"{DRY}, path: d")
    room.say("beds/north", {"m": 5, "d": False})
    for _ in range(3):
        room.say("beds/north", f'{{"m": {bad}, "d": true}}')
    assert (room["moisture north"], room["dry north"], room.ignored) == (5, True, [reason])


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b"", "it is empty"),
        (b'{"m": 4', "'{\"m\": 4' is not JSON"),
        (b"\xff\xfe", "it is not UTF-8 text"),
        (b"[" * 100_000, "is not JSON"),
        (b" " * 2**21, "larger than the limit of 1 MB"),
    ],
    ids=range(5),
)
def test_a_bad_payload_leaves_the_last_value(payload, reason):
    room = garden(f"{MOISTURE}, path: m")
    room.say("beds/north", {"m": 5})
    room.say("beds/north", payload)
    assert room["moisture north"] == 5
    assert len(room.ignored) == 1 and reason in room.ignored[0]


@pytest.mark.parametrize("payload", ["nan", "NaN\n", "-nan"])
def test_a_sensor_that_says_nan_has_no_value(payload):
    room = garden(MOISTURE, f"{DRY}/json, path: m, below: 30")
    for topic, text in ("beds/north", "%s"), ("beds/north/json", '{"m": %s}'):
        room.say(topic, text % 5)
        room.say(topic, text % (payload if text == "%s" else "NaN"))
    assert (room["moisture north"], room["dry north"], room.ignored) == (None, None, [])


def test_a_value_confirms_nothing_once_the_device_has_said_something_unreadable():
    room = garden(f"{DRY}, map: {{parched: true, moist: false}}")
    room.say("beds/north", "moist")
    room.say("beds/north", "drying")
    assert (room.sense("dry north"), room["dry north"]) == ({}, False)
    room.say("beds/north", "moist")
    assert (room.old, room.sense("dry north")) == (set(), {"dry north": False})


@pytest.mark.parametrize(
    ("table", "value"), [("{true: false, false: true}", False), ("{jammed: unknown}", True)]
)
def test_the_usual_words_apply_only_if_the_map_gives_no_truths_of_its_own(table, value):
    room = garden(f"{DRY}, map: {table}")
    room.say("beds/north", "ON")
    assert (room["dry north"], bool(room.ignored)) == (value, not value)


def test_a_first_message_with_nothing_that_is_mapped_is_traced():
    room = garden(f"{MOISTURE}, path: Humidity")
    room.say("beds/north", {"AM2301": {"Humidity": 5}})
    assert room.ignored == ["moisture north: it has no 'Humidity'; choose from AM2301"]


def test_a_late_message_is_dropped_aloud_though_it_also_says_online():
    more = "sequence: n, availability: {topic: beds/$bed, path: link}"
    room = garden(f"{MOISTURE}, path: m", more=more)
    for n in 2, 1:
        room.say("beds/north", {"m": n, "n": n, "link": "online"})
    assert room["moisture north"] == 2
    assert room.ignored == ["its 'sequence' is lower than one already heard"]
    room.say("beds/north", "offline")
    assert room["moisture north"] is None


def test_a_missing_key_is_no_reading_and_only_a_likely_slip_is_traced():
    room = garden(f"{MOISTURE}, path: moistrue", f"{DRY}, path: alarm")
    room.say("beds/north", {"moisture": 5})
    room.say("beds/east", {"moisture": 5})
    room.say("beds/east", {"moisture": 6})
    assert room.observed == []
    assert room.ignored == [
        "moisture north: it has no 'moistrue'; did you mean 'moisture'?",
        "no bed is called 'east'; if it is one, list it under 'objects' or 'names'",
    ]


def test_names_with_spaces_capitals_and_slashes_are_mapped_to_objects():
    room = garden(f"{MOISTURE}/state", more="names: {north: Yard/North bed, south: South}")
    assert room.board.topics == ["beds/+/state", "beds/Yard/North bed/state"]
    for name, value in ("Yard/North bed", 1), ("South", 2), ("south", 3):
        room.say(f"beds/{name}/state", value)
    assert room.observed == [{"moisture north": 1}, {"moisture south": 2}]


def test_a_capture_may_be_part_of_a_level_and_of_a_narrower_type():
    room = garden(
        "fact: moisture $b, topic: 'tele/probe_${b}_1/$$raw'", more="params: {b: planter}"
    )
    room.say("tele/probe_north_1/$raw", 1)
    room.say("tele/probe_pot_1/$raw", 2)
    assert room.observed == [{"moisture pot": 2}]


def test_a_repeat_is_not_passed_on_unless_the_agent_needs_it():
    room = garden(MOISTURE, "fact: wind, topic: wind")
    for _ in range(3):
        room.say("beds/north", 5)
        room.say("wind", 2)
    assert room.observed == [{"moisture north": 5}, *[{"wind": 2}] * 3]
    room.beliefs.set(("moisture", "north"), 9.0)  # As an operator may have it.
    room.say("beds/north", 5)
    assert room["moisture north"] == 5


def test_an_event_lasts_its_time_and_a_retained_one_is_over():
    room = garden(f"{DRY}, lasts: 2s")
    room.say("beds/south", "ON", retained=True)
    room.say("beds/north", "ON")
    room.wait(1.5)
    room.say("beds/north", "ON")
    room.wait(1.5)
    assert room.sense("dry north", "dry south") == {"dry north": True, "dry south": False}
    room.wait(1)
    assert room["dry north"] is False


def test_a_late_message_is_known_by_its_sequence_until_the_device_has_restarted():
    room = garden(f"{MOISTURE}, path: m", more="sequence: Time")
    room.say("beds/north", {"m": 2, "Time": "2027-01-03T10:00:02"})
    room.say("beds/north", {"m": 1, "Time": "2027-01-03T10:00:01"})
    assert room["moisture north"] == 2
    room.wait(61)
    room.say("beds/north", {"m": 0, "Time": "1970-01-01T00:00:09"})
    assert room["moisture north"] == 0


def test_a_symmetric_fact_is_heard_both_ways_round():
    also = "variables: {piped: {args: [bed, bed], symmetric: true}}"
    room = garden("fact: piped $a $b, topic: pipes/$a/$b", also=also)
    room.say("pipes/south/north", "ON")
    facts = room.sense()
    assert [key for key in facts if facts[key]] == ["piped south north", "piped north south"]


class TestFreshness:
    def test_what_has_not_been_heard_is_unknown_and_not_false_unless_the_file_says(self):
        room = garden(DRY, also="initial: [dry north, not dry south]")
        assert room.sense() == {"dry pot": None}
        assert (room["dry north"], room["dry south"], room.now) == (True, False, 1002)

    def test_a_survey_waits_only_until_all_is_heard_and_only_once_for_a_silent_device(self):
        room = garden("fact: sky, topic: sky", "fact: wind, topic: wind, get: wind/get")
        survey = room.ask()
        room.say("sky", "sunny")
        assert room.status(survey) == "running"
        room.say("wind", 3)
        assert room.results[survey]["facts"] == {"sky": "sunny", "wind": 3}
        assert (room.sense(), room.now) == ({"sky": "sunny"}, 1002)
        assert (room.sense(), room.now) == ({"sky": "sunny"}, 1002)
        assert (room["wind"], len(room.sent("wind/get"))) == (3, 3)

    def test_a_retained_value_is_believed_but_confirms_nothing_until_it_is_heard_again(self):
        room = garden(MOISTURE)
        room.say("beds/north", 5, retained=True)
        assert "moisture north" not in room.sense()
        assert (room["moisture north"], room.old) == (5, {"moisture north"})
        room.say("beds/north", 5)
        assert (room.old, room.sense("moisture north")) == (set(), {"moisture north": 5})

    @pytest.mark.parametrize(("policy", "answer"), [("trust", 5), ("ignore", None)])
    def test_a_retained_value_may_be_trusted_or_ignored(self, policy, answer):
        room = garden(f"{MOISTURE}, retained: {policy}")
        room.say("beds/north", 5, retained=True)
        assert room.sense("moisture north") == {"moisture north": answer}

    def test_all_that_was_heard_before_a_reconnection_is_old(self):
        room = garden(MOISTURE)
        room.say("beds/north", 5)
        room.board.disconnected()
        room.board.connected()
        assert (room.sense("moisture north"), room["moisture north"]) == ({}, 5)

    def test_answering_from_memory_does_not_make_a_value_younger(self):
        room = garden("fact: wind, topic: wind")
        room.say("wind", 3)
        room.wait(59)
        assert room.sense("wind") == {"wind": 3}
        room.wait(1.5)
        assert room["wind"] is None

    def test_facts_that_share_a_get_ask_once(self):
        get = "get: {topic: beds/$bed/get, payload: {all: true}}"
        room = garden(f"{MOISTURE}, path: m, {get}", f"{DRY}, path: d, {get}")
        room.ask("moisture pot", "dry pot")
        assert room.published == [("beds/pot/get", '{"all": true}', 0)]


class TestAvailability:
    WATCHED = "availability: [bridge, beds/$bed/lwt], online: reachable $bed"

    @pytest.mark.parametrize("offline", ["Offline", '{"state": "offline"}', "lost", "0"])
    def test_an_offline_device_has_unknown_facts_and_holds_up_no_other(self, offline):
        room = garden(DRY, more=self.WATCHED)
        room.say("beds/north", "ON")
        room.say("beds/south", "OFF")
        room.say("beds/north/lwt", offline)
        assert (room["dry north"], room["reachable north"]) == (None, False)
        assert room.sense("dry north", "dry south") == {"dry north": None, "dry south": False}
        assert room.now == 1000
        room.say("bridge", offline)
        assert (room["dry south"], room["reachable south"]) == (None, False)

    def test_the_retained_state_of_an_offline_device_is_never_believed(self):
        room = garden(f"{DRY}, retained: trust", more=self.WATCHED)
        room.say("beds/north", "ON", retained=True)
        room.say("beds/north/lwt", "offline", retained=True)
        room.sense()
        assert not any(facts.get("dry north") for facts in room.observed)

    def test_a_retained_online_counts_only_with_a_sign_of_life(self):
        room = garden(f"{DRY}, get: beds/$bed/get", more=self.WATCHED)
        for bed in "north", "south":
            room.say(f"beds/{bed}/lwt", "online", retained=True)
            room.say(f"beds/{bed}", "ON", retained=True)
        room.ask()
        room.wait(1)
        assert room["reachable north"] is not True
        room.say("beds/south", "ON")
        room.wait(1)
        assert (room["reachable north"], room["dry north"]) == (False, None)
        assert (room["reachable south"], room["dry south"]) == (True, True)
        room.wait(600)
        assert 10 < len(room.sent("beds/north/get")) < 20
        room.say("beds/north", "OFF")
        assert (room["reachable north"], room["dry north"]) == (True, False)

    def test_a_device_that_comes_back_is_asked_and_what_it_said_just_before_counts(self):
        room = garden(f"{DRY}, get: beds/$bed/get", f"{MOISTURE}/m", more=self.WATCHED)
        room.sense()
        room.say("beds/north/lwt", "init")
        room.say("beds/north/m", 5)
        assert room["moisture north"] is None
        room.published.clear()
        room.say("beds/north/lwt", "ready")
        assert (room["moisture north"], room.old, room.sent("beds/north/get")) == (5, set(), [""])

    def test_a_device_with_only_a_last_will_is_back_when_it_speaks_again(self):
        room = garden(DRY, more=self.WATCHED)
        room.sense()
        room.say("bridge", "offline")
        room.say("beds/north", "ON")  # It was on its way.
        assert room["dry north"] is None
        room.wait(3)
        room.say("beds/north", "ON")
        assert room["dry north"] is True

    def test_a_device_may_have_its_own_words(self):
        room = garden(DRY, more="availability: {topic: link, path: up, online: [GOOD, fair]}")
        room.say("beds/north", "ON")
        room.say("link", {"up": "Fair"})
        assert room["dry north"] is True
        room.say("link", {"up": "poor"})
        assert room["dry north"] is None


class TestObjectsThatComeAndGo:
    def test_a_topic_is_heard_once_its_object_exists_and_no_longer_when_it_is_forgotten(self):
        room = garden(MOISTURE)
        room.say("beds/east", 1)
        room.model.vocabulary.add_object(room.beliefs, "east", "bed")
        room.beliefs.commit()
        room.say("beds/east", 2)
        room.beliefs.remove({"east"})
        room.beliefs.commit()
        room.say("beds/east", 3)
        assert room.observed == [{"moisture east": 2}]
        assert "moisture east" not in room.sense()

    def test_a_forgotten_object_leaves_nothing_behind(self):
        room = garden(MOISTURE, more="availability: beds/$bed/lwt")
        room.say("beds/north/lwt", "offline")
        room.beliefs.remove({"north"})
        room.wait(0)
        room.model.vocabulary.add_object(room.beliefs, "north", "bed")
        room.wait(0)
        room.say("beds/north", 2)
        assert room["moisture north"] == 2

    def test_a_new_object_is_asked_after_and_until_then_its_facts_are_unknown(self):
        room = garden(f"{DRY}, get: beds/$bed/get")
        room.model.vocabulary.add_object(room.beliefs, "east", "bed")
        room.wait(0)
        assert (room["dry east"], room.published) == (None, [("beds/east/get", "", 0)])

    def test_discovery_takes_only_proper_names_that_come_with_a_reading(self, monkeypatch):
        monkeypatch.setattr(listening, "MOST_DISCOVERED", 2)
        room = garden(f"{MOISTURE}, path: m", more="discover: true, availability: beds/$bed/lwt")
        room.say("beds/west/lwt", "offline", retained=True)
        for name in "two words", "sunny", "east", "west", "third":
            room.say("beds/lamp", {"state": "ON"})
            room.say(f"beds/{name}", {"m": 1})
        assert room.beliefs.members("bed") == ["north", "south", "pot", "east", "west"]
        assert (room["moisture east"], room["moisture west"]) == (1, None)
        assert room.ignored[-1] == "2 objects have been discovered already"

    def test_endless_strange_topics_take_bounded_memory(self, monkeypatch):
        monkeypatch.setattr(routes, "MOST_TOPICS", 10)
        room = garden(MOISTURE)
        for i in range(100):
            room.say(f"beds/x{i}", 1)
        room.say("beds/x0", 1)
        assert len(room.ignored) == 101  # It has forgotten that it complained.
