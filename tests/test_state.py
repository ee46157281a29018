from collections import Counter
from random import Random

import gda
from gda.knowledge.state import State

CHOICES = {("door", a, b): [True, False, None] for a in "ab" for b in "ab"}
CHOICES |= {("place", a): ["a", "b", None] for a in "ab"}
DEFAULTS = {fact: False if fact[0] == "door" else None for fact in CHOICES}
SPECS = [(name, columns) for name in ("door", "place") for columns in [(), (0,), (1,), (0, 1)]]


def walk(seed, steps):
    """A state and a dict, after each of the same random sets, undos and commits."""
    random, state = Random(seed), State(frozenset({"door"}))
    model, saved, commits = dict(DEFAULTS), [], 0
    for _ in range(steps):
        roll = random.random()
        if roll < 0.6:
            fact = random.choice(list(CHOICES))
            model[fact] = random.choice(CHOICES[fact])
            state.set(fact, model[fact])
        elif roll < 0.8:
            saved.append((state.mark(), dict(model)))
        elif roll < 0.99 and saved:
            mark, model = saved.pop()
            state.undo(mark)
        elif roll >= 0.99:
            state.commit()
            saved, commits = [], commits + 1
        yield state, model, commits


def test_a_state_holds_what_a_dict_would_and_stores_no_defaults():
    for state, model, _ in walk(1, 2000):
        assert {fact: state.get(fact) for fact in CHOICES} == model
        assert state.values == {f: v for f, v in model.items() if v != DEFAULTS[f]}


def test_digests_are_equal_exactly_when_the_facts_are():
    random, digests, contents, revisits = Random(0), {}, {}, 0
    for state, model, commits in walk(2, 4000):
        if random.random() < 0.5:
            digest, facts = state.digest(), tuple(model.values())
            revisits += (commits, facts) in digests
            assert digests.setdefault((commits, facts), digest) == digest
            assert contents.setdefault((commits, digest), facts) == facts
    assert revisits > 300 and len(digests) > 300


def test_an_index_lists_the_known_rows_in_order_whenever_it_was_first_asked_for():
    random, sizes = Random(0), Counter()
    for state, model, _ in (moment for seed in range(20) for moment in walk(seed, 80)):
        name, columns = spec = random.choice(SPECS)
        rows = [f[1:] if v is True else (*f[1:], v) for f, v in model.items() if v and f[0] == name]
        expected = {}
        for row in sorted(rows):
            key = tuple(row[column] for column in columns)
            expected.setdefault(key[0] if len(key) == 1 else key, []).append(row)
        assert {key: rows for key, rows in state.index(spec).items() if rows} == expected
        sizes[len(rows)] += 1
    assert min(sizes[0], sizes[1], sizes[2]) > 50


def test_a_commit_hands_over_the_changes_that_were_not_undone():
    state = State(frozenset({"lit"}))
    state.set(("lit",), True)
    mark = state.mark()
    state.set(("fuel",), 3.0)
    state.undo(mark)
    state.set(("lit",), True)
    assert state.commit() == [(("lit",), False, True)]
    state.undo(0)
    assert state.get(("lit",)) is True


def rooms():
    return gda.define(
        objects={"room": ["d", "c", "b", "a"]},
        variables={"door": {"args": ["room", "room"]}, "lit": {}},
        actions={
            "hop": {
                "params": {"x": "room", "y": "room", "z": "room"},
                "pre": ["door $x $y", "door $y $z"],
                "effects": ["lit"],
            }
        },
    ).model


def test_a_suspended_match_goes_on_once_the_changes_are_undone():
    random, model, total = Random(4), rooms(), 0
    doors, pre = [("door", a, b) for a in "abcd" for b in "abcd"], model.actions["hop"].pre
    for _ in range(30):
        state, present = model.initial.copy(), random.sample(doors, 8)
        state.update(dict.fromkeys(present, True))
        found = []
        for match in pre.matches(state, {}):
            found.append(match)
            mark = state.mark()
            state.update({door: random.random() < 0.4 for door in doors})
            state.undo(mark)
        assert found == sorted((x, y, z) for _, x, y in present for _, m, z in present if m == y)
        total += len(found)
    assert total > 300


def test_a_copy_is_independent_and_lists_new_objects_last():
    model = rooms()
    copy = model.initial.copy()
    model.vocabulary.add_object(copy, "annex", "room")
    assert copy.members("room") == ["d", "c", "b", "a", "annex"]
    assert model.initial.members("room") == ["d", "c", "b", "a"]
