"""Policies for goals, the goals of policies, and what exploring may never do."""

from random import Random

import numpy as np
import pytest
from bench import Bench
from hotel import CANDIDATES, FIRE, HOTEL, RULES, frozen, having, hotel, reply, response, work

import gda

PLACES = ["gate", "yard", "bog", "lane", "barn", "home"]
ROADS = {"gate": ["yard", "bog"], "yard": ["lane", "gate"], "bog": ["home", "gate"]}
ROADS |= {"lane": ["barn", "bog"], "barn": ["home", "yard"]}
SLIPS = {"bog": 0.9, "lane": 0.1}
"""The chance of being back at the gate after leaving there, of which the model says nothing."""


def farm(**learning):
    return gda.define(
        objects={"place": PLACES},
        variables={
            "at": {"value": "place"},
            "road": {"args": ["place", "place"], "internal": True},
        },
        actions={
            "go": {"params": {"to": "place"}, "pre": ["road at $to"], "effects": ["at = $to"]}
        },
        initial=["at = gate", *[f"road {a} {b}" for a, ends in ROADS.items() for b in ends]],
        goals={"return": {"achieve": "at = home", "retries": 1000}},
        learning=learning or None,
        agent={"patience": 1000},
    )


def sit_out_retries(bench):
    while bench.cycle.health()["goal"] and bench.cycle.quiet:
        bench.wait(1)
    assert not (bench.cycle.quiet and bench.cycle.health()["goals"])


def walk(knowledge, start, dice, slips=SLIPS):
    bench, at = Bench(knowledge).connect({"at": start}), start
    while at != "home":
        to = bench.last("command")["args"][0]
        assert to in ROADS[at]
        at = "gate" if dice.random() < slips.get(at, 0) else to
        reply(bench, {"at": at})
        sit_out_retries(bench)
    assert bench.events("goal-achieved")
    return bench


def test_a_policy_finds_the_way_that_value_iteration_does_and_the_planner_misses():
    costs = dict.fromkeys(PLACES, 0.0)

    def cost(at, to):
        return 1 + 0.95 * np.dot(
            [SLIPS.get(at, 0), 1 - SLIPS.get(at, 0)], [costs["gate"], costs[to]]
        )

    for _ in range(200):
        costs |= {at: min(cost(at, to) for to in ends) for at, ends in ROADS.items()}
    knowledge, dice = farm(policies=True, explore=True), Random(0)
    learner = knowledge.learners[0]()
    for _ in range(60):
        walk(having(knowledge, learner), dice.choice(list(ROADS)), dice)

    still = having(farm(policies=True, frozen=True), learner)
    for at in "gate", "yard", "lane", "barn":
        best = min(ROADS[at], key=lambda to, at=at: cost(at, to))
        assert Bench(still).connect({"at": at}).actions == [f"go {best}"]
    assert walk(still, "gate", dice, {}).actions == ["go yard", "go lane", "go barn", "go home"]
    assert walk(farm(), "gate", dice, {}).actions == ["go bog", "go home"]
    assert learner.policies["return"].goal == ("at = home",)


def test_the_planner_has_the_goal_if_nothing_is_known_or_the_steps_run_out():
    unlearned = walk(farm(policies=True), "gate", Random(0), {})
    assert unlearned.trace == walk(farm(), "gate", Random(0), {}).trace
    brief = walk(farm(policies={"return": {"steps": 1}}, explore=True), "gate", Random(0), {})
    assert [event["by"] == "policy" for event in brief.events("plan-found")] == [True, False]


def test_a_policy_s_action_that_fails_is_retried_and_then_fails_its_goal():
    bench = Bench(hotel({"policies": {"night": {}}})).connect({})
    for _ in range(4):
        reply(bench, {}, "failed")
        bench.wait(10)
    assert (len(bench.actions), len(set(bench.actions))) == (4, 1)
    assert "failed 4 times" in bench.events("goal-failed")[0]["reason"]


def test_a_task_s_policy_takes_its_steps_across_a_restart(durable):
    knowledge = hotel(
        {"policies": {"once": {"steps": 3}}}, goals={"once": {"task": "doze", "priority": 1}}
    )
    before = durable(knowledge).connect({})
    reply(before, {"turn": 1})
    after = before.restart()
    after.answer({"turn": 1})
    after.say("succeeded", {"turn": 2})
    assert not after.events("goal-achieved")
    reply(after, {"turn": 3})
    assert [event["goal"] for event in after.events("goal-achieved")] == ["once"]


def test_a_policy_s_goal_is_learned_and_goal_formulation_asks_for_it():
    """A fan earns tips only at level 3, which no file says."""
    more = FIRE | {
        "variables": HOTEL["variables"] | {"level": {"value": "number", "tolerance": 9}},
        "actions": HOTEL["actions"]
        | {
            "up": {"effects": ["level = min 4 (level + 1)"]},
            "down": {"effects": ["level = max 0 (level - 1)"]},
            "hold": {},
        },
        "methods": {"none": {"task": "tend", "steps": []}},
        "initial": [*HOTEL["initial"], "level = 0"],
    }
    tend = {"actions": ["up", "down", "hold"], "by": ["level"], "steps": 7, "offer": 1}
    learning = {"goals": {"by": []}, "policies": {"tend": tend}, "discount": 0.9}
    knowledge = hotel(learning, **more)
    learner = knowledge.learners[0]()
    bench, tips, alarms = Bench(having(knowledge, learner)).connect({}), 0, 0
    for _ in range(500):
        deed, level = bench.actions[-1], bench.believes("level")
        level = 0 if deed == "doze" else min(max(level + (deed == "up") - (deed == "down"), 0), 4)
        tips, alarms = tips + (level == 3), alarms + (deed == "doze")
        reply(bench, {"level": level, "tips": tips, "alarms": alarms, "turn": alarms})
        del bench.sent[:-5]

    goals = learner.policies["tend"].goals
    assert goals.total() == [e["goal"] for e in bench.events("goal-achieved")].count("tend")
    assert len(goals) > 1
    assert bench.events("policy-goal-learned")[-1]["goal"] == ["level = 3"]
    assert learner.knowledge()["rules"]["fire-1"]["goal"]["achieve"] == ["level = 3"]
    still = frozen(learner, learning, **more)
    assert response(still, {}) == (["fire"], ["achieve level = 3"])
    bench = Bench(still).connect({})
    for level in range(4):
        reply(bench, {"level": level, "alarms": 1, "turn": 1})
    assert bench.actions == ["doze", "up", "up", "up", "doze"]
    assert [e["by"] for e in bench.events("plan-found") if e["goal"] == "tend"][:3] == [
        "policy"
    ] * 3


@pytest.mark.parametrize("seed", range(20))
def test_exploring_breaks_no_precondition_invariant_or_maintain_goal(seed):
    """Random switches, with the test's own account of each action."""
    dice, flags = Random(seed), ["p", "q", "r", "s", "t"]
    table = {
        f"a{i}": (
            {dice.choice(flags): dice.random() < 0.7},
            {f: dice.random() < 0.5 for f in dice.sample(flags, 2)},
        )
        for i in range(8)
    }
    table["mend"] = {}, {"q": True}

    def lines(facts):
        return [f"{'' if value else 'not '}{flag}" for flag, value in facts.items()]

    actions = {
        n: {"pre": lines(p), "effects": [*lines(e), "turn += 1"]} for n, (p, e) in table.items()
    }
    candidates = {f"try-{name}": {"goal": {"task": name, "priority": 9}} for name in table}
    candidates["get"] = {"goal": {"achieve": "not q", "priority": 9}}
    knowledge = hotel(
        {
            "goals": {"candidates": candidates},
            "policies": {"night": {}, "get": {}},
            "exploration": 1,
        },
        variables=HOTEL["variables"] | {flag: {} for flag in flags},
        actions=actions | {"doze": HOTEL["actions"]["doze"]},
        initial=[*HOTEL["initial"], *flags],
        always=["p"],
        goals={"keep": {"maintain": "q", "priority": 1}},
        **FIRE,
    )
    world = dict.fromkeys(flags, True)
    bench = Bench(knowledge).connect(world)
    for turn in range(1, 40):
        pre, effects = table.get(bench.actions[-1], ({}, {}))
        assert world | pre == world
        assert world["q"] or bench.events("action-dispatched")[-1]["goal"] == "keep"
        assert (world | effects)["p"]
        assert (world | effects)["q"] >= world["q"]
        world |= effects | ({"q": False} if dice.random() < 0.1 else {})
        reply(bench, world | {"turn": turn, "alarms": turn // 2})
        sit_out_retries(bench)
    assert {e["what"] for e in bench.events("option-chosen") if e["by"] == "exploring"} == {
        "goal",
        "action",
    }


def test_a_policy_leaves_alone_what_needs_cleaning_up_and_what_aborts_send():
    more = {
        "methods": {"wash": {"task": "rinse", "steps": ["douse"], "finally": ["vent"]}},
        "rules": {"bell": {"when": ["heat > 500"], "do": ["scold"]}},
    }
    bench = work(hotel({"policies": {"night": {}}}, **more), 5)
    assert bench.events("option-chosen")[0]["options"] == ["doze", "vent"]
    with pytest.raises(gda.InputError, match="leave out the 'finally' that 'wash' has"):
        hotel({"policies": {"night": {"actions": ["douse"]}}}, **more)


def test_a_goal_is_judged_by_what_its_policy_has_come_to_do():
    """Of the three things that the task may do, two are so bad that on average it loses."""
    chores = {"actions": ["douse", "vent", "scold"], "by": [], "steps": 1}
    learning = {
        "goals": {"by": [], "candidates": {"act": CANDIDATES["douse"]}},
        "policies": {"act": chores},
    }
    knowledge = hotel(learning | {"exploration": 1}, **FIRE)
    learner, tips = knowledge.learners[0](), 0
    bench = Bench(having(knowledge, learner)).connect({})
    for turn in range(1, 120):
        tips += {"vent": 1, "doze": 0}.get(bench.actions[-1], -3)
        reply(bench, {"turn": turn, "alarms": turn, "tips": tips})
    bench = Bench(frozen(learner, learning, **FIRE)).connect({})
    reply(bench, {"turn": 1, "alarms": 1})
    assert bench.actions == ["doze", "vent"]


def test_a_policy_does_not_choose_again_for_having_waited_for_a_cancel():
    learning = {"policies": {"on-fire": {"by": ["heat"]}}}
    bench = Bench(hotel(learning, {"on-fire": RULES["on-fire"]}, **FIRE)).connect({})
    bench.observe({"alarms": 1})
    reply(bench, {}, "cancelled")
    assert [event["chosen"] for event in bench.events("option-chosen")] == bench.actions[1:]


@pytest.mark.parametrize("in_mid_action", [False, True])
def test_a_policy_gives_up_a_goal_once_an_abort_asks_for_the_same(in_mid_action):
    cool = {"achieve": "heat < 0"}
    more = {
        "variables": HOTEL["variables"] | {"heat": {"value": "number"}},
        "actions": HOTEL["actions"] | {"douse": {"effects": ["heat = -1"]}},
        "goals": {"cool": cool | {"priority": 1}},
    }
    rules = {"blaze": {"when": ["heat > 500"], "do": ["scold"], "goal": cool}}
    knowledge = hotel({"policies": {"cool": {"actions": ["vent"]}}}, rules, **more)
    bench = Bench(knowledge).connect({"heat": 20})
    if in_mid_action:
        first = bench.last("command")["id"]
        bench.observe({"heat": 600})
        bench.tell("result", id=first, status="cancelled")
    else:
        reply(bench, {"turn": 1, "heat": 600})
    reply(bench, {"turn": 2})
    assert bench.actions == ["vent", "scold", "douse"]


def test_a_candidate_that_would_break_a_maintain_goal_cancels_nothing():
    more = FIRE | {
        "variables": HOTEL["variables"] | {"shut": {}},
        "actions": HOTEL["actions"] | {"vent": {"effects": ["not shut"]}},
        "goals": {"door": {"maintain": "shut"}},
    }
    rules = {
        "air": {"explanation": "fire", "goal": CANDIDATES["vent"]["goal"] | {"optional": True}}
    }
    bench = Bench(hotel(None, rules, **more)).connect({"shut": True})
    bench.observe({"alarms": 1})
    assert [event["reason"] for event in bench.events("goal-dropped")] == ["it gives way to door"]
    assert not bench.events("cancel-sent")
