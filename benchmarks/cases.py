"""Retrieval from 100,000 distinct cases: python benchmarks/cases.py [CASES]

Times are those of the processor, for one query, in states that are in no case. Every tenth
retrieval is checked against a scan of all cases.
"""

import sys
import time
from random import Random

import numpy as np

import gda
from gda.learning.cases.nearest import Scale
from gda.learning.cases.views import Case

QUERIES = 2000
SHAPES = [(0, 1), (2, 2), (0, 2), (0, 3), (0, 4)]
"""How many true-or-false variables matter, and how many numbers. The others do not."""
FLAGS, NUMBERS = [f"flag{i}" for i in range(4)], [f"x{i}" for i in range(8)]


def learner(size):
    variables = {name: {} for name in FLAGS} | {name: {"value": "number"} for name in NUMBERS}
    knowledge = gda.define(
        variables=variables | {"level": {"value": "number"}},
        actions={"act": {"effects": ["level += 1"]}},
        initial=["level = 0"],
        learning={"expectations": {"capacity": size + QUERIES + 1}},
    )
    return knowledge.learners[0](), knowledge.model.initial.copy()


def shuffle(state, dice):
    state.update({(name,): dice.random() < 0.5 for name in FLAGS})
    state.update({(name,): dice.random() for name in NUMBERS})
    state.commit()


def a_case(base, state, dice, flags, numbers):
    shuffle(state, dice)
    change = sum(state.get((name,)) for name in FLAGS[:flags] + NUMBERS[:numbers])
    return Case(base.frame.look(state, ()).situation, ["succeeded", change + dice.gauss(0, 0.1)])


def scan(base, names):
    """The cases as a table, with each number in standard deviations."""
    columns = [[feature.name for feature in base.frame.features].index(name) for name in names]
    table = np.array([[case.situation[i] for i in columns] for case in base.cases], float)
    scales = np.array([Scale.of(values).unit for values in table.T])
    return columns, table, scales, np.array([case.outcomes[1] for case in base.cases])


def measure(size, flags, numbers):
    (cases, state), dice, clock = learner(size), Random(0), time.thread_time
    base = cases.bases["act"]
    for _ in range(size):
        base.keep(a_case(base, state, dice, flags, numbers))
    base.seen, base.review_at = size, 2 * size
    start = clock()
    cases.forecast("act", (), state)
    review, names = clock() - start, FLAGS[:flags] + NUMBERS[:numbers]
    assert len(base.cases) == size
    assert sorted(cases.matters("act")["level"]) == names
    columns, table, scales, outcomes = scan(base, names)
    scales[:flags] = 1e-3
    retrievals, forecasts, learnings = [], [], []
    for query in range(QUERIES):
        shuffle(state, dice)
        situation = base.frame.look(state, ()).situation
        start = clock()
        near = base.view(1).near(situation, base.settings.least, trusted=False)
        retrievals.append(clock() - start)
        if query % 10 == 0:
            distances = (((table - [situation[i] for i in columns]) / scales) ** 2).sum(axis=1)
            nearest = np.argpartition(distances, len(near.outcomes))[: len(near.outcomes)]
            assert sorted(outcomes[nearest]) == sorted(near.outcomes)
    for _ in range(QUERIES):
        case = a_case(base, state, dice, flags, numbers)
        start = clock()
        cases.forecast("act", (), state)
        middle = clock()
        list(base.learn(case))
        forecasts.append(middle - start)
        learnings.append(clock() - middle)
    times = [np.percentile(each, [50, 99]) * 1e3 for each in (retrievals, forecasts, learnings)]
    shown = [f"{median:.2f} / {worst:.2f}" for median, worst in times]
    print(f"| {flags} | {numbers} | {' | '.join(shown)} | {review * 1e3:.0f} |", flush=True)


if __name__ == "__main__":
    print("Milliseconds, median / 99%\n")
    print("| Flags | Numbers | Retrieval | Whole forecast | Learning | One review |")
    print("|---|---|---|---|---|---|")
    for shape in SHAPES:
        measure(int(sys.argv[1]) if sys.argv[1:] else 100_000, *shape)
