"""Templates as people write them: what they do, what stops them, and their mistakes."""

from itertools import product
from random import Random

import pytest
import yaml
from click.testing import CliRunner

import gda
from gda.assembly.lint import lint
from gda.assembly.planning import planner_for, wanted
from gda.cli.plan import plan as plan_command
from gda.experiments.problems import corridor, rocket
from gda.experiments.rehearsal import rehearse
from gda.knowledge.formulas import Condition
from gda.knowledge.lines import LineReader
from gda.planners.planner import Planning
from gda.planners.preferences import Preferences
from gda.planners.templates.board import Board
from gda.planners.templates.matching import Matcher, Pause
from gda.verification.check import check_plan

FLIGHT = """
- {while: [unmet.at $c $to, at $c $here, position = $here], do: load $c $here}
- if: [unmet.at $c $to]
  do:
    - fly $to
    - {while: [aboard $d, goal.at $d $to], do: unload $d $to}
"""
COUNTER = {
    "objects": {"lamp": ["a", "b"]},
    "variables": {"n": {"value": "number"}, "done": {}, "lit": {"args": ["lamp"]}},
    "actions": {
        "add": {"params": {"k": "number"}, "effects": ["n += $k"]},
        "light": {"params": {"l": "lamp"}, "effects": ["lit $l"]},
        "dim": {"params": {"l": "lamp"}, "pre": ["lit $l"], "effects": ["not lit $l"]},
        "finish": {"effects": ["done"]},
    },
    "initial": ["n = 0"],
    "goals": {"end": {"achieve": ["done"]}},
}


def section(steps):
    return {"templates": {"mine": {"steps": yaml.safe_load(steps)}}}


def flight(size=8, steps=FLIGHT, **more):
    return gda.load(rocket.DOMAIN, **rocket.generate(Random(1), size), **section(steps), **more)


def counter(steps, **more):
    return gda.define(**COUNTER | more, **section(steps))


def texts(plan):
    return [step.text for step in plan.steps]


def test_a_template_makes_a_plan_that_the_verifier_accepts():
    knowledge = flight(200)
    plan = gda.plan(knowledge)
    assert plan.by == "template mine"
    assert plan.outline()[0][1].endswith("(template mine)")
    assert check_plan(knowledge.model, "\n".join(f"({text})" for text in texts(plan)))


@pytest.mark.parametrize(
    "steps",
    [
        "[dim a, finish]",
        "[light a]",
        "[{while: [not done], do: [light a, dim a]}]",
        "[{while: [not done], do: {if: [lit a], do: dim a}}]",
        "[{repeat: [light a]}]",
        "[{while: [n >= 0], do: add 1}]",
        "[add (1 / n), finish]",
    ],
)
def test_search_takes_over_from_one_that_fails_or_would_never_end(steps, monkeypatch):
    monkeypatch.setattr("gda.planners.templates.running._PATIENCE", 1000)
    knowledge = counter(steps)
    model = knowledge.model
    state, planner = model.initial.copy(), planner_for(model, Preferences(), knowledge.templates)
    planning = Planning(planner(state, *wanted(model).values()), 50)
    while (plan := planning.advance(10)) is None:
        pass
    assert (texts(plan), state.values) == (["finish"], model.initial.values)
    assert not plan.by.startswith("template")


@pytest.mark.parametrize("always", ["not lit b", "forall $l (not lit $l or $l = a)"])
def test_no_step_may_break_an_invariant(always):
    steps = "[light a, light b, dim b, finish]"
    assert len(gda.plan(counter(steps)).steps) == 4
    assert texts(gda.plan(counter(steps, always=[always]))) == ["finish"]


def test_two_files_cannot_both_define_a_template(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text("templates: {t: {steps: [{if: fuel, do: []}]}}")
    with pytest.raises(gda.InputError, match="'t' is already defined"):
        gda.load(rocket.DOMAIN, tmp_path / "a.yaml", tmp_path / "b.yaml")


def test_the_command_plans_by_template_and_draws_it(tmp_path):
    (path := tmp_path / "t.yaml").write_text(yaml.safe_dump(COUNTER | section("[light a, finish]")))
    drawn = CliRunner().invoke(plan_command, [str(path), "--format", "mermaid"]).stdout
    assert drawn.startswith("flowchart") and "template mine" in drawn and "light a" in drawn


def test_a_check_says_what_stopped_a_template():
    assert lint(counter("[finish]")) == []
    [warning] = lint(counter("[dim a, finish]"))
    assert "template mine > dim a needs lit a" in warning.message


def test_else_numbers_and_negative_goals():
    steps = """
    - {if: [lit a], do: add 100, else: add 1}
    - {while: [$k = n, n < 8], do: add $k}
    - {while: [unmet.not.lit $l], do: dim $l}
    """
    goals = {"end": {"achieve": ["n >= 8", "forall $l not lit $l"]}}
    plan = gda.plan(counter(steps, goals=goals, initial=["n = 0", "lit b"]))
    assert texts(plan) == ["add 1", "add 1", "add 2", "add 4", "dim b"]


def test_the_way_along_a_relation_is_a_shortest_one():
    rooms = {"room": list("abcdef")}
    doors = [f"door {a} {b}" for a, b in ("ab", "bc", "cd", "de", "af", "fe")]
    steps = "[{while: [goal.position $g, position = $a, $b = toward.door $a $g], do: go $a $b}]"
    goals = {"go": {"achieve": ["position = e"]}}
    problem = {"objects": rooms, "initial": ["position = a", *doors], "goals": goals}
    plan = gda.plan(gda.load(corridor.DOMAIN, **problem, **section(steps)))
    assert (plan.by, texts(plan)) == ("template mine", ["go a f", "go f e"])


@pytest.mark.parametrize(
    "choice", [{"quality": "optimal"}, {"quality": "anytime"}, {"planner": "search"}]
)
def test_a_wasteful_template_is_not_taken_for_the_best(choice):
    actions = {name: COUNTER["actions"][name] for name in ("light", "finish")}
    plan = gda.plan(counter("[light a, finish]", actions=actions), **choice)
    assert (texts(plan), plan.optimal) == (["finish"], "quality" in choice)


def test_a_goals_own_methods_come_first():
    methods = {"politely": {"achieves": ["done"], "steps": ["light b", "finish"]}}
    assert texts(gda.plan(counter("[finish]", methods=methods))) == ["light b", "finish"]


def test_the_agent_plans_by_template_again_after_a_surprise():
    steps = "[{while: [unmet.lit $l], do: light $l}]"
    events = {"fuse": {"pre": ["lit b", "not done"], "effects": ["not lit a", "done"]}}
    knowledge = counter(steps, goals={"end": {"achieve": ["lit a", "lit b"]}}, events=events)
    seen = []
    result, world = rehearse(knowledge, 0, on_event=seen.append)
    assert result.ok and world.state.get(("lit", "a")) and world.state.get(("lit", "b"))
    assert [e["by"] for e in seen if e["event"] == "plan-found"] == ["template mine"] * 2


@pytest.mark.parametrize(
    ("step", "column", "said"),
    [
        ("fly s9", 13, "no site is called 's9'"),
        ("fli s0", 9, "did you mean 'fly'"),
        ("fly $s", 13, "nothing gives $s a value"),
        ("{while: [unmet.att $c $s], do: fly $s}", 18, "did you mean 'unmet.at'"),
        ("{while: [fuel]}", 9, "'do' is missing"),
        ("{while: [fuel], do: fly s0, else: fly s1}", 9, "'else' goes with 'if'"),
        ("{if: [fuel], do: [{whil: [fuel]}]}", 28, "did you mean 'while'"),
        ("{if: [aboard $c], do: fly $c}", 35, "$c is a crate, but a site belongs here"),
        ("{if: [at $c $s], do: fly $s, else: fly $s}", 48, "nothing gives $s a value"),
        ("{if: [$n > 1], do: fly s0}", 10, "nothing gives the number $n a value"),
        ("{if: [" + "fuel, " * 101 + "], do: fly s0}", 10, "at most 100 conditions"),
        ("{repeat: []}", 9, "exactly one of"),
    ],
)
def test_a_mistake_has_its_place(step, column, said, tmp_path):
    path = tmp_path / "t.yaml"
    path.write_text(f"objects: {{site: [s0, s1]}}\ntemplates:\n  t:\n    steps:\n      - {step}\n")
    with pytest.raises(gda.InputError) as error:
        gda.load(rocket.DOMAIN, path)
    [problem] = error.value.problems
    assert said in problem.message
    assert (problem.place.line, problem.place.column) == (5, column)


PARTS = ["p $x", "not p $y", "r $x $y", "r $y $z", "r $z $z", "r a $z", "f $x = $y", "f $z != $x"]
PARTS += [
    "$x != $y",
    "$y != $z",
    "flag",
    "not flag",
    "exists $w r $w $x",
    "near $y",
    "p $x or p $z",
]


@pytest.mark.parametrize("seed", range(40))
def test_matching_agrees_with_trying_everything_however_the_state_changes(seed):
    dice, things = Random(seed), list("abcd")
    model = gda.define(
        types={"special": "thing"},
        objects={"thing": things[:2], "special": things[2:]},
        variables={
            "p": {"args": ["thing"]},
            "r": {"args": ["thing", "thing"]},
            "f": {"args": ["thing"], "value": "thing"},
            "flag": {},
        },
        axioms={"near": {"params": {"t": "thing"}, "holds": ["r $t $u", "p $u"]}},
    ).model
    reader = LineReader.over(model, model.initial, {})
    scope = reader.scope((("x", "thing"), ("y", "thing"), ("z", "special")))
    parts = reader.conditions(dice.sample(PARTS, dice.randint(1, 4)), (), scope)
    condition, given = Condition(model.vocabulary, scope.params, parts), seed % 2
    board = Board(model.vocabulary, model.initial)
    matcher, rows = Matcher(condition, given, board), list(product(things, things, things[2:]))
    for _ in range(80):
        a, b, truth = (
            dice.choice(things),
            dice.choice(things),
            dice.choice([True, False, False, None]),
        )
        changes = [(("p", a), truth), (("r", a, b), truth), (("flag",), truth)]
        board.change(dict([dice.choice([*changes, (("f", a), b if truth else None)])]))
        while True:
            try:
                match = matcher.match((a,)[:given], board.work + 3)
                break
            except Pause:
                pass
        every = [r for r in rows if condition.holds(board.state, r) and (r[0] == a or not given)]
        assert match in (every or [None])
