"""Seeded crashes and network faults. `python benchmarks/faults.py --tell SEED` tells of one."""

from collections import Counter
from dataclasses import replace

import pytest
from ordeal import missions, schedules
from ordeal.faults import Faults
from ordeal.judge import judge
from ordeal.real import Shooting
from ordeal.record import Deed


def kinds(verdict):
    return {violation.split(":")[0] for violation in verdict.violations}


@pytest.mark.parametrize("first", [0, 100, 200])
def test_a_hundred_schedules_lose_nothing_repeat_nothing_and_claim_nothing_false(first):
    wrong, faults = {}, Counter()
    for seed in range(first, first + 100):
        stage = schedules.seeded(seed)
        if violations := stage.play().violations:
            wrong[seed] = violations
        faults += stage.record.faults

    assert not wrong
    assert len(faults) == 11, "some kind of fault never happened"


CORNERS = 359, 743, 998, 1059, 1160, 1555, 1850, 2639, 3047, 6452, 7214, 7659, 8626, 9000
FURTHER_CORNERS = 11792, 13259, 16250, 16543, 23507


@pytest.mark.parametrize("seed", CORNERS + FURTHER_CORNERS)
def test_schedules_that_reach_rare_corners(seed):
    assert not schedules.seeded(seed).play().violations


@pytest.mark.parametrize("mission", [missions.VALVES, missions.LOBBY], ids=lambda m: m.name)
def test_with_a_crash_at_any_write_a_robot_that_sends_boot_leaves_no_doubt(mission):
    stages = list(schedules.sweep(mission, Faults()))

    assert [s.faults.crashes for s in stages if s.play() != ([], [])] == []
    assert len(stages) > 20
    assert all(stage.record.faults.total() == 1 for stage in stages)


def test_a_device_with_no_ids_is_not_sent_a_doubtful_dose_again_but_gets_the_rest():
    in_doubt = Counter()
    for stage in schedules.sweep(missions.RELAYS, Faults(), phases=["after the commit"]):
        verdict = stage.play()
        assert not verdict.violations
        in_doubt.update(verdict.in_doubt)

    assert set(in_doubt) == {"first", "urgent"}


@pytest.mark.parametrize(
    ("journal", "expected"),
    [
        ("none", {"goal lost", "run twice", "halt ignored", "clean-up not done"}),
        ("late", {"goal lost", "run twice"}),
    ],
)
def test_the_judge_convicts_an_agent_with_no_journal_or_one_that_commits_too_late(
    journal, expected
):
    found = set()
    for seed in range(1000):
        found |= kinds(schedules.seeded(seed, journal=journal).play())
        if found >= expected:
            break

    assert found >= expected


def test_the_judge_sees_a_false_success_two_actions_at_once_and_a_doubt_with_no_cause():
    stage = schedules.stage(missions.PHARMACY, Faults())
    assert stage.play() == ([], [])
    deeds, listing = stage.record.deeds, stage.operator.listing

    def judged(listing=listing, **changes):
        return kinds(judge(stage.mission, stage.world, replace(stage.record, **changes), listing))

    assert judged(deeds=deeds[1:]) == {"false success"}
    assert judged(deeds=[*deeds, Deed("x", "chime ann", deeds[-1].began)]) == {"two at once"}
    doubting = {"name": "first", "status": "failed", "reason": "dose ann may have run"}
    assert judged({"goals": [*listing["goals"], doubting]}) == {"not achieved"}


def test_real_kills_of_the_agent_and_the_broker_pass_the_same_judge(tmp_path):
    shooting = Shooting(missions.PHARMACY, 0, ["agent", "broker", "agent"], tmp_path)

    assert shooting.play() == ([], [])
    assert shooting.record.faults == {"kills of the agent": 2, "kills of the broker": 1}
