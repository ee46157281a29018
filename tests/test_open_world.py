"""Objects that come and go, and maps from CSV."""

import gc
import heapq
import math
import random
import sys
import tracemalloc
from itertools import product

import pytest
from bench import Bench, Run

import gda
from gda.cycle.events import Connected

MAP = """
csv:
  map.csv:
    objects: {node: [$from, $to]}
    facts: [road $from $to, length $from $to = $metres, toll $from $to = $toll]
variables:
  road: {args: [node, node], symmetric: true}
  length: {args: [node, node], value: number, symmetric: true}
  toll: {args: [node, node]}
"""
CLEAN = "from,to,metres,toll\nküche,007,1.5,yes\n007,lab,20,\n"


@pytest.fixture
def load(tmp_path):
    def write_and_load(table, knowledge=MAP):
        (tmp_path / "map.yaml").write_text(knowledge)
        (tmp_path / "map.csv").write_bytes(table.encode())
        return gda.load(tmp_path / "map.yaml")

    return write_and_load


def test_a_table_gives_objects_and_facts_and_a_symmetric_one_holds_both_ways(load):
    state = load(CLEAN).model.initial

    assert state.members("node") == ["küche", "007", "lab"]
    assert state.get(("length", "007", "küche")) == 1.5
    assert [state.get(("toll", *pair)) for pair in [("küche", "007"), ("007", "küche")]] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    "table",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Site map, 2027\n\n" + CLEAN.replace("\n007", "\n,,,\n007") + "\n\n",
        "sep=;\n" + CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ")
        .replace("from", '"From"')
        .replace("yes", "TRUE")
        .replace('" ,', '",'),
        "note,toll,Metres,to,from\nx,1,1.5,007,ku\u0308che\ny,no,2e1,lab,007",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(load, table):
    assert load(table).digest == load(CLEAN).digest


@pytest.mark.parametrize(
    ("row", "column", "advice"),
    [
        ("lab,dock,far,no", 10, "column 'metres': 'far' is not a number"),
        ("lab,dock,,no", 10, "this cell is empty"),
        ("lab,dock,3,maybe", 12, "write yes or no"),
        ("lab,the dock,3,no", 5, "such as 'the-dock'"),
        ("lab,dock,3,5,no", 1, "more cells than the header"),
        ('lab,dock,"1,250",no', 10, "could be 1250 or 1.2500"),
        ("lab,007,21,no", 9, "already set to 20 on line 3"),
    ],
)
def test_a_mistake_in_a_table_names_its_row_and_column(load, row, column, advice):
    with pytest.raises(gda.InputError, match=advice) as caught:
        load(CLEAN + row)

    place = caught.value.problems[0].place
    assert (place.file[-7:], place.line, place.column) == ("map.csv", 4, column)


def test_a_missing_column_is_named_at_the_line_that_wants_it(load):
    with pytest.raises(
        gda.InputError, match=r"map.yaml:5:.*no column 'metres'; did you mean 'meters'"
    ):
        load(CLEAN.replace("metres", "meters"))


def test_an_optional_column_may_be_empty(load):
    knowledge = MAP.replace("    facts", "    optional: [$metres]\n    facts")
    state = load(CLEAN + "lab,dock,,no", knowledge).model.initial

    assert (state.get(("road", "dock", "lab")), state.get(("length", "dock", "lab"))) == (
        True,
        None,
    )


def test_effects_and_reports_of_a_symmetric_relation_go_both_ways():
    knowledge = gda.define(
        objects={"room": ["a", "b", "c"]},
        variables={"open": {"args": ["room", "room"], "symmetric": True}},
        actions={"unlock": {"params": {"r": "room"}, "effects": ["open a $r"]}},
        goals={"g": {"achieve": ["open b a"]}},
    )
    bench = Bench(knowledge).connect({"open c b": True})
    bench.finish({"open a b": True})

    assert bench.believes("open b c") is True
    assert (bench.actions, bench.statuses("g")) == (["unlock b"], ["accepted", "achieved"])


def test_routes_in_the_warehouse_are_the_shortest():
    knowledge, dice = gda.load("warehouse"), random.Random(0)
    lengths = {
        fact[1:]: v for fact, v in knowledge.model.initial.values.items() if fact[0] == "length"
    }
    best, queue = {}, [(0, "A1")]
    while queue:
        distance, node = heapq.heappop(queue)
        if best.setdefault(node, distance) == distance:
            for (a, b), metres in lengths.items():
                if a == node and b not in best:
                    heapq.heappush(queue, (distance + metres, b))

    for node in dice.sample(sorted(best), 25):
        assert gda.plan(knowledge, achieve=f"position = {node}").cost == best[node]


def herd(**sections):
    return gda.define(
        types={"cow": None},
        variables={"milked": {"args": ["cow"]}},
        actions={
            "milk": {"params": {"c": "cow"}, "effects": ["milked $c"]},
            "greet": {"params": {"c": "cow"}},
        },
        **sections,
    )


def test_a_rule_raises_a_goal_for_each_new_object_once():
    bench = Bench(
        herd(rules={"hello": {"params": {"c": "cow"}, "goal": {"task": "greet $c"}}})
    ).connect()
    for cow in "bess", "daisy", "bess":
        bench.tell("observe", objects={"cow": [cow]})
        bench.finish()

    assert bench.actions == ["greet bess", "greet daisy"]


def test_a_quantified_goal_takes_in_newcomers_and_lets_go_of_leavers():
    bench = Bench(
        herd(objects={"cow": ["a", "b"]}, goals={"all": {"achieve": "forall $c milked $c"}})
    ).connect()
    bench.tell("observe", objects={"cow": ["c"]}, forget=["b"])
    bench.finish({"milked a": True})
    bench.finish({"milked c": True})
    bench.answer({"milked a": True})

    assert (bench.actions, bench.statuses("all")) == (
        ["milk a", "milk c"],
        ["accepted", "achieved"],
    )


def test_a_goal_about_an_object_ends_when_that_leaves_unless_the_same_message_achieves_it():
    bench = Bench(herd(objects={"cow": ["a", "b"]})).connect()
    for cow in "ab":
        bench.tell("goal", name=cow, achieve=f"milked {cow}")
    bench.finish({"milked a": True}, forget=["a", "b"])

    assert bench.statuses("a") == ["accepted", "achieved"]
    assert bench.last("goal-status") == {"name": "b", "status": "failed", "reason": "b has left"}


def test_memory_stays_flat_as_objects_come_and_go(monkeypatch):
    for module in "agenda", "orders":
        monkeypatch.setattr(f"gda.cycle.{module}.REMEMBERED", 20)
    monkeypatch.setattr("gda.cycle.agenda.LISTED", 20)
    bench = Bench(
        herd(rules={"r": {"when": ["milked $c"], "goal": {"task": "greet $c"}}})
    ).connect()

    def memory_after(cows):
        for cow in cows:
            bench.tell("goal", name=cow, id=cow, achieve=f"milked {cow}", objects={"cow": [cow]})
            bench.finish({f"milked {cow}": True}, seq=len(cow))
            bench.finish(forget=[cow])
            assert bench.statuses(cow) == ["accepted", "achieved"]
            bench.sent.clear()
            bench.trace.clear()
        # CPython's attribute cache holds on to a few kB of names, which come and go at random.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        _, early, late = (memory_after(f"{batch}{i}" for i in range(700)) for batch in "abc")
    finally:
        tracemalloc.stop()

    assert late - early < 5000


def test_a_rehearsal_says_which_expectation_failed_and_when():
    scenario = {
        "surprises": [{"at": "2.5s", "expect": ["carrying sample"]}],
        "expect": {
            "always": ["position != hall"],
            "at_end": ["position = dock"],
            "actions": {"drive": 3, "pick": 2},
            "achieved": ["deliver-sample"],
            "discrepancies": 1,
        },
    }

    result = Run(gda.load("courier"), scenario=scenario).result

    assert result.violations == [
        "after 1s: position != hall (position is hall)",
        "after 2.5s: carrying sample (carrying sample is false)",
        "after 5s: position = dock (position is lab)",
        "'pick' was started 1 times, not 2",
        "0 discrepancies, not 1",
    ]
    assert not result.ok


def test_a_rehearsal_passes_if_the_goals_that_fail_are_those_it_expects():
    def ok(*failed):
        flat = [{"when": ["carrying sample"], "set": ["battery = 3"]}]
        return Run(
            gda.load("courier"), scenario={"surprises": flat, "expect": {"failed": [*failed]}}
        ).result.ok

    assert ok("deliver-sample", "top-up")
    assert not ok("deliver-sample")


def test_a_goal_with_parameters_is_one_goal_for_each_object_at_each_occurrence():
    goals = {"round": {"params": {"c": "cow"}, "task": "greet $c", "every": "1h"}}
    bench = Bench(herd(objects={"cow": ["a"]}, goals=goals)).connect()
    bench.finish(objects={"cow": ["b"]})
    bench.wait(3600)
    bench.finish()

    assert bench.actions == ["greet a", "greet a", "greet b"]


@pytest.mark.parametrize(
    ("news", "why"),
    [
        ({"objects": {"parcel": [17]}}, "with the names in quotes"),
        ({"facts": ["at vial lab"]}, "facts: write them as in"),
        ({"objects": {"parcel": ["dock"]}}, "'dock' is the name of something that is no parcel"),
    ],
)
def test_an_order_of_the_wrong_shape_is_refused_aloud(courier, news, why):
    courier.tell("goal", name="g", id=1, task="recharge", **news)

    assert (courier.last("goal-status")["status"], courier.last("goal-status")["id"]) == (
        "refused",
        1,
    )
    assert why in courier.last("goal-status")["reason"]


def test_a_shortest_path_axiom_agrees_with_floyd_and_warshall_as_the_map_changes():
    dice, places = random.Random(0), [f"p{i}" for i in range(8)]
    legs = {(a, b): dice.randint(1, 9) for a in places for b in places if dice.random() < 0.25}
    knowledge = gda.define(
        objects={"place": places},
        variables={
            "leg": {"args": ["place", "place"], "value": "number"},
            "shut": {"args": ["place"]},
        },
        axioms={
            "way": {
                "params": {"a": "place", "b": "place"},
                "shortest": "leg $a $b",
                "when": "not shut $b",
            }
        },
        actions={"go": {"params": {"a": "place", "b": "place"}, "cost": "way $a $b"}},
        initial=[f"leg {a} {b} = {length}" for (a, b), length in legs.items()],
    )
    state, way = knowledge.model.initial.copy(), knowledge.model.actions["go"].cost.value
    for shut in places[:4]:
        best = {(a, a): 0 for a in places} | {
            (a, b): length
            for (a, b), length in legs.items()
            if a != b and not state.get(("shut", b))
        }
        for via, a, b in product(places, repeat=3):
            if (a, via) in best and (via, b) in best:
                best[a, b] = min(best.get((a, b), math.inf), best[a, via] + best[via, b])

        found = {pair: way(state, pair) for pair in product(places, repeat=2)}
        assert {pair: length for pair, length in found.items() if not math.isnan(length)} == best
        state.set(("shut", shut), True)


def test_search_alone_moves_a_pallet_across_the_warehouse():
    for source, target in ("N18", "A5"), ("C2", "O20"), ("H7", "A17"):
        knowledge = gda.load(
            "warehouse",
            objects={"pallet": ["p"]},
            initial=[f"place p = {source}"],
            goals={"g": {"achieve": f"place p = {target}"}},
        )

        assert Run(knowledge, scenario={}, planner="search").truth("place p") == target


def test_an_action_that_follows_an_unknown_position_is_still_found():
    knowledge = gda.define(
        objects={"room": ["a"]},
        variables={"position": {"value": "room"}, "mark": {"value": "room"}, "done": {}, "key": {}},
        actions={
            "go": {"params": {"r": "room"}, "pre": ["key"], "effects": ["position = $r"]},
            "note": {"effects": ["mark = position", "done"]},
        },
    )

    assert [step.text for step in gda.plan(knowledge, achieve="done").steps] == ["note"]


def test_a_goal_for_each_object_covers_those_in_the_robots_first_answer():
    bench = Bench(herd(goals={"hello": {"params": {"c": "cow"}, "task": "greet $c"}}))
    bench.feed(Connected())
    bench.answer(objects={"cow": ["a"]})

    assert bench.actions == ["greet a"]
