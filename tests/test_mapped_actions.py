"""Actions on devices that have no ids. A status that ends in `?` is uncertain."""

import json
import random

import pytest
from switchroom import Switchroom

import gda

HOME = """
objects: {room: [hall, den], mode: [docked, idle, cleaning, error]}
variables:
  lit: {args: [room]}
  open: {}
  status: {value: mode}
  doses: {value: number}
  east: {args: [room], value: number, internal: true}
  cleaned: {args: [room], internal: true}
actions:
  light: {params: {room: room}, effects: [lit $room], repeatable: true}
  unlatch: {effects: [open], timeout: 30s}
  clean: {params: {room: room}, effects: [cleaned $room, status = docked], timeout: 10min}
  dose: {effects: [doses += 1]}
  send: {params: {room: room, n: number}}
initial: [east den = 2.5]
"""
FACTS = """
mqtt:
  native: false
  devices:
    home:
      availability: lwt
      facts:
        - {fact: lit $room, topic: lit/$room, get: lit/$room/get}
        - {fact: open, topic: door}
        - {fact: status, topic: status}
        - {fact: doses, topic: doses}
"""
LIGHT = "light: {topic: lit/$room/set, payload: ON}"
UNLATCH = "unlatch: {topic: door/set}"
DOSE = "dose: {topic: dose, reply: {topic: dosed, match: ok}, failure: {topic: fault, path: why}}"
CLEAN = """clean: {topic: go, payload: $room, until: [status = docked], busy: [status = cleaning],
  fails: [status = error], cancel: {topic: halt}}"""
ALARMED = HOME.replace("+= 1]", "+= 1], repeatable: true")
ALARMED += "rules: {alarm: {when: [open], do: [dose]}}"


def home(action, more="", **heard):
    room = Switchroom(
        HOME, FACTS, f"mqtt: {{devices: {{home: {{actions: {{{action}}}, {more}}}}}}}"
    )
    for topic, payload in heard.items():
        room.say(topic, payload)
    return room


class TestMessages:
    @pytest.mark.parametrize(
        ("written", "sent"),
        [
            ("""'{"to": "$room", "n": $n}'""", {"to": "den", "n": 7}),
            (
                """'{"to": $room, "n": "$n", $n: "$$5 for ${room}s"}'""",
                {"to": "den", "n": "7", "7": "$5 for dens"},
            ),
            ("{to: $room, n: $n, s: '$n'}", {"to": "den", "n": 7, "s": "7"}),
            (
                '{"a": ON, b: 1.5, c: "1.5", d: True, e: 007, f: , g: [1, go $room]}',
                {
                    "a": "ON",
                    "b": 1.5,
                    "c": "1.5",
                    "d": True,
                    "e": "007",
                    "f": None,
                    "g": [1, "go den"],
                },
            ),
            ("[$n]", [7]),
        ],
    )
    def test_json_may_be_written_as_text_or_as_yaml(self, written, sent):
        room = home(f"send: {{topic: out, payload: {written}, confirm: false}}")
        assert room.status(room.do("send den 7")) == "succeeded"
        assert [json.loads(text) for text in room.sent("out")] == [sent]

    def test_a_payload_from_python_keeps_its_types(self):
        payload = {"n": "$n", "on": True, "code": "5", "level": 5}
        entry = {"actions": {"send": {"topic": "out", "payload": payload, "confirm": False}}}
        sections = {"actions": {"send": {"params": {"n": "number"}}}}
        known = gda.define(**sections, mqtt={"devices": {"one": entry}})
        room = Switchroom("actions: {send: {params: {n: number}}}", kinds=known.devices)
        room.do("send 1798900030500")
        assert json.loads(room.sent("out")[0]) == payload | {"n": 1798900030500}

    def test_any_name_stays_one_piece_of_text_in_json(self):
        draw = random.Random(0)
        for _ in range(20):
            name = "a" + "".join(draw.choices('"\\{}[],:$+#/ é\n\t', k=8)) + "z"
            entry = (
                """send: {topic: out, payload: '{"a": "<$room>", "b": $room}', confirm: false}"""
            )
            device = f"names: {{den: {json.dumps(name)}}}, actions: {{{entry}}}"
            room = Switchroom(HOME, "mqtt: {devices: {d: {" + device + "}}}")
            room.do("send den 1")
            assert json.loads(room.sent("out")[0]) == {"a": f"<{name}>", "b": name}

    @pytest.mark.parametrize("step", ["send a/# 1", "send + 1", "send den 1e30"])
    def test_no_argument_gets_a_wildcard_or_a_level_into_a_topic(self, step):
        room = home("send: {topic: out/$room/$n, confirm: false}")
        assert (room.status(room.do(step)), room.published) == ("failed", [])

    def test_let_works_out_numbers_from_arguments_and_beliefs(self):
        let = "let: {x: east $room * 10, raw: round $n * 2.54}"
        room = home(f"send: {{{let}, topic: out, payload: $x $raw, confirm: false}}")
        room.do("send den 30")
        assert room.sent("out") == ["25 76"]
        assert room.results[room.do("send hall 30")]["reason"] == "the value of $x is unknown"

    def test_a_command_goes_out_once_and_may_be_doubled_only_if_it_is_repeatable(self):
        room = home(f"{LIGHT}, {UNLATCH}")
        room.do("light den")
        unlatch = room.do("unlatch")
        room.request("command", "unlatch", unlatch)
        room.board.disconnected()
        room.board.connected()
        room.wait(100)
        commands = [sent for sent in room.published if sent[0].endswith("set")]
        assert commands == [("lit/den/set", "ON", 1), ("door/set", "", 0)]

    def test_the_agent_does_not_hear_its_own_command_as_state(self):
        room = home("light den: {topic: lit/den, payload: ON}")
        light = room.do("light den")
        room.say("lit/den", "ON")
        assert (room.status(light), room["lit den"]) == ("running", False)
        assert room.ignored == ["the agent publishes here, so it is not the device"]


class TestEndingByState:
    def test_it_is_done_when_its_effects_are_reported(self):
        room = home(LIGHT)
        light = room.do("light den")
        room.say("lit/hall", "ON")
        room.say("lit/den", "OFF")
        assert room.status(light) == "running"
        room.say("lit/den", "ON")
        assert (room.status(light), room.results[light]["facts"]) == (
            "succeeded",
            {"lit den": True},
        )

    def test_neither_an_earlier_nor_a_retained_report_ends_it_but_asking_does(self):
        room = home(LIGHT)
        room.say("lit/hall", "ON")
        hall, den = room.do("light hall"), room.do("light den")
        room.say("lit/den", "ON", retained=True)
        room.wait(2)
        assert (room.status(hall), room.status(den)) == ("running", "running")
        assert room.sent("lit/hall/get") == [""]
        room.say("lit/hall", "ON")
        assert room.status(hall) == "succeeded"

    @pytest.mark.parametrize("before", [{"status": "docked"}, {}])
    def test_a_state_that_may_have_held_before_must_be_left_first(self, before):
        room = home("clean: {topic: go, until: [status = docked]}", **before)
        clean = room.do("clean den")
        room.say("status", "docked")
        assert room.status(clean) == "running"
        room.say("status", "cleaning")
        room.say("status", "docked")
        assert room.status(clean) == "succeeded"

    def test_with_busy_a_device_that_never_began_has_not_finished(self):
        room = home(CLEAN, status="idle")
        clean = room.do("clean den")
        room.say("status", "docked")
        room.wait(9)
        assert room.status(clean) == "running"
        room.wait(1)
        assert (room.status(clean), room.results[clean]["reason"]) == (
            "failed?",
            "home has not begun",
        )

    def test_its_effect_may_be_that_another_device_is_online(self):
        room = Switchroom("""
            variables: {up: {}}
            actions: {wake: {effects: [up]}}
            mqtt:
              devices:
                router: {actions: {wake: {topic: wol}}}
                server: {availability: lwt, online: up}
        """)
        room.say("lwt", "offline", retained=True)
        wake = room.do("wake")
        assert room.status(wake) == "running"
        room.say("lwt", "online")
        assert room.status(wake) == "succeeded"

    def test_a_count_is_compared_with_what_it_was_at_the_start(self):
        room = home("dose: {topic: dose, let: {n: doses + 1}, until: [doses >= $n]}", doses=4)
        dose = room.do("dose")
        room.say("doses", 4)
        assert room.status(dose) == "running"
        room.say("doses", 5)
        assert room.results[dose]["facts"] == {"doses": 5}

    def test_a_new_fault_fails_it_and_an_old_one_only_if_the_command_does_not_clear_it(self):
        room = home(CLEAN, status="error")
        clean = room.do("clean den")
        room.say("status", "error")
        room.say("status", "cleaning")
        assert room.status(clean) == "running"
        room.say("status", "error")
        assert room.results[clean]["reason"] == "home reports status = error"
        again = room.do("clean den")
        room.wait(2)
        room.say("status", "error")
        assert room.status(again) == "failed"


class TestEndingByReply:
    def test_only_a_fitting_reply_that_is_not_retained_ends_it(self):
        room = home(DOSE)
        dose = room.do("dose")
        room.say("dosed", "ok", retained=True)
        room.say("dosed", "busy")
        assert room.status(dose) == "running"
        room.say("dosed", "OK\n")
        assert room.status(dose) == "succeeded"

    def test_a_failure_gives_its_reason(self):
        room = home(DOSE)
        dose = room.do("dose")
        room.say("fault", {"why": "the tank is empty"})
        assert room.status(dose) == "failed"
        assert room.results[dose]["reason"] == "home says 'the tank is empty'"

    @pytest.mark.parametrize("nothing", [None, False, "", 0, "None", []])
    def test_an_empty_error_is_no_failure_and_done_false_is_no_reply(self, nothing):
        ends = "reply: {topic: r, path: done}, failure: {topic: r, path: error}"
        room = home(f"dose: {{topic: dose, {ends}}}")
        dose = room.do("dose")
        room.say("r", {"done": False, "error": nothing})
        assert room.status(dose) == "running"
        room.say("r", {"done": True, "error": nothing})
        assert room.status(dose) == "succeeded"

    def test_match_may_ask_for_false(self):
        room = home(
            "dose: {topic: dose, reply: r/a, failure: {topic: r/b, path: ok, match: false}}"
        )
        dose = room.do("dose")
        room.say("r/b", {"ok": False})
        assert room.status(dose) == "failed"

    @pytest.mark.parametrize(("topic", "status"), [("ack", "succeeded"), ("fault", "failed?")])
    def test_one_message_does_not_end_both_an_action_and_an_abort(self, topic, status):
        ends = "reply: ack, failure: fault"
        entries = f"dose: {{topic: a, {ends}}}, send: {{topic: b, {ends}}}"
        room = Switchroom(ALARMED, FACTS, "mqtt: {devices: {home: {actions: {" + entries + "}}}}")
        send, abort = room.do("send den 1"), room.do("dose")
        room.say(topic, "E4")
        assert (room.status(send), room.status(abort)) == ("running", status)

    @pytest.mark.parametrize("replies", [True, False])
    def test_the_reply_to_an_action_that_was_given_up_does_not_end_the_next(self, replies):
        room = home("unlatch: {topic: door/set, reply: ack}, send: {topic: out, reply: ack}")
        room.cancel(first := room.do("unlatch"))
        room.wait(2)
        second = room.do("send den 1")
        room.wait(20)
        assert (room.status(first), room.sent("out")) == ("cancelled?", [])
        if replies:
            room.say("ack", "")
        room.wait(4 if replies else 8)
        assert (room.status(second), room.sent("out")) == ("running", [""])

    def test_a_repeatable_action_waits_out_a_doubled_reply_if_no_fact_would_show_it_up(self):
        section = "mqtt: {devices: {home: {actions: {chime: {topic: a, reply: ack}}}}}"
        room = Switchroom(HOME, FACTS, "actions: {chime: {repeatable: true}}", section)
        room.do("chime")
        room.say("ack", "ok")
        second = room.do("chime")
        room.say("ack", "ok")
        room.wait(2)
        assert (room.status(second), room.sent("a")) == ("running", ["", ""])

    @pytest.mark.parametrize("second", ["2027-01-03T10:00:02", 1798970402])
    def test_a_reply_may_come_in_the_same_second_as_a_reading(self, second):
        more = "sequence: Time, facts: [{fact: doses, topic: count, path: n}]"
        section = f"mqtt: {{devices: {{d: {{actions: {{dose: {{topic: a, reply: b}}}}, {more}}}}}}}"
        room = Switchroom(HOME, section)
        room.say("count", {"n": 1, "Time": second})
        first = room.do("dose")
        room.say("b", {"Time": second})
        again = room.do("dose")
        room.say("b", {"Time": second})
        assert (room.status(first), room.status(again)) == ("succeeded", "running")

    def test_a_doubled_reply_does_not_end_the_next_action(self):
        room = home(DOSE)
        room.do("dose")
        room.say("dosed", "ok")
        second = room.do("dose")
        room.wait(1)
        room.say("dosed", "ok")
        room.wait(1)
        assert (room.status(second), len(room.sent("dose"))) == ("running", 2)

    def test_other_chatter_does_not_hide_that_a_reply_may_be_doubled(self):
        room = home(DOSE)
        room.say("dosed", "ok")
        for _ in range(100):
            room.say("dosed", "busy")
        room.do("dose")
        assert room.sent("dose") == []

    def test_one_that_is_cancelled_while_it_waits_its_turn_is_never_sent(self):
        room = home(DOSE)
        room.do("dose")
        room.say("dosed", "ok")
        room.cancel(second := room.do("dose"))
        room.wait(5)
        assert (room.status(second), len(room.sent("dose"))) == ("cancelled", 1)

    def test_a_device_that_echoes_an_id_needs_no_such_wait(self):
        room = home(
            "dose: {topic: dose, payload: {t: $id}, reply: {topic: dosed, match: {t: $id}}}"
        )
        room.say("dosed", {"t": (first := room.do("dose")), "status": "ok"})
        second = room.do("dose")
        room.say("dosed", {"t": first})
        assert (room.status(first), room.status(second)) == ("succeeded", "running")
        assert room.sent("dose")[1] == f'{{"t": "{second}"}}'

    def test_a_sequence_tells_a_copy_from_the_next_reply_however_late_it_is(self):
        room = home("dose: {topic: dose, reply: dosed}", more="sequence: n")
        room.do("dose")
        room.say("dosed", {"n": 7})
        second = room.do("dose")
        assert len(room.sent("dose")) == 2
        room.wait(10)
        room.say("dosed", {"n": 7})
        assert room.status(second) == "running"
        room.say("dosed", {"n": 8})
        assert room.status(second) == "succeeded"

    def test_an_abort_is_held_back_by_nothing(self):
        section = f"mqtt: {{devices: {{home: {{actions: {{{DOSE}}}}}}}}}"
        room = Switchroom(ALARMED, FACTS, section)
        room.say("dosed", "ok")
        room.say("lwt", "offline")
        assert (room.status(room.do("dose")), room.sent("dose")) == ("failed?", [""])

    def test_state_from_before_the_reply_does_not_deny_its_effects(self):
        room = home(DOSE, doses=4)
        room.do("dose")
        room.say("dosed", "ok")
        asked = room.ask("doses")
        assert room.status(asked) == "running"
        room.say("doses", 5)
        assert room.results[asked]["facts"] == {"doses": 5}

    def test_with_a_reply_and_a_state_both_are_awaited(self):
        room = home("unlatch: {topic: door/set, reply: ack, until: [open]}", door="no")
        unlatch = room.do("unlatch")
        room.say("ack", "")
        assert room.status(unlatch) == "running"
        room.say("door", "yes")
        assert room.status(unlatch) == "succeeded"


class TestDoubt:
    def test_an_offline_device_fails_at_once_and_for_sure_only_if_nothing_was_sent(self):
        room = home(UNLATCH)
        first = room.do("unlatch")
        room.say("lwt", "offline")
        second = room.do("unlatch")
        assert (room.status(first), room.status(second)) == ("failed?", "failed")
        assert room.results[second]["unavailable"]
        assert (room.results[second]["reason"], room.sent("door/set")) == ("home is offline", [""])

    def test_a_quick_action_that_cannot_be_stopped_is_let_finish(self):
        room = home(UNLATCH, door="no")
        room.cancel(unlatch := room.do("unlatch"))
        room.wait(1)
        room.say("door", "yes")
        assert room.status(unlatch) == "succeeded"

    def test_nothing_shows_that_it_did_not_happen_while_it_still_could(self):
        room = home(UNLATCH, door="no")
        room.cancel(unlatch := room.do("unlatch"))
        room.wait(2)
        assert room.status(unlatch) == "cancelled?"
        room.wait(20)
        room.say("door", "no")
        assert (room.sense("open"), room.old) == ({}, {"open"})
        room.wait(8)
        assert room.sense("open") == {}
        room.say("door", "no")
        assert (room.old, room.sense("open")) == (set(), {"open": False})

    def test_its_effect_settles_the_doubt_at_once(self):
        room = home(UNLATCH, door="no")
        room.cancel(room.do("unlatch"))
        room.wait(5)
        room.say("door", "yes")
        assert room.sense("open") == {"open": True}

    def test_a_cancel_is_sent_once_and_ends_when_the_device_has_stopped(self):
        room = home(CLEAN, status="docked")
        clean = room.do("clean den")
        room.say("status", "cleaning")
        for _ in range(3):
            room.cancel(clean)
            room.wait(10)
        assert (room.status(clean), room.sent("halt")) == ("running", [""])
        room.say("status", "idle")
        assert room.status(clean) == "cancelled"

    def test_a_stop_that_brings_about_the_end_state_is_no_success(self):
        room = home(CLEAN, status="docked")
        clean = room.do("clean den")
        room.say("status", "cleaning")
        room.cancel(clean)
        room.say("status", "docked")
        assert room.status(clean) == "cancelled?"

    def test_a_device_that_has_not_started_yet_has_not_stopped(self):
        room = home(CLEAN, status="idle")
        room.cancel(clean := room.do("clean den"))
        room.say("status", "idle")
        assert room.status(clean) == "running"
        room.say("status", "cleaning")
        room.say("status", "idle")
        assert room.status(clean) == "cancelled"

    def test_a_cancel_waits_for_the_broker_and_an_unconfirmed_one_is_uncertain(self):
        room = home(CLEAN, status="docked")
        clean = room.do("clean den")
        room.say("status", "cleaning")
        room.board.disconnected()
        room.cancel(clean)
        room.wait(30)
        assert room.sent("halt") == []
        room.board.connected()
        room.wait(602)
        assert (room.status(clean), room.sent("halt")) == ("cancelled?", [""])

    @pytest.mark.parametrize(
        ("retained", "status"), [("cleaning", "running"), ("docked", "unknown?")]
    )
    def test_an_action_outlives_a_lost_link_unless_it_seems_to_have_ended(self, retained, status):
        room = home(CLEAN, status="docked")
        clean = room.do("clean den")
        room.say("status", "cleaning")
        room.board.disconnected()
        room.wait(60)
        room.board.connected()
        room.say("status", retained, retained=True)
        room.wait(20)
        assert room.status(clean) == status

    @pytest.mark.parametrize(
        ("retained", "status"), [("cleaning", "succeeded"), ("error", "unknown?"), ("", "unknown?")]
    )
    def test_one_that_may_have_failed_while_the_link_was_lost_has_not_succeeded(
        self, retained, status
    ):
        room = home(CLEAN, status="docked")
        clean = room.do("clean den")
        room.say("status", "cleaning")
        room.board.disconnected()
        room.board.connected()
        room.say("lwt", "online", retained=True)
        room.say("status", retained, retained=True)
        room.wait(1)
        room.say("status", "docked")
        room.wait(2)
        assert room.status(clean) == status


class TestAfterARestart:
    def test_an_action_that_is_under_way_is_adopted_and_not_sent_again(self):
        room = home(CLEAN)
        clean = room.request("query", "clean den")
        room.say("status", "cleaning")
        room.wait(100)
        room.say("status", "docked")
        assert (room.status(clean), room.published) == ("succeeded", [])

    def test_a_retained_busy_keeps_it_waiting_but_does_not_show_that_it_ran(self):
        room = home(CLEAN)
        room.say("status", "cleaning", retained=True)
        clean = room.request("query", "clean den")
        room.wait(100)
        assert room.status(clean) == "running"
        room.say("status", "docked")
        room.wait(2)
        assert room.status(clean) == "unknown?"

    def test_fresh_effects_show_that_it_was_done_and_retained_ones_do_not(self):
        room = home(f"{UNLATCH}, {LIGHT}")
        unlatch, light = room.request("query", "unlatch"), room.request("query", "light den")
        room.say("door", "yes", retained=True)
        assert room.sent("lit/den/get") == [""]
        room.say("lit/den", "ON")
        room.wait(2)
        assert (room.status(unlatch), room.status(light)) == ("unknown?", "succeeded")

    def test_an_idle_device_does_not_show_what_became_of_it(self):
        room = home(CLEAN)
        clean = room.request("query", "clean den")
        room.say("status", "docked")
        room.wait(10)
        assert room.status(clean) == "unknown?"

    def test_a_count_that_may_have_moved_already_shows_nothing(self):
        room = home("dose: {topic: dose, let: {n: doses}, until: [doses != $n]}", doses=4)
        dose = room.request("query", "dose")
        room.say("doses", 3)
        assert room.status(dose) == "running"

    def test_a_cancel_stops_what_an_earlier_run_began(self):
        room = home(CLEAN, status="cleaning")
        clean = room.request("cancel", "clean den")
        room.say("status", "idle")
        assert (room.status(clean), room.sent("halt"), room.sent("go")) == ("cancelled", [""], [])
