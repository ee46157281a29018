"""How many plans it takes until learned methods alone solve unseen problems."""

from __future__ import annotations

from functools import partial
from statistics import fmean

from gda.experiments import apprentice
from gda.experiments.measures import Arm, Mean, Ratio, Run
from gda.experiments.study import Claim, Study, Table

TESTS = 20
LARGER_TESTS = 2
_CURVES = {"logistics": (1, 3, 6, 12), "blocks": (1, 3, 6, 12, 25)}
_TARGETS = {"logistics": 1.0, "blocks": 0.98}
_LEARNERS = "HGN", "HTN"


def trial(arm: Arm, seed: int) -> Run:
    domain, kind, plans = arm["domain"], arm["methods"], arm["plans"]
    solve, count = apprentice.trained(domain, kind, plans, seed)
    problems = [apprentice.problem(domain, "test", seed, i) for i in range(TESTS)]
    found = [(problem, tried) for problem in problems if (tried := solve(problem))]
    run = {"solved": len(found) / TESTS, "learned": float(count)}
    if found:
        run["nodes"] = fmean(tried.nodes for _, tried in found)
        run["steps"] = fmean(tried.steps for _, tried in found)
        run["searched"] = fmean(len(problem.steps) for problem, _ in found)
    if plans in (0, _CURVES[domain][-1]):
        larger = [apprentice.problem(domain, "larger", seed, i) for i in range(LARGER_TESTS)]
        run["larger"] = fmean(bool(solve(problem)) for problem in larger)
    return run


def _last(table: Table, domain: str, kind: str) -> dict[str, float]:
    return table.row(domain=domain, methods=kind, plans=_CURVES[domain][-1])


def _meets_target(domain: str, kind: str, table: Table) -> bool:
    return _last(table, domain, kind)["solved"] >= _TARGETS[domain]


def _everywhere(measure: str, low: float, high: float, table: Table) -> bool:
    rows = [_last(table, domain, kind) for domain in _CURVES for kind in _LEARNERS]
    return all(row[measure] is not None and low <= row[measure] <= high for row in rows)


STUDY = Study(
    "HGN and HTN methods learned from plans, on unseen problems with search switched off.",
    [
        {"domain": domain, "methods": kind, "plans": plans}
        for domain, curve in _CURVES.items()
        for kind in ("none", "means-ends", *_LEARNERS)
        for plans in (curve if kind in _LEARNERS else (0,))
    ],
    trial,
    [
        Mean("solved", percent=True),
        Mean("learned"),
        Ratio("nodes_a_step", "nodes", to="steps"),
        Ratio("length", "steps", to="searched"),
        Mean("larger", percent=True),
    ],
    [
        *[
            Claim(
                f"{kind} methods solve {_TARGETS[domain]:.0%} of {domain} after {curve[-1]} plans",
                partial(_meets_target, domain, kind),
            )
            for domain, curve in _CURVES.items()
            for kind in _LEARNERS
        ],
        Claim(
            "with no methods, nothing is solved",
            lambda table: all(row["solved"] == 0 for row in table.where(methods="none")),
        ),
        Claim("they spend at most 10 nodes a step", partial(_everywhere, "nodes_a_step", 0, 10)),
        Claim("plans are at most 1.5 times search's", partial(_everywhere, "length", 0, 1.5)),
        Claim("they solve 95% of larger problems", partial(_everywhere, "larger", 0.95, 1)),
    ],
    panels="domain",
)
