"""What an agent goes on with after a crash, a stop, or a change of its knowledge."""

import pytest
from bench import Durable

import gda
from gda.cycle import events

FARM = {
    "types": {"crate": "object"},
    "variables": {
        "open": {},
        "leak": {},
        "heat": {"value": "number"},
        "smoke": {"max_age": "1min"},
        "bags": {"value": "number", "internal": True},
        "weight": {"args": ["crate"], "value": "number", "internal": True},
        "shipped": {"args": ["crate"]},
    },
    "actions": {
        "open-valve": {"effects": ["open"]},
        "close-valve": {"effects": ["not open"]},
        "feed": {"pre": ["bags > 0"], "effects": ["bags -= 1"]},
        "ring": {},
        "cut-off": {},
        "ship": {"params": {"c": "crate"}, "pre": ["weight $c < 9"], "effects": ["shipped $c"]},
    },
    "methods": {
        "chores": {"task": "round", "steps": ["feed", "ring", "feed"]},
        "soak": {
            "task": "water",
            "steps": ["open-valve", "wait 10min"],
            "finally": ["close-valve"],
        },
    },
    "rules": {
        "alarm": {"when": ["heat > 50"], "goal": {"task": "ring", "priority": 5}},
        "flood": {"when": ["leak"], "do": ["cut-off"], "then": "halt"},
    },
    "initial": ["bags = 5"],
}
ORDER = {
    "name": "o1",
    "id": 7,
    "achieve": "shipped c1",
    "objects": {"crate": ["c1"]},
    "facts": {"weight c1": 3},
}


def farm(**more):
    return gda.define(**FARM | more)


def with_goal(task, **goal):
    return farm(goals={"job": {"task": task, **goal}})


def edited(**more):
    return farm(actions=FARM["actions"] | {"sweep": {}}, **more)


def stop(bench, is_done=False):
    bench.feed(events.StopRequested())
    bench.keeper.finish(is_done, bench.time)


def test_a_task_goes_on_from_the_step_it_had_reached(durable):
    before = durable(with_goal("round")).connect()
    before.finish()

    after = before.restart()
    assert after.last("query") == {"id": "r1-3", "action": "ring", "args": []}
    after.answer()
    assert not after.actions
    after.say("succeeded")
    after.finish()

    assert after.actions == ["feed"]
    assert after.statuses("job") == ["achieved"]
    assert after.believes("bags") == 3


def test_nothing_is_sent_until_the_robot_has_been_sensed(durable):
    after = durable(with_goal("round")).connect().restart()

    after.say("succeeded")
    assert not after.actions
    after.answer()

    assert after.actions == ["ring"]


def test_a_goal_achieved_before_a_crash_is_not_pursued_again(durable):
    before = durable(with_goal("ring")).connect()
    before.finish()

    after = before.restart()
    after.answer()

    assert not after.actions
    assert after.cycle.finish(after.time, "all").event.achieved == ["job"]


def test_an_order_keeps_its_objects_its_facts_and_its_answer(durable):
    before = durable(farm())
    before.tell("goal", **ORDER)

    after = before.restart()
    after.answer()
    after.finish({"shipped c1": True})
    last = after.restart()
    last.answer()
    last.tell("goal", **ORDER)

    assert after.actions == ["ship c1"]
    assert after.last("goal-status") == {"name": "o1", "status": "achieved", "id": 7}
    assert not last.actions
    assert last.statuses("o1") == ["achieved", "accepted", "achieved"]


def test_objects_that_come_after_a_restart_rank_after_those_from_before(durable):
    before = durable(farm()).connect()
    for name in "edcba":
        before.observe({}, objects={"crate": [name]})
    before.observe({}, forget=["e", "d", "c"])

    after = before.restart()
    after.observe({}, objects={"crate": ["z"]})

    assert after.cycle.beliefs.state.members("crate") == ["b", "a", "z"]


@pytest.mark.parametrize(("away", "left"), [(60, 300), (3600, 0), (-86400, 360)])
def test_a_wait_counts_the_time_away_and_the_valve_is_closed(durable, away, left):
    before = durable(with_goal("water")).connect()
    before.finish({"open": True})
    before.wait(240)
    before.tell("goal", name="nonsense", id=1)  # Any commit notes the time.

    after = before.restart(away)
    after.answer({"open": True})
    after.wait(max(left - 1, 0))
    early = after.actions
    after.wait(1)

    assert early == ([] if left else ["close-valve"])
    assert after.actions == ["close-valve"]


def test_a_clock_that_wakes_in_the_past_does_not_begin_a_long_wait_again(durable):
    before = durable(with_goal("water")).connect()
    before.finish({"open": True})
    end = before.time + 590
    while before.keeper.due < end:
        before.wait(before.keeper.due - before.time)
        before.keeper.catch_up(before.time)

    after = before.restart(-86400)
    after.answer({"open": True})
    after.wait(60)

    assert after.actions == ["close-valve"]


def test_a_goal_dropped_just_before_a_crash_is_still_cleaned_up(durable):
    before = durable(with_goal("water")).connect()
    before.tell("goal", drop="job")

    after = before.restart()
    after.tell("result", id=after.last("cancel")["id"], status="succeeded")
    after.answer({"open": True})

    assert after.actions == ["close-valve"]


def test_a_stopped_agent_cleans_up_and_the_next_waters_for_the_time_left(durable):
    before = durable(with_goal("water")).connect()
    before.finish({"open": True})
    before.wait(400)
    before.feed(events.StopRequested())
    before.finish({"open": False})
    before.keeper.finish(False, before.time)

    after = before.restart(3600)
    after.answer({"open": False})
    after.finish({"open": True})

    assert after.actions == ["open-valve"]
    assert after.events("wait-started")[0]["seconds"] == 200


def test_an_abort_is_seen_through_and_the_halt_stays(durable):
    before = durable(farm()).connect()
    before.observe({"leak": True}, boot="b")

    after = before.restart()
    after.say("unknown", boot="b")
    after.answer({"leak": False})
    after.wait(1)
    after.finish()
    after.tell("goal", name="chores", task="round")
    assert (after.actions, after.cycle.health()["mode"]) == (["cut-off"], "halted")

    after.tell("control", request="resume")
    after.answer()
    assert after.actions == ["cut-off", "feed"]


def test_a_pause_outlasts_even_a_clean_stop(durable):
    before = durable(farm()).connect()
    before.tell("control", request="pause")
    stop(before)

    assert before.restart().last("mode") == {"mode": "paused"}


def test_a_rule_that_has_fired_rests_on(durable):
    before = durable(farm()).connect({"heat": 60})
    before.finish()

    after = before.restart()
    after.answer({"heat": 61})
    assert not after.actions
    after.observe({"heat": 20})
    after.observe({"heat": 70})

    assert after.actions == ["ring"]


def test_a_deadline_runs_while_the_agent_is_away(durable):
    after = durable(with_goal("round", deadline="1min")).restart(61)
    after.wait(0)

    assert after.last("goal-status")["reason"] == "its deadline passed"


@pytest.mark.parametrize(("away", "believed"), [(30, True), (90, None)])
def test_a_reading_is_not_believed_past_its_max_age(durable, away, believed):
    before = durable(farm()).connect({"smoke": True})
    before.keeper.catch_up(before.time)

    assert before.restart(away).believes("smoke") is believed


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_schedule_keeps_its_beat_and_repeats_no_occurrence(durable, is_edited):
    goals = {"job": {"task": "ring", "every": "1h"}}
    before = durable(farm(goals=goals)).connect()
    before.finish()
    stop(before)

    after = before.restart(600, edited(goals=goals) if is_edited else None)
    after.answer()
    after.wait(2999)
    assert not after.actions
    after.wait(1)

    assert after.actions == ["ring"]


def test_a_finished_run_leaves_nothing_to_mislead_the_next(durable):
    before = durable(with_goal("feed")).connect()
    before.finish()
    before.tell("goal", **ORDER)
    before.finish({"shipped c1": True})
    stop(before)

    after = before.restart()
    assert after.believes("bags") == 5
    after.answer()
    after.finish()
    after.tell("goal", **ORDER)

    assert after.actions == ["feed", "ship c1"]
    assert not after.events("run-resumed")


def test_a_finished_run_still_hands_on_a_clean_up_that_failed(durable):
    before = durable(farm(), retries=0).connect()
    before.tell("goal", name="job", task="water")
    before.finish({"open": True})
    before.tell("goal", drop="job")
    before.finish(status="failed", facts={"open": True})
    before.keeper.finish(True, before.time)

    after = before.restart()
    after.answer({"open": True})

    assert after.actions == ["close-valve"]


def test_changed_knowledge_keeps_promises_and_drops_plans_and_beliefs(durable):
    before = durable(farm()).connect()
    before.tell("goal", name="snack", task="feed")
    before.finish()
    before.tell("goal", name="soak", task="water", id="w")
    before.finish({"open": True})
    before.tell("goal", **ORDER)

    after = before.restart(knowledge=edited())
    after.answer({"open": True})
    after.finish({"open": False})

    assert after.actions == ["close-valve", "ship c1"]
    assert after.believes("bags") == 5
    assert after.all("goal-status")[0] == {
        "name": "soak",
        "status": "failed",
        "id": "w",
        "reason": "the knowledge changed while it was under way; ask again",
    }


def test_what_changed_knowledge_has_no_words_for_is_cancelled_and_failed_aloud(durable):
    before = durable(farm()).connect()
    before.tell("goal", **ORDER)
    other = gda.define(actions={"beep": {}}, goals={"hello": {"task": "beep"}})

    after = before.restart(knowledge=other)
    after.answer()
    assert not after.actions
    after.tell("result", id=after.last("cancel")["id"], status="cancelled")
    again = after.restart()
    again.tell("goal", **ORDER)

    assert after.last("cancel")["id"] == before.last("command")["id"]
    assert "makes no sense in the present knowledge" in after.all("goal-status")[0]["reason"]
    assert after.actions == ["beep"]
    assert again.statuses("o1")[-1] == "failed"


def test_an_action_that_changed_knowledge_inherits_outlasts_a_second_crash(durable):
    before = durable(with_goal("round")).connect()

    last = before.restart(knowledge=edited()).restart()

    assert last.last("cancel") == {"id": "r1-2", "action": "feed", "args": []}


def test_a_halt_outlasts_the_rule_that_called_it(durable):
    before = durable(farm()).connect({"leak": True})
    before.finish()

    after = before.restart(knowledge=farm(rules={}))

    assert after.cycle.health()["mode"] == "halted"
    after.tell("control", request="resume")
    assert after.cycle.health()["mode"] == "running"


def test_a_rule_that_comes_to_hold_during_a_stop_fires_in_the_next_run(durable):
    before = durable(with_goal("round")).connect()
    before.feed(events.StopRequested())
    before.finish({"heat": 60}, "cancelled")
    before.keeper.finish(False, before.time)

    after = before.restart()
    after.answer({"heat": 60})

    assert after.actions == ["ring"]


def fill_disk(bench):
    bench.journal._db.execute("PRAGMA query_only = ON")


def answers(bench, id_):
    return [told["status"] for told in bench.all("goal-status") if told.get("id") == id_]


def test_with_a_full_disk_nothing_is_promised_but_an_abort_runs_and_its_halt_stays(durable):
    before = durable(farm()).connect()
    fill_disk(before)

    before.tell("goal", name="chores", task="round")
    before.observe({"leak": True})
    after = before.restart()

    assert "cannot write the journal" in str(before.keeper.error)
    assert (before.statuses("chores"), before.actions) == (["refused"], ["cut-off"])
    assert after.cycle.health()["mode"] == "halted"


def test_a_goal_that_a_full_disk_refused_is_told_nothing_else(durable):
    bench = durable(farm()).connect({"open": False})
    fill_disk(bench)

    for _ in range(2):
        bench.tell("goal", name="shut", maintain="not open", id=1)
    bench.observe({"open": True})

    assert bench.events("goal-broken")
    assert answers(bench, 1) == ["refused", "refused"]


def test_a_full_disk_takes_back_no_answer_that_was_stored(durable):
    bench = durable(farm()).connect()
    bench.tell("goal", name="chores", task="round", id=1)
    bench.tell("goal", name="bell", task="ring", id=2)
    bench.tell("goal", drop="bell", id=3)
    fill_disk(bench)

    bench.tell("goal", name="chores", task="round", id=1)
    bench.tell("goal", drop="bell", id=3)

    assert bench.keeper.error
    assert (answers(bench, 1), answers(bench, 3)) == (["accepted"] * 2, ["dropped"] * 2)


def test_a_drop_that_cannot_be_stored_is_refused_as_the_goal_will_go_on(durable):
    before = durable(farm()).connect()
    before.tell("goal", name="chores", task="round", id=1)
    fill_disk(before)

    before.tell("goal", drop="chores", id=2)
    before.tell("goal", name="chores", task="round", id=1)

    assert (answers(before, 1), answers(before, 2)) == (["accepted"] * 2, ["refused"])
    assert before.restart().cycle.health()["goal"] == "chores"


def test_a_halt_stays_though_the_run_could_never_write(durable, monkeypatch):
    first = durable(farm()).connect()
    stop(first)
    with monkeypatch.context() as patch:
        patch.setattr("gda.runtime.journal._INSERT", "no room")
        second = first.restart()
    second.observe({"leak": True})

    assert second.restart().cycle.health()["mode"] == "halted"


def test_an_abort_that_failed_is_still_listed_and_counted_after_a_crash(durable):
    before = durable(farm(), retries=0).connect({"leak": True})
    before.finish(status="failed", reason="stuck")

    after = before.restart()
    after.tell("goal", list=True)

    reason = "cut-off failed 1 times: stuck"
    assert after.last("goals")["goals"] == [{"name": "flood", "status": "failed", "reason": reason}]
    assert after.cycle.finish(after.time, "none").event.reasons == {"flood": reason}


def test_what_was_achieved_under_other_knowledge_never_counts_as_achieved(durable):
    before = durable(with_goal("ring")).connect()
    before.finish()

    last = before.restart(knowledge=with_goal("round")).restart()

    result = last.cycle.finish(last.time, "none").event
    assert (result.achieved, result.unfinished) == ([], ["job"])


@pytest.mark.parametrize("has_ended", [False, True])
def test_changed_knowledge_does_not_repeat_what_only_the_agent_knew_was_done(durable, has_ended):
    before = durable(farm()).connect()
    before.tell("goal", name="feed-up", achieve="bags = 3", id=1)
    if has_ended:
        before.tell("control", request="pause")
        before.finish()

    after = before.restart(knowledge=edited())

    assert before.actions == ["feed"]
    assert answers(after, 1) == ["failed"]
    assert after.cycle.health()["goals"] == 0


def test_changed_knowledge_tells_an_operator_who_had_joined_one_of_the_files_goals(durable):
    before = durable(with_goal("round")).connect()
    before.tell("goal", name="job", task="round", id=1)

    assert answers(before.restart(knowledge=edited()), 1) == ["failed"]


def test_an_occurrence_that_changed_knowledge_cuts_short_is_reported_as_skipped(durable):
    goals = {"job": {"task": "round", "every": "1h"}}
    before = durable(farm(goals=goals)).connect()

    after = before.restart(knowledge=edited(goals=goals))

    [raised], [skipped] = before.events("goal-raised"), after.events("goal-skipped")
    assert skipped["goal"] == raised["goal"]


def test_an_inherited_action_may_have_other_parameters_by_now(durable):
    before = durable(with_goal("ring")).connect()
    ring = {"params": {"c": "crate"}, "pre": ["shipped $c"]}
    other = farm(actions=FARM["actions"] | {"ring": ring}, methods={}, rules={})

    last = before.restart(knowledge=other).restart()
    last.tell("result", id=last.last("cancel")["id"], status="cancelled")

    assert last.cycle.quiet


def test_a_further_part_is_stored_with_the_beliefs_and_recalled(durable, monkeypatch):
    class Table(dict):
        def recall(self, rows):
            self.update(rows)

        def changes(self):
            return {key: (key, value) for key, value in self.items()}

    def begin(bench, begin=Durable.begin):
        bench.cycle.parts.remembering["rate"] = bench.table = Table()
        begin(bench)

    monkeypatch.setattr(Durable, "begin", begin)
    before = durable(with_goal("round"))
    before.table["feed the hens"] = 0.9
    before.connect()

    assert before.restart().table == {"feed the hens": 0.9}


@pytest.mark.parametrize("text", ["goal 1", "Zoë's 🐔", 'a"b\\c', "7"])
def test_odd_names_and_ids_come_back_as_they_were(durable, text):
    before = durable(farm()).connect()
    before.tell("goal", name="seven", task="feed", id=7)
    before.tell("goal", name=text, task="ring", id=text)

    after = before.restart().restart()
    after.say("succeeded")
    after.answer()
    after.finish()

    assert after.all("goal-status") == [
        {"name": "seven", "status": "achieved", "id": 7},
        {"name": text, "status": "achieved", "id": text},
    ]
