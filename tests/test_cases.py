"""Learned expectations in an agent, with the test as its robot."""

from itertools import count
from random import Random

import pytest
from bench import Bench

import gda

WORLD = {
    "objects": {"door": ["a", "b", "c", "d"]},
    "variables": {
        "open": {"args": ["door"]},
        "heavy": {"args": ["door"]},
        "battery": {"value": "number"},
        "oiled": {},
    },
    "actions": {
        "push": {"params": {"d": "door"}, "effects": ["open $d", "battery -= 5 +- 4"]},
        "oil": {"effects": ["oiled"]},
        "charge": {"effects": ["battery = 100"]},
        "haul": {"pre": ["battery >= 90"]},
        "kick": {"params": {"d": "door"}},
    },
    "initial": ["battery = 100", "heavy a", "heavy c"],
}
PUSH, BATTERY = "push a", ("battery",)


class Shop(Bench):
    def __init__(self, settings=True, learning=None, **sections):
        learning = {"expectations": settings, **(learning or {})}
        self.agent = gda.Agent(gda.define(**WORLD | sections, learning=learning))
        self.cases = self.agent.learner("expectations")
        self._names = count()
        super().__init__(self.agent.knowledge)
        self.restart()

    def restart(self):
        self.cycle = self.agent.cycle()
        self.begin()
        self.connect()

    def order(self, facts=None, **goal):
        """From the same state each time, and with a clean trace."""
        self.wait(3)
        self.observe({f"open {d}": False for d in "abcd"} | {"battery": 100} | (facts or {}))
        self.trace.clear()
        self.sent.clear()
        self.tell("goal", name=f"job {next(self._names)}", **goal)

    def push(self, used=2, door="a", opens=True, facts=None):
        """Returns whether there was a discrepancy."""
        self.order(facts, task=f"push {door}", retries=0)
        oiled = self.believes("oiled")
        self.finish({f"open {door}": opens, "battery": 100 - used, "oiled": oiled})
        return bool(self.events("discrepancy-detected"))

    def practise(self, times=40, used=2):
        dice = Random(0)
        for _ in range(times):
            self.push(used + dice.uniform(-0.2, 0.2))
        return self

    def seen(self, kind, *keys):
        return [tuple(event.get(key) for key in keys) for event in self.events(kind)]


def test_an_improbable_outcome_that_the_model_foresaw_is_explained_and_raises_a_goal():
    shop = Shop(
        explanations={"stiff": {"observed": ["battery < 95"]}},
        rules={"ease": {"explanation": "stiff", "goal": {"achieve": ["oiled"]}}},
    )
    assert not shop.push(used=8), "with no cases the model decides"
    assert shop.practise().push(used=8)
    [improbable], [found] = shop.events("outcome-improbable"), shop.events("discrepancy-detected")
    assert found["cause"] == improbable["seq"]
    [detail] = found["facts"]
    assert (detail["fact"], detail["observed"]) == ("battery", 92)
    assert 0 <= detail["probability"] == improbable["probability"] < 0.01
    assert detail["expected"] == pytest.approx([97.8, 98.2], abs=0.05)
    assert shop.actions == [PUSH, "oil"]


def test_an_ordinary_outcome_that_the_model_did_not_foresee_is_no_discrepancy():
    shop = Shop()
    assert [shop.push(used=20) for _ in range(35)] == [True] * 30 + [False] * 5
    assert shop.seen("outcome-ordinary", "fact", "observed", "cases") == [("battery", 80, 34)]
    assert shop.push(used=5), "what the model foresees has become improbable"


@pytest.mark.parametrize("kind", ["planned", "informed", "regression", "state", "none"])
def test_a_plan_that_an_ordinary_outcome_breaks_is_repaired(kind):
    steps = ["push a", {"achieve": ["battery >= 90"]}, "haul"]
    methods = {"job": {"task": "work", "steps": steps}}
    shop = Shop(methods=methods, agent={"expectations": kind}).practise(used=20)
    shop.order(task="work")
    assert shop.events("plan-found")[0]["steps"] == [PUSH, "haul"]
    shop.finish({"open a": True, "battery": 80})
    assert shop.actions == [PUSH, "charge"]
    assert shop.events("outcome-ordinary")
    assert not shop.events("discrepancy-detected")


@pytest.mark.parametrize("goal", [{"task": PUSH}, {"achieve": ["open a"]}])
def test_a_step_whose_effect_ordinarily_fails_to_come_is_still_not_done(goal):
    shop = Shop()
    for i in range(40):
        shop.push(opens=i % 2 == 0)
    shop.order(**goal, retries=2)
    for _ in range(3):
        shop.finish({"open a": False, "battery": shop.believes("battery") - 2})
        shop.wait(5)
    assert shop.actions == [PUSH] * 3
    assert len(shop.events("outcome-ordinary")) == 3
    assert shop.events("goal-failed")
    assert not shop.events("discrepancy-detected") + shop.events("goal-achieved")


def test_an_excuse_does_not_cover_a_later_change():
    methods = {"job": {"task": "work", "steps": ["push a", "oil", "oil"]}}
    shop = Shop(methods=methods, agent={"expectations": "state"}).practise(used=20)
    shop.order(task="work")
    shop.finish({"open a": True, "battery": 80})
    shop.finish({"oiled": True})
    assert not shop.events("discrepancy-detected")
    shop.observe({"battery": 70})
    shop.observe({"battery": 80})
    assert len(shop.events("discrepancy-detected")) == 2


def test_a_failure_is_a_discrepancy_only_where_it_is_improbable():
    def fails(shop):
        shop.order(task=PUSH, retries=0)
        shop.finish(status="failed")
        shop.answer({"open a": False, "battery": 100})
        return shop.seen("outcome-improbable", "fact", "observed", "expected")

    assert fails(Shop().practise()) == [(None, "failed", "succeeded")]
    shop = Shop()
    assert not any(fails(shop) or shop.push() or shop.push() for _ in range(15))
    done, failed = shop.cases.outcomes("push", ["a"])
    assert done == (pytest.approx(2 / 3), True, {("open", "a"): True})
    assert failed == (pytest.approx(1 / 3), False, {})


def test_a_fault_that_recurs_is_flagged_twenty_times():
    shop, flags = Shop().practise(), []
    for _ in range(21):
        flags.append(shop.push(opens=False))
        accepted = shop.seen("outcome-accepted", "times", "forgotten")
        assert accepted == [(20, 0)] * (len(flags) == 20)
        assert not any(shop.push() for _ in range(3))
    assert flags == [True] * 20 + [False]
    assert shop.cases.forecast("push", ["a"])["open", "a"].chance(False) == 21 / 124


def test_a_fault_that_is_rarer_than_the_threshold_is_flagged_for_ever():
    shop = Shop({"improbable": 0.1, "patience": 3, "least": 10}).practise(20)
    for _ in range(6):
        assert shop.push(opens=False)
        shop.practise(20)


def test_a_fault_among_the_first_cases_does_not_become_ordinary():
    shop = Shop()
    for _ in range(2):
        shop.push(used=8, opens=False)
    shop.practise(60).push(used=8, opens=False)
    assert sorted(shop.seen("outcome-improbable", "fact")) == [("battery",), ("open a",)]


def test_a_lasting_change_replaces_the_older_cases():
    shop = Shop().practise(100)
    assert all(shop.push(used=7 + i / 100) for i in range(20))
    assert shop.seen("outcome-accepted", "outcome", "forgotten") == [("battery", 100)]
    assert not any(shop.push(used=7 + i / 100) for i in range(15))
    assert shop.cases.forecast("push", ["a"])[BATTERY].mean == pytest.approx(92.9, abs=0.05)
    assert shop.push(used=2)


def kick(shop, door, opens, is_late=False):
    """The robot reports only changes, and answers what it is asked."""
    shop.order(task=f"kick {door}")
    shop.finish({f"open {door}": True} if opens and not is_late else None)
    if shop.all("sense"):
        truth = {key: shop.believes(key) for key in shop.last("sense")["variables"]}
        shop.answer(truth | {f"open {door}": opens})
    return shop.seen("outcome-improbable", "fact", "observed")


@pytest.mark.parametrize("is_late", [False, True])
def test_an_action_with_no_effects_is_learned_for_objects_that_it_has_not_met(is_late):
    shop = Shop(agent={"expectations": "state"})
    for door in "ab" * 35:
        kick(shop, door, door == "b", is_late)
    assert shop.cases.matters("kick")["open $d"] == ["heavy $d"]
    assert shop.cases.outcomes("kick", ["d"]) == [(1, True, {("open", "d"): True})]
    assert shop.cases.outcomes("kick", ["c"]) == [(1, True, {})]
    assert kick(shop, "d", True, is_late) == []
    assert not shop.events("discrepancy-detected")
    assert kick(shop, "d", False, is_late) == [("open d", False)]
    assert kick(shop, "c", True, is_late) == [("open c", True)]


def test_an_object_is_told_apart_where_no_fact_about_it_accounts_for_its_outcomes():
    shop = Shop()
    for door in "ac" * 35:
        shop.push(used=2 if door == "a" else 6, door=door)
    assert shop.cases.matters("push")["battery"] == ["$d"]
    assert (shop.push(used=6, door="a"), shop.push(used=6, door="c")) == (True, False)
    assert not shop.push(used=4, door="b"), "of a new one the cases know nothing"
    assert shop.cases.forecast("push", ["d"])[BATTERY].cases == 0


def test_what_matters_can_be_named():
    shop = Shop({"actions": {"push": {"matters": "oiled and heavy $d", "outcomes": "battery"}}})
    shop.push(used=3, facts={"oiled": True})
    for _ in range(4):
        shop.push(used=7, facts={"oiled": False})
        shop.push(used=3, facts={"oiled": True})
    forecasts = [shop.cases.forecast("push", [door], {"oiled": True}) for door in "cd"]
    assert [list(each) for each in forecasts] == [[BATTERY]] * 2
    assert [each[BATTERY].mean for each in forecasts] == [97, 93]


def test_only_what_the_robot_reports_of_a_finished_action_is_learned():
    shop = Shop()
    shop.order(task=PUSH)
    shop.finish()
    shop.answer({"battery": 97})
    shop.order(task="push b")
    shop.tell("goal", drop="job 1")
    shop.finish({"battery": 99}, "failed")
    assert shop.cases.holdings()["actions seen"] == 1
    forecast = shop.cases.forecast("push", ["a"])
    assert (forecast["open", "a"].cases, forecast[BATTERY].cases) == (0, 1)
    assert forecast[BATTERY].mean == 97


def test_a_reading_from_half_way_is_neither_learned_nor_a_discrepancy():
    shop = Shop(agent={"expectations": "state"})
    for _ in range(32):
        shop.order(task="kick a")
        shop.observe({"battery": 96})
        shop.finish()
        shop.answer({"battery": 90})
    assert not shop.events("discrepancy-detected")
    assert shop.cases.forecast("kick", ["a"])[BATTERY].mean == 90


def test_a_change_long_after_an_action_is_not_its_outcome():
    shop = Shop().practise()
    for seconds, found in (1, [("oiled",)]), (10, []):
        shop.order({"oiled": False}, task=PUSH)
        shop.finish({"open a": True, "battery": 98})
        shop.wait(seconds)
        shop.observe({"oiled": True})
        assert shop.seen("outcome-improbable", "fact") == found


def test_equal_cases_are_counted_and_those_seen_longest_ago_are_forgotten():
    shop, forgotten = Shop({"capacity": 30, "improbable": 1e-9}), []
    for i in range(31):
        shop.push(used=2)
        shop.push(facts={"battery": 101 + i})
        forgotten += shop.seen("cases-forgotten", "action", "cases")
    cases = shop.cases.bases["push"].cases
    assert len(cases) == 28
    assert max(case.count for case in cases) == 31
    assert forgotten == [("push", 4)]
    assert shop.cases.holdings()["cases forgotten"] == 4


def test_a_frozen_learner_judges_and_learns_nothing():
    table, shop = Shop().practise().cases.table(), Shop(learning={"frozen": True})
    shop.cases.recall(table)
    shop.restart()
    assert all(shop.push(used=8) for _ in range(25))
    assert shop.cases.holdings()["actions seen"] == 40


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wild", [1e308, -1e308, 1e12, 1e-300, None])
def test_a_few_wild_readings_spoil_nothing(wild):
    shop, dice = Shop({"actions": {"push": {"matters": ["battery"]}}}), Random(0)

    def push(before, after):
        shop.order({"battery": before}, task=PUSH)
        shop.finish({"open a": True, "battery": after, "oiled": False})
        if shop.all("sense"):
            shop.answer({"battery": after})
        return bool(shop.events("outcome-improbable"))

    for i in range(90):
        level = dice.uniform(20, 100)
        push(wild if i % 40 == 3 else level, wild if i % 40 == 9 else 0.9 * level)
    assert (push(50, 45), push(50, 44)) == (False, True)
    assert shop.cases.forecast("push", ["a"], {"battery": 50})[BATTERY].quantile(0.5) == (
        pytest.approx(45, abs=0.01)
    )


@pytest.mark.parametrize("answer", [{"do": ["oil"]}, {"goal": {"maintain": "oiled"}}])
def test_what_an_abort_or_a_maintain_goal_answers_is_never_ordinary(answer):
    shop = Shop(
        explanations={"drained": {"observed": ["battery < 85", "heavy b"]}},
        rules={"save": {"explanation": "drained", **answer}},
    ).practise(used=20)
    assert not shop.push(used=20)
    assert shop.push(used=20, facts={"heavy b": True})
    assert shop.actions == [PUSH, "oil"]
