"""Formulating, managing and confirming goals."""

import pytest
from bench import Bench

import gda


def depot(**sections):
    base = {
        "objects": {"bay": ["a", "b"]},
        "variables": {
            "fire": {"args": ["bay"]},
            "swept": {"args": ["bay"]},
            "power": {},
            "noise": {"value": "number"},
            "queue": {"value": "number"},
        },
        "actions": {
            "douse": {"params": {"b": "bay"}, "effects": ["not fire $b"]},
            "sweep": {"params": {"b": "bay"}, "pre": ["power"], "effects": ["swept $b"]},
            "serve": {"effects": ["queue -= 1"]},
            "beep": {},
        },
    }
    return gda.define(**base | sections)


FIRE_RULE = {"put-out": {"when": ["fire $b"], "goal": {"achieve": ["not fire $b"]}}}


def test_a_standing_rule_raises_one_goal_for_each_binding_and_again_when_it_recurs():
    bench = Bench(depot(rules=FIRE_RULE)).connect({"fire a": True})
    bench.observe({"fire b": True, "fire a": True})
    bench.finish({"fire a": False})
    bench.finish({"fire b": False})
    assert bench.waiting_for_nothing

    bench.observe({"fire a": True})

    assert bench.actions == ["douse a", "douse b", "douse a"]
    assert bench.statuses("put-out b") == ["achieved"]


def test_a_standing_rule_waits_for_the_first_survey():
    bench = Bench(depot(rules=FIRE_RULE, initial=["fire a"])).connect({"fire a": False})

    assert not bench.events("goal-raised")


def test_a_task_that_leaves_its_condition_alone_runs_once_until_the_condition_lapses():
    bench = Bench(
        depot(rules={"warn": {"when": ["noise > 80"], "goal": {"task": "beep"}}})
    ).connect()
    for noise in 90, 95:
        bench.observe({"noise": noise})
        bench.finish()
    assert bench.actions == ["beep"]

    bench.observe({"noise": 10})
    bench.observe({"noise": 90})
    assert bench.actions == ["beep", "beep"]


def test_a_task_that_works_on_its_condition_repeats_while_it_holds():
    rules = {"work": {"when": ["queue > 0"], "goal": {"task": "serve"}}}
    bench = Bench(depot(rules=rules)).connect({"queue": 3})
    for queue in 2, 1, 0:
        bench.finish({"queue": queue})

    assert bench.actions == ["serve"] * 3
    assert bench.cycle.done


def test_a_failed_goal_is_not_raised_again_and_again():
    bench = Bench(depot(rules=FIRE_RULE), retries=0).connect({"fire a": True})
    bench.finish({"fire a": True}, status="failed")
    bench.wait(100)

    assert bench.statuses("put-out a") == ["failed"]
    assert bench.cycle.done


def test_a_goal_equal_to_a_live_one_is_not_raised_but_lends_its_priority():
    rules = {"urgent": {"when": ["fire a"], "goal": {"achieve": ["swept b"], "priority": 9}}}
    goals = {"first": {"achieve": ["swept a"], "priority": 1}, "second": {"achieve": ["swept b"]}}
    bench = Bench(depot(rules=rules, goals=goals)).connect({"power": True})

    bench.observe({"fire a": True})

    assert [event["goal"] for event in bench.events("goal-raised")] == ["first", "second"]
    assert bench.events("cancel-sent")[0]["reason"] == "second comes first"


def test_all_explanations_that_mention_the_discrepancy_fire_and_no_others():
    explanations = {
        "cut": {"observed": ["not power"]},
        "burnt-cable": {"observed": ["not power", "fire $b"]},
        "fire": {"observed": ["fire $b"]},
    }
    goals = {"g": {"achieve": ["swept a"]}}
    bench = Bench(depot(explanations=explanations, goals=goals))
    bench.connect({"power": True, "fire b": True})

    bench.observe({"power": False})

    explained = [(event["explanation"], event["args"]) for event in bench.events("explained")]
    assert explained == [("cut", []), ("burnt-cable", ["b"])]


def test_goals_go_by_priority_and_then_by_age():
    goals = {
        "old": {"task": "douse a"},
        "new": {"task": "douse b"},
        "high": {"task": "beep", "priority": 2},
    }
    bench = Bench(depot(goals=goals)).connect()
    bench.finish()
    bench.finish({"fire a": False})

    assert bench.actions == ["beep", "douse a", "douse b"]


def test_a_blocked_goal_lets_others_run_and_wakes_only_for_what_it_lacked():
    goals = {"sweeping": {"achieve": ["swept a"], "priority": 1}, "other": {"task": "beep"}}
    bench = Bench(depot(goals=goals)).connect()
    assert "needs power (power is false)" in bench.events("goal-blocked")[0]["reason"]
    assert bench.actions == ["beep"]
    bench.finish()

    bench.observe({"noise": 3, "fire a": True})
    assert len(bench.events("plan-not-found")) == 1
    bench.observe({"power": True})

    assert bench.actions == ["beep", "sweep a"]


def test_it_senses_everything_before_blocking_and_again_with_back_off():
    bench = Bench(depot()).connect()
    bench.tell("goal", name="g", achieve=["swept a"])
    assert bench.statuses("g") == ["accepted"]
    bench.answer()
    assert bench.statuses("g") == ["accepted", "blocked"]

    for _ in range(4):
        bench.wait(bench.cycle.due - bench.time)
        bench.answer()
    assert [event["time"] for event in bench.events("sense-sent")] == [0, 0, 1, 3, 7, 15]

    bench.wait(bench.cycle.due - bench.time)
    bench.answer({"power": True})
    assert bench.actions == ["sweep a"]


def test_a_resumed_task_does_not_repeat_what_it_has_done():
    knowledge = gda.define(
        objects={"bed": ["one", "two", "shed"]},
        variables={"position": {"value": "bed"}},
        actions={
            "go": {"params": {"b": "bed"}, "effects": ["position = $b"]},
            "feed": {"params": {"b": "bed"}, "pre": ["position = $b"]},
        },
        methods={"m": {"task": "round", "steps": ["go one", "feed one", "go two", "feed two"]}},
        goals={"feeding": {"task": "round"}},
    )
    bench = Bench(knowledge).connect()
    bench.finish({"position": "one"})
    bench.finish()
    bench.tell("goal", name="errand", task="go shed", priority=1)
    for position in "two", "shed", "two":
        bench.finish({"position": position})

    assert bench.actions == ["go one", "feed one", "go two", "go shed", "go two", "feed two"]


def test_a_method_whose_condition_has_lapsed_is_not_started():
    methods = {
        "round": {"task": "round", "steps": ["beep", "check"]},
        "burning": {"task": "check", "pre": ["fire a"], "steps": ["douse a"]},
        "fine": {"task": "check"},
    }
    bench = Bench(depot(methods=methods, goals={"g": {"task": "round"}})).connect({"fire a": True})
    bench.finish({"fire a": False})

    assert bench.actions == ["beep"]
    assert bench.statuses("g") == ["accepted", "achieved"]


class TestConfirmation:
    @pytest.fixture
    def swept(self):
        bench = Bench(depot(goals={"g": {"achieve": ["swept a"]}}), expectations="none")
        bench.connect({"power": True, "swept a": False}).finish()
        return bench

    def test_success_alone_does_not_achieve_a_goal(self, swept):
        assert swept.statuses("g") == ["accepted"]
        assert swept.last("sense")["variables"] == ["swept a"]

        swept.answer({"swept a": True})
        assert swept.statuses("g") == ["accepted", "achieved"]

    def test_a_denial_sets_it_to_work_again(self, swept):
        swept.answer({"swept a": False})

        assert swept.actions == ["sweep a", "sweep a"]

    def test_an_omitted_key_blocks_it_until_the_robot_reports(self, swept):
        for _ in range(4):
            swept.answer()
            swept.wait(0 if swept.cycle.done else swept.cycle.due - swept.time)
        assert "does not confirm 'swept a'" in swept.last("goal-status")["reason"]

        swept.observe({"swept a": True})
        assert swept.statuses("g") == ["accepted", "blocked", "achieved"]
        assert swept.actions == ["sweep a"]

    @pytest.mark.parametrize("retries", [0, 3])
    def test_a_goal_believed_from_the_start_and_never_reported_blocks_once(self, retries):
        knowledge = depot(initial=["swept a"], goals={"g": {"achieve": ["swept a"]}})
        bench = Bench(knowledge, retries=retries).connect()
        for _ in range(30):
            bench.answer()
            bench.wait(1)

        assert bench.statuses("g") == ["accepted", "blocked"]

    def test_a_map_that_the_robot_never_speaks_of_needs_no_report(self):
        goals = {"g": {"achieve": ["swept a", "power"]}}
        bench = Bench(depot(initial=["power"], goals=goals)).connect()
        bench.finish({"swept a": True})

        assert bench.statuses("g") == ["accepted", "achieved"]

    def test_it_can_be_switched_off(self):
        bench = Bench(depot(goals={"g": {"achieve": ["swept a"]}}), confirm=False)
        bench.connect({"power": True}).finish()
        bench.answer()

        assert bench.statuses("g") == ["accepted", "achieved"]

    def test_an_operators_word_confirms_nothing(self):
        bench = Bench(depot()).connect({"swept a": False})
        bench.tell("goal", name="g", achieve=["swept a"], facts={"swept a": True})

        assert bench.statuses("g") == ["accepted"]
        assert bench.last("sense")["variables"] == ["swept a"]


class TestOperator:
    def test_a_repeated_id_only_repeats_its_answers(self):
        bench = Bench(depot()).connect()
        bench.tell("goal", name="g", task="beep", id=7)
        bench.finish()
        bench.tell("goal", name="g", task="beep", id=7)

        assert bench.actions == ["beep"]
        assert [(told["id"], told["status"]) for told in bench.all("goal-status")] == [
            (7, "accepted"),
            (7, "achieved"),
        ] * 2

    @pytest.mark.parametrize(
        ("goal", "why"),
        [
            ({"achieve": ["at sample attic"]}, "no room is called 'attic'"),
            ({"task": "rechrge"}, "did you mean 'recharge'"),
            ({"task": "recharge", "priorty": 1}, "did you mean 'priority'"),
            ({"task": "recharge", "priority": float("nan")}, "priority"),
            ({"achieve": ["at $p lab"]}, "nothing gives $p a value"),
            ({"task": "recharge", "facts": {"at vial attic": True}}, "no room is called 'attic'"),
            ({}, "exactly one of 'achieve' and 'task'"),
        ],
    )
    def test_a_wrong_goal_is_refused_with_the_reason_and_changes_nothing(self, courier, goal, why):
        news = {"objects": {"parcel": ["vial"]}, "facts": {"blocked lab": True}}
        courier.tell("goal", name="g", **news | goal)

        assert courier.statuses("g") == ["refused"]
        assert why in courier.last("goal-status")["reason"]
        assert courier.cycle.beliefs.state.members("parcel") == ["sample"]
        assert not courier.believes("blocked lab")

    def test_an_order_may_bring_its_objects(self):
        bench = Bench(depot()).connect({"power": True})
        bench.tell("goal", name="g", achieve="swept c", objects={"bay": ["c"]})

        assert bench.actions == ["sweep c"]

    def test_a_live_name_cannot_be_given_to_another_goal(self, courier):
        courier.tell("goal", name="deliver-sample", task="recharge")
        courier.tell("goal", name="deliver-sample", achieve="at sample lab")

        assert courier.statuses("deliver-sample") == ["accepted", "refused", "accepted"]
        assert len(courier.events("goal-raised")) == 1

    def test_dropping_cancels_the_running_action(self, courier):
        courier.tell("goal", drop="deliver-sample")
        assert courier.statuses("deliver-sample") == ["accepted", "dropped"]
        assert not courier.cycle.done

        courier.finish(status="cancelled")
        courier.answer()
        assert courier.cycle.done

    def test_a_deadline_fails_the_goal_and_cancels_its_action(self):
        bench = Bench(depot()).connect()
        bench.tell("goal", name="g", task="beep", deadline="10s")
        bench.wait(10)

        assert bench.last("goal-status")["reason"] == "its deadline passed"
        assert bench.all("cancel")


def test_a_surprise_at_the_last_step_of_a_task_calls_for_that_task_again():
    knowledge = gda.define(
        variables={"drips": {"value": "number"}},
        actions={"wait-long": {"pre": ["drips = 0"]}, "mop": {}},
        explanations={"leak": {"observed": ["drips > 0"]}},
        rules={"dry": {"explanation": "leak", "goal": {"task": "mop", "priority": 1}}},
        initial=["drips = 0"],
        goals={"job": {"task": "wait-long"}},
    )
    bench = Bench(knowledge, expectations="state").connect()
    bench.observe({"drips": 1})
    bench.finish(status="cancelled")
    bench.answer({"drips": 1})

    bench.finish({"drips": 2})

    assert bench.actions == ["wait-long", "mop", "mop"]


def test_a_goal_from_a_standing_rule_says_what_the_rule_saw():
    knowledge = gda.define(
        variables={"battery": {"value": "number"}, "lit": {}},
        actions={"charge": {"effects": ["battery = 100"]}},
        rules={"low": {"when": ["battery < 30"], "goal": {"task": "charge"}}},
    )

    (raised,) = Bench(knowledge).connect({"battery": 25, "lit": True}).events("goal-raised")

    assert (raised["when"], raised["facts"]) == ("battery < 30", {"battery": 25})
