"""Learned methods on random domains, against an interpreter and a brute force of the tests' own."""

from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import kleene
import orjson
import pytest
from test_planner_properties import (
    BINDINGS,
    NAMES,
    after,
    define,
    random_actions,
    random_goal,
    replay,
    small_world,
)

import gda
from gda.assembly.planning import wanted
from gda.experiments import apprentice
from gda.learning.episodes import Example
from gda.learning.methods import hints, library
from gda.learning.methods.drafts import Draft, subsumes
from gda.learning.methods.learner import MethodLearner

TASKS = {
    "air": {"effects": ["open $x", "not wet $x"]},
    "shut": {"effects": "not open $x"},
    "go": {"pre": "here = $from", "effects": "here = $x"},
    "light": {"effects": "lit"},
    "fill": {"effects": "fuel >= 2"},
    "ready": {"effects": "usable $x"},
}


def stroll(random, actions):
    """A start, random steps from it, and a goal that they reach."""
    world = start = small_world(random)
    steps = []
    for _ in range(8):
        name, binding = random.choice(list(actions)), random.choice(BINDINGS)
        if new := after(actions[name], world, binding):
            world = new
            steps.append((name, (binding["$x"],)))
    parts = random_goal(kleene.Writer(random, NAMES), start, world)
    goal = [part for part in parts if kleene.holds([part], world, {})]
    return (start, steps, goal) if goal and not kleene.holds(goal, start, {}) else None


def taught(actions, strolls, more):
    learner = MethodLearner(define(actions, strolls[0][0], **more).model)
    for start, steps, goal in strolls:
        model = define(actions, start, **more).model
        (request,) = wanted(model, achieve=list(map(kleene.text, goal))).values()
        moves = [(model.actions[name], args) for name, args in steps]
        learner.study(Example("", model, model.initial, [(request.work, ())], moves))
    return learner


@pytest.mark.parametrize("more", [{}, {"tasks": TASKS}], ids=["HGN", "HTN"])
def test_plans_are_valid_and_none_is_lost_whatever_the_model_says(more, domains=12):
    random, seen = Random(len(more)), Counter()
    for _ in range(domains):
        actions = random_actions(random)
        strolls = list(filter(None, [stroll(random, actions) for _ in range(6)]))
        if len(strolls) < 3:
            continue
        learner = taught(actions, strolls[:-1], more)
        again = MethodLearner(define(actions, strolls[0][0], **more).model)
        again.recall(orjson.loads(orjson.dumps(learner.table())))
        assert again.knowledge() == learner.knowledge()
        assert not [why for why in learner.holdings() if "written" in why]
        for start, _, goal in strolls[-3:]:
            knowledge = define(actions, start, **more, **learner.knowledge())
            for planner in "methods", "auto":
                plan = gda.plan(knowledge, achieve=list(map(kleene.text, goal)), planner=planner)
                if isinstance(plan, gda.Plan):
                    assert kleene.holds(goal, replay(plan, actions, start), {})
                    seen[planner] += 1
                else:
                    assert planner == "methods"
    assert seen["methods"] >= 5, seen


@pytest.mark.parametrize(("domain", "kind"), [*product(["logistics", "blocks"], ["HGN", "HTN"])])
def test_pruning_loses_no_problem(domain, kind, monkeypatch):
    problems = [apprentice.problem(domain, "test", 7, i) for i in range(8)]
    pruned, few = apprentice.trained(domain, kind, 2, seed=7)
    monkeypatch.setattr(library, "subsumes", lambda a, b: replace(a, length=b.length) == b)
    monkeypatch.setattr(hints.Hints, "merge", lambda *_: None)
    whole, many = apprentice.trained(domain, kind, 2, seed=7)
    solvable = [problem for problem in problems if whole(problem)]
    assert solvable and few < many
    assert all(map(pruned, solvable))


def random_draft(random, size):
    def atom(shape, arity):
        return shape, tuple(random.choice([*range(size)] * 3 + ["k"]) for _ in range(arity))

    pre = [atom(*random.choice([("p", 1), ("q", 2), ("q", 2)])) for _ in range(size * 2 - 3)]
    types = tuple(frozenset(random.sample("ab", random.choice([0, 0, size // 2]))) for _ in "1234")
    return Draft(atom("h", 1), (atom("s", 1),), tuple(pre[:1]), tuple(pre[1:]), types, (), 1)


def test_subsumption_agrees_with_trying_every_substitution():
    random, seen = Random(0), Counter()
    for _ in range(600):
        general, specific = random_draft(random, random.choice([2, 3])), random_draft(random, 4)
        if random.random() < 0.7:
            general = replace(general, head=("h", (0,)), steps=(("s", (1,)),))
        used = {t for _, terms in (*general.frame, *general.hints) for t in terms} - {"k"}

        def fits(row, general=general, specific=specific, used=used):
            def put(atoms):
                return [(s, tuple(row[t] if t in used else t for t in ts)) for s, ts in atoms]

            kinds = [set() if row[v] == "k" else specific.types[row[v]] for v in range(3)]
            return (
                put([general.head, *general.steps]) == [specific.head, *specific.steps]
                and set(put(general.pre)) <= set(specific.pre)
                and all(general.types[v] <= kinds[v] for v in used)
            )

        expected = any(map(fits, product([*range(4), "k"], repeat=3)))
        assert subsumes(general, specific) == expected
        seen[expected] += 1
    assert min(seen.values()) > 15, seen
