"""Invariants, aborts, pauses and clean-ups."""

import random

import pytest
from bench import Bench, Run

import gda
from gda.cycle.events import Connected, Disconnected, StopRequested


def rover(**sections):
    base = {
        "objects": {"place": ["home", "near", "far"]},
        "variables": {
            "position": {"value": "place"},
            "battery": {"value": "number"},
            "distance": {"args": ["place"], "value": "number", "internal": True},
            "fire": {},
            "estop": {},
        },
        "actions": {
            "go": {
                "params": {"to": "place"},
                "effects": [
                    "position = $to",
                    "battery -= abs (distance $to - distance position) +- 1",
                ],
            },
            "charge": {"pre": ["position = home"], "effects": ["battery = 100"]},
            "brake": {},
            "siren": {"pre": ["battery > 1000"]},
        },
        "initial": [
            "position = home",
            "battery = 100",
            "distance home = 0",
            "distance near = 10",
            "distance far = 40",
        ],
        "goals": {"visit": {"achieve": ["position = far"]}},
    }
    return gda.define(**base | sections)


GET_HOME = ["battery >= distance position + 1"]
ON_FIRE = {"burning": {"when": ["fire"], "do": ["brake", "siren"], "then": "halt"}}


class TestInvariants:
    @pytest.mark.parametrize(("battery", "first"), [(82, "go far"), (81.9, "charge")])
    def test_they_hold_in_every_planned_state_at_the_worst_end(self, battery, first):
        assert Bench(rover(always=GET_HOME)).connect({"battery": battery}).actions == [first]

    def test_a_readings_tolerance_counts_too_and_through_axioms(self):
        variables = rover().spec.model_dump(exclude_defaults=True)["variables"]
        variables["battery"]["tolerance"] = 2
        axioms = {"safe": {"holds": GET_HOME}}
        for battery, first in (84, "go far"), (83.9, "charge"):
            bench = Bench(rover(variables=variables, axioms=axioms, always=["safe"]))

            assert bench.connect({"battery": battery}).actions == [first]

    def test_a_goal_that_would_break_one_is_blocked_and_told_why(self):
        bench = Bench(rover(always=["battery >= 70"])).connect()

        assert (
            "go far would break battery >= 70 (battery is 59 to 61)"
            in bench.last("goal-status")["reason"]
        )

    def test_one_that_breaks_live_is_restored_before_the_mission_goes_on(self):
        bench = Bench(rover(always=GET_HOME)).connect()
        bench.finish({"position": "far", "battery": 60})
        bench.tell("goal", name="next", achieve="position = near")
        bench.finish({"position": "near", "battery": 5})

        assert "(battery is 5" in bench.events("invariant-broken")[0]["reason"]
        assert bench.actions[2] == "go home"

    def test_it_is_not_broken_half_way_home_but_is_by_a_reading_of_what_the_action_changes(self):
        bench = Bench(rover(always=GET_HOME, goals={"back": {"achieve": ["position = home"]}}))
        bench.connect({"position": "far", "battery": 45})
        bench.observe({"battery": 20})
        assert not bench.events("invariant-broken")

        bench.observe({"battery": 0.5})
        assert bench.events("invariant-broken")

    def test_it_may_name_the_goal_that_restores_it(self):
        always = [
            {"holds": ["not fire"], "name": "flee", "restore": {"achieve": ["position = near"]}}
        ]
        bench = Bench(rover(always=always)).connect()
        bench.observe({"fire": True})
        bench.finish({"position": "home", "battery": 99, "fire": True}, status="cancelled")
        bench.finish({"position": "near", "battery": 89})

        assert bench.actions == ["go far", "go near"]
        assert bench.statuses("flee") == ["achieved"]

    def test_a_restoring_goal_that_fails_is_raised_again_while_it_is_needed(self):
        bench = Bench(rover(always=["battery >= 50"], goals={}), retries=0).connect({"battery": 9})
        bench.finish({"battery": 9, "position": "home"}, status="failed")
        bench.wait(30)

        assert bench.actions == ["charge", "charge"]

    def test_one_that_is_broken_already_is_not_blamed_on_a_step(self):
        outcome = gda.plan(rover(always=["fire"]))

        assert outcome.reason == "every step needs fire (fire is false)"

    def test_search_with_a_resource_agrees_with_brute_force(self):
        solved = 0
        for seed in range(150):
            dice = random.Random(seed)
            roads = {
                (a, b): dice.randint(1, 6)
                for a in range(6)
                for b in range(6)
                if dice.random() < 0.3
            }
            pumps, fuel, floor = dice.sample(range(6), 2), dice.randint(2, 8), dice.randint(0, 2)
            reached = [(0, fuel)]
            for at, left in reached:
                moves = [(b, left - used) for (a, b), used in roads.items() if a == at]
                moves += [(at, min(9, left + 4))] * (at in pumps)
                reached += [m for m in set(moves) if m[1] >= floor and m not in reached]
            knowledge = gda.define(
                objects={"n": [f"n{i}" for i in range(6)]},
                variables={
                    "at": {"value": "n"},
                    "fuel": {"value": "number"},
                    "road": {"args": ["n", "n"], "value": "number"},
                    "pump": {"args": ["n"]},
                },
                actions={
                    "go": {
                        "params": {"a": "n", "b": "n"},
                        "pre": ["at = $a", "road $a $b > 0"],
                        "effects": ["at = $b", "fuel -= road $a $b"],
                    },
                    "fill": {"pre": ["pump at"], "effects": ["fuel = min 9 (fuel + 4)"]},
                },
                always=[f"fuel >= {floor}"],
                initial=["at = n0", f"fuel = {fuel}", *[f"pump n{p}" for p in pumps]]
                + [f"road n{a} n{b} = {used}" for (a, b), used in roads.items()],
            )

            plan = gda.plan(knowledge, achieve="at = n5")

            assert isinstance(plan, gda.Plan) == any(at == 5 for at, _ in reached), seed
            for step in getattr(plan, "steps", ()):
                ends = tuple(int(arg[1]) for arg in step.args)
                fuel = fuel - roads[ends] if ends else min(9, fuel + 4)
                assert fuel >= floor
            solved += isinstance(plan, gda.Plan)
        assert 40 < solved < 120


class TestAborts:
    def test_its_actions_go_at_once_past_preconditions_and_an_unanswered_cancel(self):
        bench = Bench(rover(rules=ON_FIRE)).connect()
        bench.observe({"fire": True})

        assert [leaf for leaf, _ in bench.sent[-4:]] == ["cancel", "mode", "command", "command"]
        assert bench.actions == ["go far", "brake", "siren"]

    def test_a_halt_lasts_until_its_cause_is_gone_and_an_operator_resumes(self):
        bench = Bench(rover(rules=ON_FIRE)).connect({"fire": True})
        for command in bench.all("command"):
            bench.tell("result", id=command["id"], status="succeeded")
        bench.tell("control", request="resume")
        assert bench.last("mode") == {"mode": "halted", "reason": "burning still applies: fire"}

        bench.observe({"fire": False})
        bench.wait(600)
        assert bench.actions == ["brake", "siren"]

        bench.tell("control", request="resume")
        bench.answer()
        assert bench.actions[-1] == "go far"

    def test_without_a_halt_the_mission_goes_on_when_its_actions_have_ended(self):
        bench = Bench(rover(rules={"r": {"when": ["fire"], "do": ["brake"]}})).connect()
        go = bench.last("command")["id"]
        bench.observe({"fire": True})
        bench.tell("result", id=go, status="cancelled", facts={"position": "home", "battery": 99})
        assert bench.actions == ["go far", "brake"]

        bench.finish()
        assert bench.actions[-1] == "go far"

    def test_it_does_not_wait_for_the_first_survey_a_pause_or_a_stop(self):
        for interruption in None, "pause", "stop":
            bench = Bench(rover(rules=ON_FIRE))
            bench.feed(Connected())
            if interruption:
                bench.answer()
                bench.feed(StopRequested()) if interruption == "stop" else bench.tell(
                    "control", request="pause"
                )
            bench.observe({"fire": True})

            assert bench.actions[-2:] == ["brake", "siren"]

    def test_one_that_is_lost_or_fails_is_sent_again_and_in_the_end_reported(self):
        rules = {"r": {"when": ["unknown fire"], "do": ["brake"], "then": "halt"}}
        bench = Bench(rover(rules=rules, goals={})).connect()
        bench.feed(Disconnected("gone"))
        bench.observe({"fire": None})
        bench.wait(10)
        assert not bench.actions

        bench.feed(Connected())
        for status in ["unknown"] * 5 + ["failed"] * 4:
            bench.finish(status=status)
            bench.wait(5)
        assert bench.actions == ["brake"] * 9
        assert "brake failed 4 times" in bench.last("goal-status")["reason"]

        bench.wait(25)
        assert len(bench.actions) == 10

    def test_one_whose_result_denies_its_effect_is_sent_again(self):
        bench = Bench(rover(rules={"r": {"when": ["fire"], "do": ["go home"]}}, goals={}))
        bench.connect({"position": "far", "fire": True})
        bench.finish({"position": "far"})
        bench.wait(0.5)

        assert bench.actions == ["go home", "go home"]

    def test_a_run_that_ends_halted_is_not_ok(self):
        rules = {"r": {"when": ["fire"], "then": "halt"}}
        run = Run(rover(rules=rules, goals={}), scenario={"initial": ["fire"], "for": "1h"})

        assert "halted" in run.result.reasons["agent"]


class TestPauses:
    def test_it_freezes_dispatch_and_resuming_senses_and_revalidates(self, courier):
        courier.tell("control", request="pause")
        courier.finish({"position": "hall", "battery": 95})
        courier.wait(600)
        assert len(courier.actions) == 1
        assert not courier.cycle.done

        courier.tell("control", request="resume")
        assert courier.last("sense")["variables"] == []
        courier.answer({"position": "lab"})
        assert courier.actions[-1] == "drive lab store"

    def test_it_freezes_timeouts(self, courier):
        courier.wait(20)
        courier.tell("control", request="pause")
        courier.wait(600)
        courier.tell("control", request="resume")
        courier.answer()
        courier.finish(status="running")
        courier.wait(60)

        assert [event["time"] for event in courier.events("action-timed-out")] == [630]

    def test_it_freezes_retries_and_a_failure_meanwhile_is_not_held_against_the_goal(self):
        bench = Bench(gda.load("courier"), retries=1, backoff=10).connect()
        for paused in False, True, True:
            bench.tell("control", request="pause") if paused else None
            bench.finish(status="failed")
            bench.answer()
            bench.tell("control", request="pause")
            bench.wait(100)
            bench.tell("control", request="resume")
            bench.answer()
            bench.wait(10)

        assert [event["time"] for event in bench.events("action-dispatched")] == [0, 110, 220, 330]

    def test_it_does_not_freeze_deadlines(self):
        bench = Bench(rover(goals={"g": {"task": "brake", "deadline": "1min"}}))
        bench.tell("control", request="pause")
        bench.connect().wait(60)

        assert (bench.actions, bench.statuses("g")) == ([], ["accepted", "failed"])

    def test_hold_when_pauses_while_any_line_holds_and_an_operator_cannot_lift_it(self):
        bench = Bench(rover(hold_when=["estop", "fire"])).connect({"fire": True})
        bench.tell("control", request="resume")
        assert (bench.actions, bench.last("mode")) == ([], {"mode": "held", "reason": "fire"})

        bench.observe({"fire": False})
        bench.answer()
        assert bench.actions == ["go far"]

    def test_a_hold_does_not_end_because_its_sensor_goes_quiet(self):
        bench = Bench(rover(hold_when=["estop"])).connect({"estop": True})
        bench.observe({"estop": None})

        assert [told["mode"] for told in bench.all("mode")] == ["held"]

    def test_a_hold_ends_with_its_cause_whatever_else_is_unknown_and_a_sensed_cause_is_asked_for(
        self,
    ):
        knowledge = gda.define(
            objects={"door": ["a", "b"]},
            variables={"ajar": {"args": ["door"], "sense": 1}},
            hold_when=["ajar $d"],
        )
        bench = Bench(knowledge).connect({"ajar a": True})
        bench.wait(2)
        assert bench.last("sense")["variables"] == ["ajar a"]

        bench.answer({"ajar a": False})
        assert [told["mode"] for told in bench.all("mode")] == ["held", "running"]

    def test_a_late_copy_of_a_resume_does_not_undo_a_newer_pause(self, courier):
        for request, id_ in ("resume", 1), ("pause", 2), ("resume", 1):
            courier.tell("control", request=request, id=id_)

        assert courier.last("mode") == {"mode": "paused", "id": 1}


def plumbing(**sections):
    base = {
        "variables": {"pumping": {}, "open": {}, "fire": {}, "primed": {}},
        "actions": {
            "start": {"effects": ["pumping"]},
            "halt": {"effects": ["not pumping"]},
            "open": {"effects": ["open"]},
            "close": {"pre": ["open"], "effects": ["not open"]},
            "dose": {"pre": ["primed"]},
            "log": {},
            "beep": {},
        },
        "methods": {
            "pumped": {
                "task": "job",
                "steps": ["start", "flush", "beep"],
                "finally": ["halt", "log"],
            },
            "opened": {
                "task": "flush",
                "steps": ["open", {"wait": "10s"}, "dose"],
                "finally": ["close"],
            },
        },
        "initial": ["primed"],
        "goals": {"g": {"task": "job"}},
    }
    return gda.define(**base | sections)


REPORTS = {
    "start": {"pumping": True},
    "halt": {"pumping": False},
    "open": {"open": True},
    "close": {"open": False},
}


def obey(bench, count):
    for _ in range(count):
        bench.finish(REPORTS.get(bench.actions[-1]))


class TestCleanUp:
    @pytest.fixture
    def waiting(self):
        bench = Bench(plumbing(), retries=0).connect()
        obey(bench, 2)
        bench.wait(4)
        return bench

    def test_when_all_goes_well_finally_steps_run_once_in_their_place(self, waiting):
        waiting.wait(6)
        obey(waiting, 5)

        assert waiting.actions == ["start", "open", "dose", "close", "beep", "halt", "log"]
        assert waiting.cycle.done

    @pytest.mark.parametrize("how", ["dropped", "stopped", "blocked", "failed", "aborted", "late"])
    def test_however_it_is_cut_short_they_run_innermost_first(self, how):
        goals = {"g": {"task": "job", "deadline": 5 if how == "late" else 500}}
        rules = {"r": {"when": ["fire"], "then": "halt"}}
        bench = Bench(plumbing(goals=goals, rules=rules), retries=0).connect()
        obey(bench, 2)
        match how:
            case "dropped":
                bench.tell("goal", drop="g")
            case "stopped":
                bench.feed(StopRequested())
            case "aborted":
                bench.observe({"fire": True})
            case "blocked":
                bench.observe({"primed": False})
                bench.wait(10)
                bench.answer()
            case _:
                bench.wait(10)
        if how == "failed":
            bench.finish({"primed": True}, status="failed")
        assert not bench.cycle.quiet
        obey(bench, 3)

        assert [action for action in bench.actions if action != "dose"] == [
            "start",
            "open",
            "close",
            "halt",
            "log",
        ]
        assert bench.cycle.quiet

    def test_a_preempted_method_cleans_up_then_starts_again_with_the_rest_of_its_wait(
        self, waiting
    ):
        waiting.tell("goal", name="urgent", task="beep", priority=1)
        obey(waiting, 6)

        assert waiting.actions[2:] == ["close", "halt", "log", "beep", "start", "open"]
        assert [event["seconds"] for event in waiting.events("wait-started")] == [10, 6]

    def test_a_finally_step_is_not_cancelled_and_finished_work_is_not_done_again(self, waiting):
        waiting.wait(6)
        obey(waiting, 3)
        waiting.tell("goal", name="urgent", task="beep", priority=1)
        obey(waiting, 3)

        assert not waiting.all("cancel")
        assert waiting.actions[5:] == ["halt", "log", "beep"]
        assert waiting.statuses("g") == ["accepted", "achieved"]

    def test_it_waits_for_the_cancel_and_skips_what_is_plainly_needless(self):
        bench = Bench(plumbing()).connect()
        obey(bench, 1)
        bench.tell("goal", drop="g")
        assert bench.actions == ["start", "open"]

        bench.finish({"open": False}, status="cancelled")
        assert bench.actions[-1] == "halt"

    def test_it_is_sent_although_its_precondition_is_unknown(self, waiting):
        waiting.tell("control", request="pause")
        waiting.observe({"open": None})
        waiting.tell("goal", drop="g")

        assert waiting.actions[-1] == "close"

    def test_a_robot_that_does_not_sense_cannot_hold_it_up_or_make_it_seem_needless(self):
        bench = Bench(plumbing()).connect()
        obey(bench, 1)
        bench.tell("goal", drop="g")
        bench.finish(status="cancelled")
        bench.wait(1)

        assert bench.actions == ["start", "open", "close"]

    def test_one_that_fails_is_reported_and_the_others_still_run(self, waiting):
        waiting.tell("goal", drop="g")
        waiting.finish({"open": True}, status="failed", reason="rusted")

        assert waiting.last("goal-status")["reason"] == "close keeps failing: rusted"
        assert waiting.actions[-1] == "halt"

    def test_one_that_keeps_failing_is_tried_again_later_and_once_more_at_a_stop(self, waiting):
        waiting.tell("goal", drop="g")
        waiting.finish({"open": True}, status="failed")
        obey(waiting, 2)
        assert waiting.cycle.done

        for _ in range(30):
            waiting.wait(1)
            waiting.answer()
        waiting.finish({"open": True}, status="failed")
        waiting.feed(StopRequested())
        obey(waiting, 1)

        assert waiting.actions[2:] == ["close", "halt", "log", "close", "close"]
        assert waiting.cycle.finish(waiting.time, "none").event.ok

    @pytest.mark.parametrize("denial", ["in its result", "when sensed"])
    def test_one_whose_success_is_denied_is_still_owed(self, denial):
        bench = Bench(plumbing()).connect()
        obey(bench, 2)
        bench.wait(10)
        obey(bench, 1)
        bench.finish({"open": True} if denial == "in its result" else None)
        bench.answer({"open": True})
        bench.feed(StopRequested())
        bench.wait(0.5)

        assert bench.actions[-2:] == ["close", "close"]

    def test_one_that_is_lost_is_sent_again_within_a_second_or_two_and_no_later_one_is_skipped(
        self,
    ):
        methods = {"m": {"task": "job", "steps": ["open", "start"], "finally": ["close", "halt"]}}
        bench = Bench(plumbing(methods=methods)).connect()
        obey(bench, 2)
        bench.wait(0.5)
        assert bench.last("query")["id"] == bench.last("command")["id"]

        bench.finish(status="unknown")
        bench.answer({"open": True})
        bench.wait(1)
        obey(bench, 1)
        assert bench.actions[2:] == ["close", "close", "halt"]

    def test_resuming_repeats_what_the_clean_up_undid_and_nothing_else(self):
        steps = ["open", {"wait": 60}, "start", {"wait": 30}]
        bench = Bench(
            plumbing(methods={"m": {"task": "job", "steps": steps, "finally": ["close"]}})
        ).connect()
        obey(bench, 1)
        bench.wait(60)
        obey(bench, 1)
        for _ in range(2):
            bench.wait(10)
            bench.tell("goal", name="urgent", task="beep", priority=1)
            obey(bench, 3)

        assert bench.actions == ["open", "start", *["close", "beep", "open"] * 2]
        assert [event["seconds"] for event in bench.events("wait-started")] == [60, 30, 20, 10]

    def test_a_wait_counts_until_the_valve_has_closed_and_one_that_is_over_is_not_reopened(self):
        methods = {"m": {"task": "job", "steps": ["open", {"wait": 10}], "finally": ["close"]}}
        bench = Bench(plumbing(methods=methods)).connect()
        obey(bench, 1)
        bench.tell("goal", name="urgent", task="beep", priority=1)
        bench.finish(status="running")
        bench.wait(12)
        obey(bench, 2)

        assert bench.actions == ["open", "close", "beep"]
        assert bench.statuses("g") == ["accepted", "achieved"]

    def test_a_pause_closes_the_valve_when_its_wait_is_over_though_work_is_left(self, waiting):
        waiting.tell("control", request="pause")
        waiting.wait(6)
        obey(waiting, 3)
        assert waiting.actions[2:] == ["close", "halt", "log"]

        waiting.tell("control", request="resume")
        waiting.answer()
        obey(waiting, 2)
        assert waiting.actions[5:] == ["start", "open", "dose"]

    def test_a_goal_that_the_clean_up_has_met_does_not_run_its_old_plan(self, waiting):
        waiting.tell("goal", name="quiet", achieve="not pumping", priority=1)
        obey(waiting, 3)
        waiting.answer({"pumping": False})

        assert waiting.actions.count("halt") == 1
        assert waiting.statuses("quiet") == ["accepted", "achieved"]

    def preempted(self, method, seconds, actions=None, **sections):
        """A run of the method, with an urgent beep at that time."""
        methods = {"m": {"task": "job", **method}, **sections.pop("methods", {})}
        surprises = [{"at": f"{seconds}s", "goal": {"task": "beep", "priority": 1}}]
        scenario = {"surprises": surprises + sections.pop("surprises", []), "for": "1h"}
        base = plumbing().spec.model_dump(exclude_defaults=True)["actions"]
        return Run(
            plumbing(methods=methods, actions=base | (actions or {}), **sections), scenario=scenario
        )

    def test_resuming_needs_again_what_the_method_found_in_place(self):
        steps = [{"achieve": ["open"]}, "start", {"wait": 60}]
        run = self.preempted({"steps": steps, "finally": ["close"]}, 20, initial=["open"])

        assert run.actions == ["start", "close", "beep", "open", "start", "close"]

    def test_resuming_does_not_ask_again_for_what_the_method_has_used_up(self):
        method = {"pre": ["primed"], "steps": ["open", "spend", {"wait": 60}], "finally": ["close"]}
        run = self.preempted(method, 20, {"spend": {"effects": ["not primed"]}})

        assert run.actions == ["open", "spend", "close", "beep", "open", "close"]
        assert run.result.ok

    def test_a_finally_task_is_not_preempted_half_way(self):
        tidy = {"t": {"task": "tidy", "steps": ["dose", {"wait": 30}, "close"]}}
        run = self.preempted({"steps": ["open"], "finally": ["tidy"]}, 10, methods=tidy)

        assert run.actions == ["open", "dose", "close", "beep"]

    def test_a_finally_inside_a_clean_up_is_owed_too(self):
        rinse = {"r": {"task": "rinse", "steps": ["start", "log"], "finally": ["halt"]}}
        surprises = [{"during": "log", "fail": "no ink", "times": 1000}]
        method = {"steps": ["open", {"wait": 60}], "finally": ["close", "rinse"]}
        run = self.preempted(method, 10, methods=rinse, surprises=surprises)

        assert "start" in run.actions
        assert not (run.truth("pumping") or run.truth("open"))

    def test_a_clean_up_that_keeps_failing_does_not_cut_other_work_short(self):
        methods = {
            "o": {"task": "other", "steps": ["open", "dose", {"wait": 600}], "finally": ["close"]}
        }
        surprises = [{"during": "halt", "fail": "stuck", "times": 1000}]
        goals = {"g": {"task": "job", "priority": 0.5}, "second": {"task": "other"}}
        run = self.preempted(
            {"steps": ["start"], "finally": ["halt"]},
            3000,
            methods=methods,
            surprises=surprises,
            goals=goals,
        )

        assert run.actions.count("dose") == 1
        assert "second" in run.result.achieved
        assert run.actions.count("halt") > 50

    def test_a_goal_is_not_achieved_while_its_finally_step_has_never_succeeded(self):
        bench = Bench(
            plumbing(methods={"m": {"task": "job", "steps": ["open"], "finally": ["close"]}}),
            retries=0,
        )
        bench.connect().tell("goal", name="urgent", task="beep", priority=1)
        obey(bench, 1)
        bench.finish({"open": True}, status="failed", reason="rusted")
        obey(bench, 1)

        assert bench.statuses("g") == ["accepted", "failed"]

    def test_a_failing_clean_up_is_over_once_any_goal_has_done_its_step(self):
        surprises = [{"during": "close", "fail": "stuck", "times": 4}]
        run = self.preempted(
            {"steps": ["open", {"wait": 20}], "finally": ["close"]}, 10, surprises=surprises
        )

        assert run.actions.count("close") == 5
        assert run.result.ok

    def test_an_unknown_valve_at_the_end_of_the_wait_is_closed_and_not_opened_again(self):
        methods = {"m": {"task": "job", "steps": ["open", {"wait": 10}], "finally": ["close"]}}
        bench = Bench(plumbing(methods=methods), expectations="none").connect()
        obey(bench, 1)
        bench.observe({"open": None})
        bench.wait(10)

        assert bench.actions == ["open", "close"]

    def test_at_a_stop_it_gets_all_its_retries_again(self):
        bench = Bench(plumbing(), retries=1).connect()
        obey(bench, 2)
        bench.tell("goal", drop="g")
        for stop in False, True:
            bench.feed(StopRequested()) if stop else None
            bench.finish({"open": True}, status="unknown")
            bench.wait(0.5)

        assert bench.actions[2:] == ["close"] * 3

    def test_search_does_not_go_round_a_method_and_its_clean_up(self):
        method = {"achieves": ["open"], "pre": ["fire"], "steps": ["open"], "finally": ["log"]}
        outcome = gda.plan(plumbing(methods={"m": method}, goals={}), achieve="open")

        assert "method m needs fire" in outcome.reason

    def test_one_for_an_object_that_has_left_ends(self):
        knowledge = gda.define(
            objects={"box": ["x"]},
            actions={"grab": {"params": {"b": "box"}}, "release": {"params": {"b": "box"}}},
            methods={
                "m": {
                    "task": "hold $b",
                    "steps": ["grab $b", {"wait": 5}],
                    "finally": ["release $b"],
                }
            },
            goals={"g": {"task": "hold x"}},
        )
        bench = Bench(knowledge).connect()
        bench.finish(forget=["x"])

        assert bench.statuses("clean-up after hold x") == ["failed"]
        assert bench.cycle.done

    def test_a_pause_does_not_keep_the_valve_open_past_its_wait(self):
        methods = {"m": {"task": "job", "steps": ["open", {"wait": 10}], "finally": ["close"]}}
        bench = Bench(plumbing(methods=methods)).connect()
        obey(bench, 1)
        bench.tell("control", request="pause")
        bench.wait(10)
        obey(bench, 1)
        bench.tell("control", request="resume")
        bench.answer()

        assert bench.actions == ["open", "close"]
        assert bench.statuses("g") == ["accepted", "achieved"]

    def test_under_any_mix_of_trouble_nothing_is_left_open_or_running(self):
        knowledge = plumbing(
            rules={"r": {"when": ["fire"], "do": ["beep"]}}, agent={"retries": 1, "backoff": 1}
        )
        troubles = [
            {"goal": {"task": "beep", "priority": 1}},
            {"goal": {"task": "job", "priority": 2, "deadline": 7}},
            {"goal": {"task": "flush"}},
            {"operator": "pause"},
            {"operator": "resume"},
            {"set": ["fire"]},
            {"set": ["not primed"]},
            {"set": ["primed", "not fire"]},
            {"during": "dose", "fail": "clogged"},
            {"during": "open", "hang": True},
            {"during": "start", "set": ["pumping"], "fail": "overheated"},
        ]
        cleaned = 0
        for seed in range(400):
            dice = random.Random(seed)
            surprises = [
                {"at": f"{dice.randint(1, 60) / 2}s", **dice.choice(troubles)} for _ in range(6)
            ]
            scenario = {"surprises": surprises, "expect": {"at_end": ["not open", "not pumping"]}}

            run = Run(
                knowledge, scenario=scenario, duration=dice.choice([None, dice.uniform(1, 40)])
            )

            assert not run.result.violations and not run.result.running, seed
            cleaned += any(event["source"] == "clean-up" for event in run.events("goal-raised"))
        assert cleaned > 200
