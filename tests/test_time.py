"""Schedules, waits, and noisy or stale sensors."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from bench import Bench, Run

import gda
from gda.cycle.events import ClockSet, Connected

BERLIN = ZoneInfo("Europe/Berlin")


def bell(zone="Europe/Berlin", **timing):
    return gda.define(
        timezone=zone, actions={"ring": {}}, goals={"bell": {"task": "ring", **timing}}
    )


def rung(start, length, **timing):
    run = Run(bell(**timing), scenario={"start": start, "for": f"{length}d"})
    times = [datetime.fromtimestamp(e["time"], BERLIN) for e in run.events("action-dispatched")]
    return [time.strftime("%d %H:%M") for time in times]


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp()


@pytest.mark.parametrize(
    ("start", "timing", "times"),
    [
        ("2027-03-27 00:00", {"at": "02:30"}, ["27 02:30", "28 03:30", "29 02:30"]),
        ("2027-10-30 00:00", {"at": "02:30"}, ["30 02:30", "31 02:30", "01 02:30"]),
        ("2027-03-27 07:00", {"at": "6:00 am", "every": "2d"}, ["28 06:00", "30 06:00"]),
        ("2027-03-27 01:00", {"every": "30h"}, ["27 01:00", "28 08:00", "29 14:00"]),
        ("2027-03-27 00:00", {"at": ["18:00", "9:15"], "days": ["Sun"]}, ["28 09:15", "28 18:00"]),
        ("2027-03-27 00:00", {"at": "2027-03-29 12:00"}, ["29 12:00"]),
        ("2027-03-27 00:00", {"at": "06:00", "every": "7d", "days": "mon"}, ["29 06:00"]),
        ("2027-03-27 00:00", {"at": "90min"}, ["27 01:30"]),
        ("2027-03-27 06:20", {"at": "06:00", "within": "30min", "days": "sat"}, ["27 06:20"]),
        ("2027-03-27 06:40", {"at": "06:00", "within": "30min", "days": "sat"}, []),
    ],
)
def test_a_goal_is_raised_at_its_times(start, timing, times):
    assert rung(start, 3, **timing) == times


def test_twice_a_day_keeps_its_hours_across_the_change():
    assert rung("2027-03-27 00:00", 2, at="06:00", every="12h") == [
        "27 06:00",
        "27 18:00",
        "28 06:00",
        "28 18:00",
    ]


def test_daily_times_agree_with_a_minute_by_minute_walk_in_zones_with_odd_rules():
    dice = random.Random(0)
    changes = {
        "America/New_York": "2027-11-06",
        "Australia/Lord_Howe": "2027-04-02",
        "America/Santiago": "2027-09-03",
    }
    for name, day in [*changes.items()] * 5:
        zone, hour, minute = ZoneInfo(name), dice.choice([1, 4, 12, 23]), dice.randrange(60)
        start = datetime.fromisoformat(day).replace(tzinfo=UTC)
        first_of_each_day = {}
        for instant in (start + timedelta(minutes=m) for m in range(1, 4 * 1440)):
            local = instant.astimezone(zone)
            if (local.hour, local.minute) == (hour, minute):
                first_of_each_day.setdefault(local.date(), instant.timestamp())
        schedule = bell(name, at=f"{hour}:{minute:02}").model.goals["bell"].schedule

        found = [start.timestamp()]
        for _ in first_of_each_day:
            found.append(schedule.after(found[-1], found[0]))

        assert found[1:] == list(first_of_each_day.values())


def test_an_occurrence_that_cannot_start_within_its_time_is_skipped_and_the_next_runs():
    bench = Bench(bell(at="06:00", within="10min"), at("2027-01-04 05:00")).connect()
    bench.tell("control", request="pause")
    bench.wait(2 * 3600)
    bench.tell("control", request="resume")
    bench.answer()
    assert [event["goal"] for event in bench.events("goal-skipped")] == ["bell 2027-01-04 06:00"]
    assert not bench.actions

    bench.wait(23 * 3600)
    assert bench.events("action-dispatched")[0]["goal"] == "bell 2027-01-05 06:00"


def test_occurrences_do_not_pile_up():
    bench = Bench(bell(every="1min")).connect()
    bench.finish()
    bench.tell("control", request="pause")
    bench.wait(3600)
    bench.tell("control", request="resume")
    bench.answer()
    bench.finish()

    assert len(bench.actions) == 2
    assert len(bench.events("goal-skipped")) == 59


def test_setting_the_clock_skips_what_it_jumps_over_and_repeats_nothing():
    bench = Bench(bell(at="06:00", within="10min"), start=1000.0).connect()
    bench.feed(ClockSet(at("2027-01-04 05:00") - 1000))
    assert (len(bench.events("goal-skipped")), bench.actions) == (1, [])

    bench.wait(3600)
    bench.finish()
    bench.feed(ClockSet(at("2027-01-04 05:00") - bench.time))
    bench.wait(7200)
    assert bench.actions == ["ring"]


def test_after_the_clock_jumps_the_latest_occurrence_still_runs():
    bench = Bench(bell(at=["06:00", "06:10"]), at("2027-01-04 05:00")).connect()
    bench.feed(ClockSet(3 * 86400 + 7200))

    assert [event["goal"] for event in bench.events("action-dispatched")] == [
        "bell 2027-01-07 06:10"
    ]


def test_a_simulation_with_an_endless_schedule_ends_after_a_day():
    assert len(Run(bell(every="5h")).result.achieved) == 5


@pytest.mark.parametrize(
    ("timing", "advice"),
    [
        ({"at": "25:00"}, "goals.bell.at.0: '25:00' is not a time: hour must be"),
        ({"at": "6"}, "write 06:30"),
        ({"at": "2027-02-30 06:00"}, "is not a time"),
        ({"at": "06:00", "days": ["mondy"]}, "did you mean 'monday'"),
        ({"within": "1h"}, "needs 'at' or 'every'"),
        ({"every": "daily"}, "is not a duration"),
        ({"zone": "Berlin"}, "did you mean 'Europe/Berlin'"),
        ({"zone": "../etc/passwd"}, "no time zone is called"),
    ],
)
def test_a_mistake_in_a_schedule_is_named(timing, advice):
    with pytest.raises(gda.InputError, match=advice):
        bell(**timing)


def test_a_wait_with_nothing_to_clean_up_runs_on_while_its_goal_is_suspended():
    knowledge = gda.define(
        actions={"glue": {}, "press": {}, "beep": {}},
        methods={"m": {"task": "bond", "steps": ["glue", "wait 1min", "press"]}},
        goals={"g": {"task": "bond"}},
    )
    bench = Bench(knowledge).connect()
    bench.finish()
    bench.tell("goal", name="urgent", task="beep", priority=1)
    bench.wait(40)
    bench.finish()
    bench.wait(30)

    assert [(e["action"], e["time"]) for e in bench.events("action-dispatched")][-1] == (
        "press",
        60,
    )


class TestNoise:
    @pytest.fixture
    def gauge(self):
        variables = {
            "level": {"value": "number", "deadband": 1, "max_age": "10s"},
            "wet": {"debounce": "2s"},
            "depth": {"value": "number", "debounce": "2s"},
            "salty": {"sense": 1, "max_age": "1min"},
            "holed": {"args": ["tank"], "max_age": "1min"},
        }
        knowledge = gda.define(
            types={"tank": None}, variables=variables, actions={"dry": {"effects": ["not wet"]}}
        )
        return Bench(knowledge).connect({"level": 5, "wet": False, "depth": 50, "salty": True})

    def test_a_slow_drift_gets_through_the_deadband(self, gauge):
        for tenth in range(50, 76):
            gauge.observe({"level": tenth / 10})

        assert [event["facts"] for event in gauge.events("observed")] == [
            {"level": 6.1},
            {"level": 7.2},
        ]

    def test_a_change_counts_only_once_it_has_lasted(self, gauge):
        for wet, seconds in (True, 1.9), (False, 1), (True, 1), (True, 0.9):
            gauge.observe({"wet": wet})
            gauge.wait(seconds)
        assert not gauge.events("observed")

        gauge.wait(0.2)
        assert gauge.believes("wet") is True

    def test_the_agents_own_effects_are_not_debounced(self, gauge):
        gauge.observe({"wet": True})
        gauge.wait(2)
        gauge.tell("goal", name="g", achieve="not wet")
        gauge.finish({"wet": False})

        assert gauge.statuses("g") == ["accepted", "achieved"]

    def test_swallowed_readings_keep_a_fact_fresh_and_silence_makes_it_unknown(self, gauge):
        for _ in range(5):
            gauge.wait(9)
            gauge.observe({"level": 5.1})
        gauge.wait(9.9)
        assert gauge.believes("level") == 5

        gauge.wait(0.1)
        assert gauge.believes("level") is None
        gauge.observe({"level": 5.1})
        assert gauge.believes("level") == 5.1

    def test_a_late_reading_does_not_overtake_one_that_was_swallowed(self, gauge):
        gauge.observe({"level": 5.1}, seq=9)
        gauge.observe({"level": 50}, seq=8)

        assert gauge.believes("level") == 5

    def test_a_number_takes_only_as_much_of_a_change_as_has_lasted(self, gauge):
        for depth, seconds in (52, 1.9), (150, 0.2), (52, 5), (60, 1), (70, 5):
            gauge.observe({"depth": depth})
            gauge.wait(seconds)

        observed = [(event["facts"]["depth"], event["time"]) for event in gauge.events("observed")]
        assert observed == [(52, 2), (60, pytest.approx(9.1)), (70, pytest.approx(10.1))]

    def test_a_repeated_result_or_a_late_reading_neither_cancels_a_change_nor_becomes_one(
        self, gauge
    ):
        gauge.observe({"wet": True}, seq=5)
        gauge.answer({"wet": False})
        gauge.wait(2)
        assert gauge.believes("wet") is True

        gauge.answer({"wet": False})
        gauge.observe({"wet": False}, seq=3)
        gauge.wait(5)
        assert gauge.believes("wet") is True

    def test_a_robot_that_counts_from_one_again_is_not_taken_for_late(self, gauge):
        for seq in 900, 901:
            gauge.observe({"level": 5 + seq % 2 / 10, "depth": None}, seq=seq)
        gauge.wait(2)
        gauge.observe({"level": 8}, seq=902)
        gauge.observe({"level": 8}, seq=903)
        gauge.feed(Connected())
        gauge.answer({"wet": False}, seq=1)
        gauge.observe({"level": 20}, seq=2)

        assert gauge.believes("level") == 20

    def test_a_sensed_fact_is_asked_for_before_it_goes_stale(self, gauge):
        for _ in range(5):
            gauge.wait(30)
            assert gauge.last("sense")["variables"] == ["salty"]
            gauge.answer({"salty": True})

        assert gauge.believes("salty") is True

    def test_a_newcomers_fact_goes_stale_if_it_is_never_reported(self, gauge):
        gauge.wait(5)
        gauge.tell("observe", objects={"tank": ["t"]})
        gauge.wait(60)

        assert gauge.believes("holed t") is None
