"""Chains against what the test itself did to the agent, and against the cycle's own state."""

from functools import cache
from itertools import pairwise
from random import Random

import pytest
import test_lifecycle
from bench import Bench

import gda
from gda.inspector import history, wording
from gda.inspector.chains import chain
from gda.inspector.questions import ask
from gda.inspector.sources import LiveIndex
from gda.inspector.subjects import View
from gda.inspector.summary import summarise

FORKS = range(5)


def indexed(events):
    index = LiveIndex("test")
    index.add(events)
    return index


@cache
def road():
    """From each junction to the next there is a main way, and a longer one by two side places."""
    ways = [(f"j{n}", f"main{n}", f"j{n + 1}") for n in FORKS]
    ways += [(f"j{n}", f"side{n}", f"far{n}", f"j{n + 1}") for n in FORKS]
    drive = {"params": {"a": "place", "b": "place"}, "effects": ["at = $b"]}
    return gda.define(
        objects={
            "place": sorted({place for way in ways for place in way}),
            "pipe": ["p", "q", "r"],
        },
        variables={
            "at": {"value": "place"},
            "way": {"args": ["place", "place"]},
            "shut": {"args": "place"},
            "leak": {"args": "pipe"},
            "noise": {"value": "number"},
        },
        actions={
            "drive": drive | {"pre": ["at = $a", "way $a $b", "not shut $b"]},
            "seal": {"params": {"p": "pipe"}, "effects": ["not leak $p"]},
        },
        explanations={"landslide": {"observed": ["shut $b"]}},
        rules={"mend": {"when": ["leak $p"], "goal": {"achieve": ["not leak $p"], "priority": 5}}},
        initial=["at = j0", *(f"way {a} {b}" for w in ways for a, b in pairwise(w))],
        goals={"cross": {"achieve": [f"at = j{len(FORKS)}"]}},
        agent={"quality": "optimal"},
    )


def journey(seed):
    """The trace, and for each name the number of the one report that should lead to it."""
    random, bench, blame, answered = Random(seed), Bench(road()).connect(), {}, set()
    fork, touched = 0, set()

    def inject(facts, *names):
        blame.update(dict.fromkeys(names, len(bench.trace) + 1))
        bench.observe({"noise": random.random(), **facts})

    while not any(e["goal"] == "cross" for e in bench.events("goal-achieved")):
        bench.wait(0.1)
        dice, ahead, pipe = random.random(), random.choice(FORKS), random.choice("pqr")
        if dice < 0.4 and ahead > fork and ahead not in touched:
            touched.add(ahead)
            if dice < 0.3:
                inject({f"shut main{ahead}": True}, f"side{ahead}", f"far{ahead}")
            else:
                inject({f"shut side{ahead}": True})
        elif dice < 0.55 and pipe not in blame:
            inject({f"leak {pipe}": True}, pipe)
        elif dice < 0.65:
            inject({})
        elif (sense := bench.last("sense")["id"]) not in answered:
            answered.add(sense)
            bench.answer({})
        elif bench.actions and (command := bench.last("command"))["id"] not in answered:
            answered.add(command["id"])
            if any(cancel["id"] == command["id"] for cancel in bench.all("cancel")):
                bench.finish(status="cancelled")
            elif command["action"] == "seal":
                bench.finish({f"leak {command['args'][0]}": False})
            else:
                fork = int(command["args"][1][-1])
                bench.finish({"at": command["args"][1]})
    return bench, blame


def joined(blame, one, other):
    return all(f"side{n}" in blame for n in range(min(one, other), max(one, other) + 1))


def test_a_command_leads_back_to_the_report_that_caused_it_and_to_no_other():
    caused = 0
    for seed in range(25):
        bench, blame = journey(seed)
        index = indexed(bench.trace)
        for command in bench.events("action-dispatched"):
            links = [link for link in chain(index, command) if link.event["event"] == "observed"]
            culprits = {blame[name] for name in command["args"] if name in blame}
            named = {link.event["seq"] for link in links}
            # Two detours in a row are one change to a plan, so either may be named with the other.
            forks = [int(name[-1]) for name in command["args"] if name[:3] in ("sid", "far")]
            beside = {blame.get(f"side{n}") for n in FORKS if forks and joined(blame, n, forks[0])}
            assert culprits <= named <= culprits | beside, (seed, command)
            assert not any("noise" in wording.tell(link).text for link in links)
            caused += bool(culprits)
    assert caused > 100


class Watched(Bench):
    """Notes where each command stood in its plan, as the cycle has it."""

    def send(self, leaf, payload):
        super().send(leaf, payload)
        if leaf == "command" and (goal := self.cycle._core.agenda.active):
            steps = [step.text for step in goal.plan.steps]
            self.__dict__.setdefault("places", {})[payload["id"]] = steps[goal.done :]


@pytest.mark.parametrize("seed", range(12))
def test_every_event_of_a_storm_has_a_chain_and_every_command_its_place(seed, monkeypatch):
    monkeypatch.setattr(test_lifecycle, "Bench", Watched)
    bench = test_lifecycle.storm(seed)
    index = indexed(bench.trace)
    for event in index.select():
        links = chain(index, event)
        assert links[-1].event == event
        assert all(
            wording.tell(link).label and "None" not in wording.tell(link).text for link in links
        )
        if event["event"] == "action-dispatched":
            plan, position = links[-1].place
            assert plan["steps"][position:] == bench.places[event["id"]]
            assert any(
                link.event["event"] in ("goal-raised", "goal-broken")
                and link.event["goal"] == event["goal"]
                for link in links
            )
    for name, goal in bench.cycle._core.agenda.live.items():
        assert ask(View(index), f"goal {name}").headline.startswith(
            f"{name} has been {goal.status} "
        )
    assert summarise(index).goals.get("unfinished", 0) == len(bench.cycle._core.agenda.live)


def test_a_step_that_a_plan_has_twice_is_put_under_the_right_task():
    knowledge = gda.define(
        variables={"x": {}},
        actions={"knock": {}},
        methods={
            "both": {"task": "round", "steps": ["front", "back"]},
            "loudly": {"task": "front", "steps": ["knock"]},
            "softly": {"task": "back", "steps": ["knock"]},
        },
        goals={"visit": {"task": "round"}},
    )
    bench = Bench(knowledge).connect()
    bench.finish(status="failed")
    bench.wait(1)
    bench.finish()
    bench.wait(1)
    index = indexed(bench.trace)
    within = [history.place_of(index, c).within[0] for c in bench.events("action-dispatched")]
    assert within == ["front (loudly)", "front (loudly)", "back (softly)"]


def test_causes_that_go_round_in_a_circle_come_to_an_end():
    events = [{"event": f"odd{n}", "seq": n, "time": 0, "cause": 3 - n} for n in (1, 2)]
    assert [link.event["seq"] for link in chain(indexed(events), events[1])] == [1, 2]
