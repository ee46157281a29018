"""What has been learned, as sections of a knowledge file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from gda.knowledge.model import Call, Objective, Rule
from gda.knowledge.syntax import Binding, render
from gda.knowledge.values import Json, to_json
from gda.learning.choices.lists import DecisionList
from gda.learning.choices.matching import OR, Lessons
from gda.learning.choices.syllabus import ALL, NONE, Menu, Syllabus


def sections(syllabus: Syllabus, lessons: Lessons, aims: Mapping[str, Sequence[str]]) -> Json:
    """`aims` are the goals of the policies that are on offer."""
    prefer = [row for pair in lessons.explanations.items() for row in _preferences(syllabus, *pair)]
    rules = {}
    for name, entries in lessons.goals.items():
        names = (
            n
            for i in count(1)
            if (n := f"{name}-{i}") not in syllabus.model.rules and n not in rules
        )
        for rule in _rules(syllabus, syllabus.menus[name], entries, aims):
            rules[next(names)] = rule
    return {key: section for key, section in (("prefer", prefer), ("rules", rules)) if section}


def goal_keys(goal: Objective, binding: Binding, aim: Sequence[str] = ()) -> dict[str, Json]:
    work, keys = goal.work, dict[str, Json]()
    if isinstance(work, Call) and not aim:
        keys["task"] = " ".join([work.name, *[render(node, binding, 8) for node in work.nodes]])
    else:
        keys["achieve"] = list(aim) or [render(node, binding) for node in work.nodes]
    for key in ("priority", "retries", "deadline", "alternates", "optional"):
        if getattr(goal, key) != getattr(Objective, key):
            keys[key] = to_json(getattr(goal, key))
    return keys


def _preferences(syllabus: Syllabus, context: str, entries: DecisionList) -> Iterator[Json]:
    assert syllabus.explanations
    for when, ranking in entries:
        among = context.split(OR)
        give = {ALL: list(among), NONE: []}.get(ranking[0], [ranking[0]])
        lines = {"when": list(map(syllabus.explanations.ask, when))} if when else {}
        yield {"among": among, **lines, "give": give}


def _rules(
    syllabus: Syllabus, menu: Menu, entries: DecisionList, aims: Mapping[str, Sequence[str]]
) -> Iterator[Json]:
    """Each outranks those after it, and all outrank the rules that were written."""
    assert syllabus.goals
    tiers = [
        (list(map(syllabus.goals.ask, when)), [r for r in menu.options[option] if r.rank == rank])
        for when, ranking in entries
        for option in ranking
        for rank in sorted({rule.rank for rule in menu.options[option]}, reverse=True)
    ]
    top = max(rule.rank for rules in menu.options.values() for rule in rules) + len(tiers)
    for i, (when, rules) in enumerate(tiers):
        for rule in rules:
            aim = () if rule.name in syllabus.model.rules else aims.get(rule.name, ())
            yield {"explanation": menu.explanation.name, "rank": top - i, **_keys(rule, when, aim)}


def _keys(rule: Rule, when: list[str], aim: Sequence[str]) -> Json:
    assert rule.explanation
    keys = {
        "params": dict(rule.when.params[len(rule.explanation.observed.params) :]),
        "when": [*when, *[render(part, {}) for part in rule.when.parts]],
        "goal": rule.goal and goal_keys(rule.goal, {}, aim),
        "then": None if rule.goal else "nothing",
    }
    return {key: value for key, value in keys.items() if value}
