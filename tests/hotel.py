"""A night porter, who hears an alarm now and then and is paid for what he does next."""

from dataclasses import replace
from random import Random

from bench import Bench

import gda
from gda.runtime.records import record

QUIET = {"value": "number", "tolerance": 1e9}
DEEDS = ["doze", "douse", "vent", "scold"]
HOTEL = {
    "objects": {"sound": ["crackle", "giggle"]},
    "variables": {
        "turn": QUIET,
        "tips": QUIET,
        "heat": QUIET,
        "alarms": {"value": "number"},
        "heard": {"value": "sound"},
    },
    "actions": {name: {"effects": ["turn += 1"]} for name in DEEDS},
    "explanations": {name: {"observed": ["alarms > 0"]} for name in ("fire", "toast", "prank")},
    "initial": ["turn = 0", "tips = 0", "alarms = 0"],
    "agent": {"expectations": "state", "damping": False},
}
FIRE = {"explanations": {"fire": HOTEL["explanations"]["fire"]}}
NIGHT = {"night": {"when": ["turn >= 0"], "goal": {"task": "doze"}}}
CANDIDATES = {name: {"goal": {"task": name, "priority": 1}} for name in DEEDS[1:]}
RULES = {
    f"on-{cause}": {"explanation": cause, **CANDIDATES[deed]}
    for cause, deed in zip(HOTEL["explanations"], DEEDS[1:], strict=True)
}
SIGNS = [
    {"heat": heat, "heard": heard} for heat in (20, 40, 60, 80) for heard in ("crackle", "giggle")
]


def hotel(learning=None, rules=(), **more):
    learning = learning and {"reward": "tips", "discount": 0.5, "explore": True, **learning}
    return gda.define(**HOTEL | {"rules": NIGHT | dict(rules), "learning": learning} | more)


def right(signs):
    if signs["heard"] == "giggle":
        return "scold"
    return "douse" if signs["heat"] > 50 else "vent"


def having(knowledge, learner):
    return replace(knowledge, learners=(lambda: learner,))


def frozen(learner, learning, *arguments, **more):
    """Knowledge whose agent has what the learner has, by way of its table."""
    knowledge = hotel(learning | {"frozen": True}, *arguments, **more)
    other = knowledge.learners[0]()
    other.recall(learner.table())
    return having(knowledge, other)


def reply(bench, facts, status="succeeded"):
    """End the running action, and answer the senses that follow."""
    bench.finish(facts, status)
    while bench.cycle.parts.core.sensing.open:
        bench.answer(
            {" ".join(f): v for f, v in bench.cycle.beliefs.state.values.items() if f[0].isalpha()}
        )


def work(knowledge, turns, seed=0, best=right, noise=0.5):
    """The best deed for an alarm earns a tip, and others lose one. The next alarm waits for all."""
    dice, bench, tips, alarms = Random(seed), Bench(knowledge).connect({}), 0, 0
    signs = SIGNS[0]
    for turn in range(1, turns + 1):
        deed = bench.actions[-1]
        pay = best if isinstance(best, dict) else {"doze": 0, best(signs): 1}
        tips += pay.get(deed, -1) + round(dice.gauss(0, noise), 2)
        goals = bench.cycle.parts.core.agenda.live.values()
        if sum(goal.priority > 0 for goal in goals) < 2:
            alarms, signs = alarms + 1, dice.choice(SIGNS)
        reply(bench, {"turn": turn, "alarms": alarms, "tips": tips, **signs})
        del bench.sent[:-5]
    bench.trace.append(record(bench.cycle.finish(0, "none")))
    return bench


def trained(learning, *arguments, turns=300, seed=0, best=right, **more):
    knowledge = hotel(learning, *arguments, **more)
    learner = knowledge.learners[0]()
    work(having(knowledge, learner), turns, seed, best)
    return learner


def response(knowledge, signs):
    """The explanations that it gives for one alarm, and the goals that it raises for that."""
    bench = Bench(knowledge).connect({})
    reply(bench, {"turn": 1, "alarms": 1, **signs})
    raised = [e["wants"] for e in bench.events("goal-raised") if e["priority"]]
    return [event["explanation"] for event in bench.events("explained")], raised
