"""Learning templates: from plans, from runs, and through the store."""

import asyncio
from dataclasses import replace
from random import Random

import orjson
import pytest
import yaml
from recording import record, tails

import gda
from gda.assembly.planning import wanted
from gda.experiments.problems import logistics
from gda.experiments.studies import templates as study
from gda.learning.episodes import Example
from gda.learning.templates.learner import TemplateLearner
from gda.planners.hierarchical import HierarchicalPlanner
from gda.planners.planner import Planning
from gda.verification.check import check_plan

DOMAINS = study.DOMAINS | {"logistics": logistics}


def problem(name, size, seed=0, **more):
    return gda.load(DOMAINS[name].DOMAIN, **DOMAINS[name].generate(Random(seed), size), **more)


def example(knowledge):
    model, plan = knowledge.model, gda.plan(knowledge)
    steps = [(step.action, step.args) for step in plan.steps]
    return Example("e", model, model.initial, [(g.work, ()) for g in model.goals.values()], steps)


def taught(*problems):
    learner = TemplateLearner(problems[0].model)
    for knowledge in problems:
        learner.study(example(knowledge))
    return learner


def by_template(knowledge):
    """The steps, which the verifier has accepted, or `None`."""
    plan = gda.plan(knowledge, planner="methods")
    if isinstance(plan, gda.NoPlan):
        return None
    assert check_plan(knowledge.model, "\n".join(f"({step.text})" for step in plan.steps))
    return [step.text for step in plan.steps]


@pytest.mark.parametrize("kept", [200, 2])
@pytest.mark.parametrize("name", DOMAINS)
def test_merging_loses_no_problem_and_a_solved_one_adds_nothing(name, kept, monkeypatch):
    monkeypatch.setattr("gda.learning.templates.merging.MOST_PROBLEMS", kept)
    learner, solved = TemplateLearner(gda.load(DOMAINS[name].DOMAIN).model), []
    for seed in range(4 if name == "logistics" else 8):
        new = example(problem(name, 2 if name == "logistics" else 4 + seed % 2, seed + kept))
        before, was_solved = learner.knowledge(), learner.score([new])
        learner.study(new)
        assert (learner.knowledge() == before) >= (1 in was_solved.values())
        solved += [new] * (1 in learner.score([new]).values())
        assert list(learner.score(solved).values()) == [1]
    assert len(solved) >= seed and learner.holdings()["templates"] <= 2


@pytest.mark.parametrize("name", study.DOMAINS)
def test_the_file_and_the_store_give_the_learners_own_plans(name):
    learner = taught(*[problem(name, 5, seed) for seed in range(6)])
    written = yaml.safe_load(yaml.safe_dump(learner.knowledge()))
    again = TemplateLearner(gda.load(DOMAINS[name].DOMAIN).model)
    again.recall(orjson.loads(orjson.dumps(learner.table())))
    assert (again.knowledge(), again.table()) == (written, learner.table())
    plans = []
    for size in 5, 8, 25:
        read = problem(name, size, size, **written)
        plans.append(by_template(read))
        for own in learner, again:
            assert by_template(replace(read, templates=tuple(own.templates))) == plans[-1]
    assert any(plans)


def test_one_crate_teaches_the_loop_over_all():
    one = {"objects": {"site": ["a", "b"], "crate": ["c"]}, "goals": {"g": {"achieve": "at c b"}}}
    first = gda.load(DOMAINS["rocket"].DOMAIN, **one, initial=["position = a", "fuel", "at c a"])
    crates = [f"c{i}" for i in range(20)]
    many = gda.load(
        DOMAINS["rocket"].DOMAIN,
        objects={"site": ["x", "y"], "crate": crates},
        initial=["position = x", "fuel", *[f"at {c} x" for c in crates]],
        goals={"g": {"achieve": "forall $c at $c y"}},
        **taught(first).knowledge(),
    )
    assert [step.split()[0] for step in by_template(many)] == ["load"] * 20 + ["fly"] + [
        "unload"
    ] * 20


@pytest.mark.parametrize("name", [name for name in study.DOMAINS if name != study.HARD])
def test_work_grows_in_step_with_size_and_only_learning_solves_anything(name):
    run = study.scale(name, study.learn(name, 12, 1), 1, (60, 240))
    assert run["solved_1000"] and run["work_power"] < 1.25
    assert study.trial({"domain": name, "examples": 0}, 1) == {"solved_30": 0}


def test_the_studys_claims_fail_without_examples(monkeypatch):
    monkeypatch.setattr(study, "EXAMPLES", (0,))
    arms = [{"domain": "corridor", "examples": 0}]
    table = replace(study.STUDY, arms=arms).tabulate([[study.trial(arms[0], s) for s in (0, 1)]])
    assert not any(study.STUDY.judge(table).values())


WORKSHOP = """
types: {part: object}
variables:
  painted: {args: [part]}
  polished: {args: [part]}
  in-oven: {args: [part]}
  baked: {args: [part]}
  shelf: {args: [part], value: number}
  paint: {value: number}
  boxed: {args: [part]}
  position: {value: place}
axioms:
  finished: {params: {p: part}, holds: [painted $p, polished $p]}
objects: {place: [store, bench]}
actions:
  go: {params: {to: place}, effects: [position = $to]}
  refill: {pre: [position = store], effects: [paint += 1]}
  spray: {params: {p: part}, pre: [paint >= 2, position = bench], effects: [painted $p, paint -= 2]}
  polish: {params: {p: part}, effects: [polished $p, not painted $p]}
  put-in: {params: {p: part}, effects: [in-oven $p]}
  bake: {effects: [forall $p if in-oven $p then baked $p]}
  box:
    params: {p: part, n: number}
    pre: [shelf $p = $n, polished $p or baked $p]
    effects: [boxed $p]
initial: [paint = 0, position = bench, forall $p shelf $p = 3]
"""


def workshop(count, *goal, **more):
    sections = yaml.safe_load(WORKSHOP)
    sections["objects"]["part"] = [f"p{i}" for i in range(count)]
    return gda.define(**sections, goals={"g": {"achieve": list(goal)}}, **more)


@pytest.mark.parametrize(
    "goal",
    [
        ["forall $p baked $p"],
        ["forall $p boxed $p"],
        ["forall $p painted $p"],
        ["forall $p painted $p", "forall $p polished $p"],
        ["forall $p finished $p"],
    ],
)
def test_numbers_axioms_constants_alternatives_and_conditional_effects(goal):
    learner = taught(workshop(1, *goal), workshop(2, *goal))
    assert learner.holdings().keys() == {"templates", "cases"}
    assert by_template(workshop(12, *goal, **learner.knowledge()))


def test_what_cannot_be_learned_is_skipped_with_its_reason():
    methods = {"m": {"achieves": ["polished $p"], "steps": ["go store", "polish $p"]}}
    learner = taught(workshop(1, "polished p0", methods=methods), workshop(1, "paint >= 1"))
    assert learner.holdings() == {
        "templates": 0,
        "cases": 0,
        "skipped, as methods plan for its goal": 1,
        "skipped, as its goal has a number, an alternative or an 'exists'": 1,
    }


def test_a_store_outlives_a_change_of_the_model():
    table = taught(workshop(1, "baked p0"), workshop(1, "polished p0")).table()
    sections = yaml.safe_load(WORKSHOP.replace("baked", "fired"))
    sections["objects"]["part"] = ["p0"]
    fired, polished = (
        gda.define(**sections, goals={"g": {"achieve": f"{word} p0"}})
        for word in ("fired", "polished")
    )
    learner = TemplateLearner(fired.model)
    learner.recall(orjson.loads(orjson.dumps(table)))
    assert list(learner.score([example(fired), example(polished)]).values()) == [0.5]
    learner.study(example(fired))
    assert list(learner.score([example(fired), example(polished)]).values()) == [1]


def run(knowledge, **options):
    seen = []
    assert asyncio.run(gda.Agent(knowledge).run(on_event=seen.append, **options)).ok
    return [
        e.get("by", "learned") for e in seen if e["event"] in ("plan-found", "template-learned")
    ]


def test_a_live_agent_uses_at_once_what_it_learns_and_a_trace_teaches_the_same(tmp_path):
    sections = yaml.safe_load(WORKSHOP)
    sections["objects"]["part"] = ["p0", "p1", "p2"]
    sections["goals"] = {"bake": {"params": {"p": "part"}, "achieve": "baked $p"}}
    (path := tmp_path / "shop.yaml").write_text(yaml.safe_dump(sections))
    live = {"templates": True, "store": str(tmp_path / "live")}
    made = run(gda.load(path, learning=live), trace=tmp_path / "run.jsonl")
    assert "template" not in made[0] and made[-2:] == ["learned", "template learned"]
    assert run(gda.load(path, learning=live | {"frozen": True})) == ["template learned"] * 3
    best = gda.load(path, learning=live, agent={"quality": "optimal"})
    assert not any("template" in by for by in run(best))
    learned = gda.learn(
        path,
        episodes=[tmp_path / "run.jsonl"],
        store=tmp_path / "later",
        learning={"templates": True},
    )
    assert learned.files[0].read_text() == (tmp_path / "live" / "templates.yaml").read_text()
    assert run(gda.load(path, learned.files[0])) == ["template learned"] * 3


def test_a_serial_loop_runs_again_from_a_checkpoint(tmp_path):
    sections = DOMAINS["corridor"].generate(Random(0), 8)
    row = [line.split()[1] for line in sections["initial"] if line.startswith("door")]
    ends = [row[i] for i in (6, 0, 5, 1, 4, 2)]
    sections["goals"] = {room: {"achieve": f"position = {room}"} for room in ends}
    knowledge = gda.load(DOMAINS["corridor"].DOMAIN, **sections, learning={"templates": True})
    trace = record(knowledge, tmp_path / "run.jsonl")
    assert "template learned" in trace.read_text()
    replays = [gda.replay(tail).runs[0] for tail in tails(trace, 2)]
    assert replays and not any(replay.divergence for replay in replays)


CONDITIONS = [
    "p $x",
    "not p $y",
    "q $y",
    "r $x $y",
    "not r $y $x",
    "at = $x",
    "f $x = $y",
    "f $x = at",
]
CONDITIONS += [
    "n >= 1",
    "$x != $y",
    "p $x or q $x",
    "exists $z r $z $x",
    "good $y",
    "not flag",
    "p a",
]
EFFECTS = [
    "p $x",
    "not p $y",
    "q $x",
    "q $y",
    "not q $x",
    "r $x $y",
    "not r $x $y",
    "at = $y",
    "flag",
]
EFFECTS += [
    "f $x = $y",
    "f $y = at",
    "n += 1",
    "n -= 1",
    "if p $x then q $y",
    "unknown f $x",
    "at = a",
]
EFFECTS += ["forall $z if r $x $z then p $z", "not flag", "q (f $x)"]
GOALS = ["p X", "q X", "not p X", "r X Y", "at = X", "f X = Y", "good X", "flag", "not good X"]


def random_problems(seed):
    dice = Random(seed)
    domain = {
        "variables": {
            name: {"args": ["thing"] * n} for name, n in zip("pqr", (1, 1, 2), strict=True)
        }
        | {"f": {"args": ["thing"], "value": "thing"}, "at": {"value": "thing"}}
        | {"n": {"value": "number"}, "flag": {}},
        "axioms": {
            "good": {"params": {"t": "thing"}, "holds": ["p $t or exists $u r $t $u and good $u"]}
        },
        "actions": {
            f"act{i}": {
                "params": {"x": "thing", "y": "thing"},
                "pre": dice.sample(CONDITIONS, dice.randint(0, 3)),
                "effects": dice.sample(EFFECTS, dice.randint(1, 3)),
            }
            for i in range(5)
        },
        "always": dice.choice([[], ["n >= 0"], ["forall $t (not q $t or not r $t $t)"]]),
    }
    for _ in range(6):
        things = list("abcd")[: dice.randint(2, 4)]

        def some(lines, count, things=things):
            picked = [(line, *dice.sample(things, 2)) for line in dice.sample(lines, count)]
            return [line.replace("X", x).replace("Y", y) for line, x, y in picked]

        initial = ["n = 1", *some(["at = X"], 1), *some(["p X", "q X", "r X Y", "f X = Y"], 3)]
        goals = {"g": {"achieve": some(GOALS, dice.randint(1, 3))}}
        yield domain | {"objects": {"thing": things}, "initial": initial, "goals": goals}


@pytest.mark.parametrize("seed", range(12))
def test_in_random_domains_every_plan_is_valid_and_no_problem_is_lost(seed):
    problems, solved = list(random_problems(seed)), []
    learner = TemplateLearner(gda.define(**problems[0]).model)
    for sections in problems:
        model = gda.define(**sections).model
        [request] = wanted(model).values()
        request = replace(request, always=tuple(kept.holds for kept in model.always))
        plan = Planning(HierarchicalPlanner(model)(model.initial.copy(), request), 500).advance(500)
        if isinstance(plan, gda.Plan):
            steps = [(step.action, step.args) for step in plan.steps]
            learner.study(Example("e", model, model.initial, [(request.work, ())], steps))
            solved.append([sections, False])
        for known in solved:
            is_solved = by_template(gda.define(**known[0], **learner.knowledge())) is not None
            assert is_solved >= known[1]
            known[1] = is_solved
