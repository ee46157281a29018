"""Whether a mission went right, by the world's true state and the record of what really ran."""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple


class Verdict(NamedTuple):
    violations: list
    """Each begins with its kind and a colon."""
    in_doubt: list
    """Goals that rightly failed aloud, because nothing could show whether a step had run."""


def judge(mission, world, record, listing):
    """`listing` is the agent's answer to `list` at the end."""
    if record.mishaps:
        return Verdict([f"agent broke: {mishap}" for mishap in record.mishaps], [])
    ends, in_doubt = _ends(record, listing), []
    violations = [
        *_run_twice(mission, record),
        *_at_once(mission, record),
        *_false_successes(mission, record, ends),
        *_lost(record, ends),
        *_unachieved(mission, world, record, ends, in_doubt),
        *_left_undone(mission, world, record),
        *_acts_while_held(mission, record),
    ]
    return Verdict(violations, in_doubt)


def _told(record):
    return [(time, told) for time, leaf, told in record.said if leaf == "goal-status"]


def _ends(record, listing):
    """The agent's last word on each goal that it has ended or still knows of."""
    ends = {
        t["name"]: t for _, t in _told(record) if t["status"] in ("achieved", "failed", "dropped")
    }
    return ends | {goal["name"]: goal for goal in (listing["goals"] if listing else ())}


def _done(record, step, by=math.inf):
    return [d for d in record.deeds if (d.step, d.outcome) == (step, "succeeded") and d.ended <= by]


def _run_twice(mission, record):
    for id_, times in Counter(deed.id for deed in record.deeds).items():
        if times > 1:
            yield f"run twice: the id {id_}"
    # What was cut short and left no sign may have had its effect all the same.
    runs_of = [
        deed
        for deed in record.deeds
        if deed.outcome in ("succeeded", "running")
        or (deed.outcome == "cut" and mission.is_blind(deed.step))
    ]
    runs = Counter(deed.step for deed in runs_of)
    paired = {*mission.owes, *mission.owes.values()}
    for step, allowed in mission.allowance.items():
        if runs[step] > allowed and not (mission.is_repeatable(step) or step in paired):
            yield f"run twice: {step} ran {runs[step]} times, not {allowed}"
    for opener, closer in mission.owes.items():
        # A method that was cut short is cleaned up after, and taken up again.
        closings = [deed.ended for deed in _done(record, closer)]
        tries = [time for time, step in record.chosen.values() if step not in mission.owes.values()]
        is_free = mission.is_repeatable(closer) or closer in record.unwritable
        for earlier, later in () if is_free else pairwise(_done(record, closer)):
            if not any(earlier.began <= time <= later.began for time in tries):
                yield f"run twice: {closer} at {later.began:.2f}, with nothing in between"
        for earlier, later in pairwise(deed for deed in runs_of if deed.step == opener):
            if not any(earlier.began < time <= later.began for time in closings):
                yield f"run twice: {opener} at {later.began:.2f}, with no {closer} in between"


def _at_once(mission, record):
    ordinary = [deed for deed in record.deeds if not mission.is_urgent(deed.step)]
    if mission.knowledge.devices:  # With no ids, the network's copy of a command runs too.
        ordinary = [deed for deed in ordinary if not mission.is_repeatable(deed.step)]
    for earlier, later in pairwise(ordinary):
        if later.began < earlier.ended:
            yield f"two at once: {later.step} began at {later.began:.2f}, during {earlier.step}"


def _false_successes(mission, record, ends):
    claims = {}
    for time, told in [*_told(record), *[(math.inf, end) for end in ends.values()]]:
        if told["status"] == "achieved":
            claims.setdefault(told["name"], time)
    needed = Counter()
    for name, time in claims.items():
        key = mission.key_of(name)
        want = mission.goals.get(key)
        if want and want.facts and not record.first_held.get(key, math.nan) <= time:
            yield f"false success: {name}, whose facts had never held"
        for step in want.steps if want else ():
            needed[step] += 1
            if len(_done(record, step, time)) < needed[step]:
                yield f"false success: {name}, without {step}"
    # A wait that is cut short counts until the agent hears that its clean-up is done.
    for (opener, closer), seconds in () if record.was_stopped else mission.waits.items():
        spells = [
            min(
                [d.ended for d in _done(record, closer) if d.ended > opened.ended], default=math.inf
            )
            - opened.ended
            for opened in _done(record, opener)
        ]
        if any(closer in mission.wanted_by(name) for name in claims) and sum(spells) < seconds:
            yield f"false success: {closer} came {sum(spells):.2f}s after {opener}, not {seconds}s"


def _lost(record, ends):
    for name in dict.fromkeys(t["name"] for _, t in _told(record) if t["status"] == "accepted"):
        if name not in ends:
            yield f"goal lost: {name}"


def _doubts(mission, record):
    """How often the agent could not know whether each step had run, by what the robot told it."""
    ids = set(record.unknowable)
    commands = [
        t for t, leaf, c in record.said if leaf == "command" and not mission.is_urgent(c["action"])
    ]
    # Some robots say `cancelled` of what they have forgotten. With no `boot`, that cannot be ruled
    # out if the robot has been out of touch since the command, or silent until its timeout.
    for deed in () if record.has_boot else record.deeds:
        if deed.outcome == "cancelled":
            sent = record.chosen[deed.id][0]
            later = [time for time in commands if time > sent]
            went_on = min(later, default=math.inf)
            if went_on >= sent + mission.timeout_of(deed.step) or any(
                sent <= t <= went_on for t in record.upsets
            ):
                ids.add(deed.id)
    return Counter(step for id_, (_, step) in record.chosen.items() if id_ in ids)


def _unachieved(mission, world, record, ends, in_doubt):
    doubts = _doubts(mission, record)
    for key, want in mission.goals.items():
        named = [end for name, end in ends.items() if mission.key_of(name) == key]
        if len(named) != want.times:
            kind = "not achieved" if len(named) < want.times else "run twice"
            yield f"{kind}: {key} came up {len(named)} times, not {want.times}"
        for end in named:
            named_steps = [
                step for step in want.steps if f"{step} may have run" in str(end.get("reason"))
            ]
            unseeable = {*filter(mission.is_unrepeatably_blind, named_steps), *record.uncounted}
            excuses = [step for step in named_steps if doubts[step] and step in unseeable]
            if end["status"] == "failed" and excuses:
                doubts[excuses[0]] -= 1
                in_doubt.append(end["name"])
            elif end["status"] != want.ends:
                yield f"not achieved: {end['name']} is {end['status']}: {end.get('reason')}"
            elif lacking := want.lacks(world):
                yield f"not achieved: {end['name']} is {end['status']}, but lacks {lacking}"
    for step in mission.aborts:
        if not _done(record, step):
            yield f"not achieved: the abort {step} never ran"


def _left_undone(mission, world, record):
    for opener, closer in mission.owes.items():
        begun = [d.began for d in record.deeds if d.step == opener and d.outcome == "succeeded"]
        if begun and not any(deed.began > begun[-1] for deed in _done(record, closer)):
            yield f"clean-up not done: no {closer} after {opener} at {begun[-1]:.2f}"
    for violation in world.verdict.of_world(mission.end):
        yield f"world wrong: {violation}"


def _acts_while_held(mission, record):
    """From the word `halted` or `paused` until a `resume` that is new."""
    spent, held = set(), False
    for time, leaf, payload in record.said:
        if any(sent <= time and id_ not in spent for id_, sent in record.resumes.items()):
            held = False
        if leaf == "mode":
            if payload["mode"] == "running" and payload.get("id") in record.resumes:
                spent.add(payload["id"])
            held = held or payload["mode"] in ("halted", "paused")
        elif leaf == "command" and held and not mission.is_urgent(payload["action"]):
            yield f"halt ignored: {payload['action']} was sent at {time:.2f}"
