import math
import operator
from random import Random

import pytest

from gda.knowledge import values
from gda.knowledge.values import NAN, Interval, ends, span

OPERATIONS = {
    "add": (operator.add, operator.add),
    "subtract": (operator.sub, operator.sub),
    "multiply": (operator.mul, operator.mul),
    "divide": (values.divide, operator.truediv),
    "min": (values.least, min),
    "max": (values.most, max),
    "abs": (lambda a, b: abs(a) + b, lambda a, b: abs(a) + b),
}
COMPARISONS = [(test, test) for test in (operator.lt, operator.le, operator.gt, operator.ge)]
COMPARISONS += [(values.equal, operator.eq), (values.unequal, operator.ne)]


def pairs():
    """Two numbers or intervals, and every pair of points in them, half a unit apart."""
    random = Random(0)
    for _ in range(400):
        lows = [float(random.randint(-3, 3)) for _ in range(2)]
        a, b = (span(low, low + random.choice([0, 0, 1, 4])) for low in lows)
        yield a, b, [(x, y) for x in points(a) for y in points(b)]


def points(number):
    low, high = ends(number)
    return [low + i / 2 for i in range(int(2 * (high - low)) + 1)]


@pytest.mark.parametrize("name", OPERATIONS)
def test_arithmetic_gives_the_tightest_interval_around_every_point(name):
    on_intervals, on_points = OPERATIONS[name]
    for a, b, samples in pairs():
        if name == "divide" and 0 in points(b):
            assert math.isnan(on_intervals(a, b))
            continue
        results = [on_points(x, y) for x, y in samples]
        assert ends(on_intervals(a, b)) == (min(results), max(results)), (a, b)


@pytest.mark.parametrize(("on_intervals", "on_points"), COMPARISONS)
def test_a_comparison_is_true_only_if_it_is_at_every_point(on_intervals, on_points):
    seen = set()
    for a, b, samples in pairs():
        truth = all(on_points(x, y) for x, y in samples)
        assert on_intervals(a, b) == truth, (a, b)
        seen.add(truth)
    assert seen == {True, False}


@pytest.mark.parametrize("known", [0.0, 2.0, Interval(1.0, 3.0)])
def test_an_unknown_number_spreads_and_fails_every_comparison(known):
    for a, b in (known, NAN), (NAN, known):
        assert all(math.isnan(operate(a, b)) for operate, _ in OPERATIONS.values())
        assert math.isnan(values.widen(a, b))
        assert not any(compare(a, b) for compare, _ in COMPARISONS)


def test_a_margin_widens_both_ways_whatever_its_sign():
    assert values.widen(5.0, -1.0) == Interval(4.0, 6.0)
    assert values.widen(Interval(1.0, 2.0), Interval(-3.0, 1.0)) == Interval(-2.0, 5.0)


def test_a_stored_number_is_rounded_and_finite():
    assert values.settle(0.1 + 0.2) == 0.3
    assert values.settle(Interval(0.3, 0.1 + 0.2)) == 0.3
    assert [values.settle(n) for n in (NAN, math.inf, Interval(0.0, math.inf))] == [None] * 3


def test_zero_is_never_shown_with_a_sign():
    assert values.show(values.settle(0.3 - (0.1 + 0.2))) == "0"
    assert values.show(-Interval(0.0, 2.0)) == "-2 to 0"


def test_a_reading_agrees_within_the_interval_and_the_tolerance():
    readings = [0.4, 0.5, 2.5, 2.6, None]
    found = [values.agrees(Interval(1.0, 2.0), reading, 0.5) for reading in readings]
    assert found == [False, True, True, False, False]
