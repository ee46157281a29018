"""The three bundled missions, in process and through Mosquitto, judged by the true state."""

import json
import signal
from collections import Counter
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import yaml
from bench import Bench, Run
from processes import until

import gda

DOMAINS = Path(__file__).parents[1] / "gda" / "domains"


@pytest.fixture(params=["in process", "over Mosquitto"])
def way(request):
    return request.getfixturevalue("broker") if request.param == "over Mosquitto" else None


def scenario(name, *surprises, **changes):
    own = yaml.safe_load((DOMAINS / f"{name}.yaml").read_text())["simulation"]
    return own | {"surprises": own["surprises"] + list(surprises)} | changes


@pytest.mark.parametrize("name", ["survey", "warehouse", "greenhouse"])
def test_a_mission_is_under_150_lines(name):
    assert len((DOMAINS / f"{name}.yaml").read_text().splitlines()) < 150


class TestSurvey:
    def test_it_covers_its_waypoints_and_investigates_contacts_unknown_at_the_start(self, way):
        run = Run(gda.load("survey"), broker=way)

        assert run.result.ok, run.result
        assert all(run.truth(f"surveyed w{i}") for i in range(1, 7))
        assert run.truth("identified contact1")
        assert "recharge" in run.actions

    def test_in_two_hundred_noisy_runs_it_never_lacks_the_energy_to_get_home(self):
        survey = gda.load("survey")

        assert [seed for seed in range(200) if not Run(survey, seed).result.ok] == []

    def test_without_its_invariant_it_does_lack_it(self):
        careless = gda.define(
            **yaml.safe_load((DOMAINS / "survey.yaml").read_text()) | {"always": []}
        )
        verdicts = [Run(careless, seed).result.violations for seed in range(10)]

        assert sum(any("battery >=" in line for line in lines) for lines in verdicts) > 5

    @pytest.mark.parametrize(
        "trouble", [{"set": ["leak"]}, {"mute": ["leak"]}], ids=["leak", "stale"]
    )
    def test_on_a_leak_it_surfaces_within_one_cycle_and_does_not_dive_again(self, way, trouble):
        surprises = [{"at": "150s", **trouble}, {"at": "20min", "operator": "resume"}]
        run = Run(gda.load("survey"), scenario={"surprises": surprises}, broker=way)

        [aborted] = run.events("aborted")
        cycle = [event["event"] for event in run.trace[aborted["cause"] - 1 :][:6]]
        cycle = [kind for kind in cycle if kind != "discrepancy-detected"]
        assert cycle[0] == ("observed" if "set" in trouble else "went-stale")
        assert cycle[1:5] == ["aborted", "cancel-sent", "mode-changed", "action-dispatched"]
        assert run.actions[-2:] == ["transit w1 w2", "surface"]
        assert not run.truth("submerged")
        assert run.events("resume-refused")
        assert "halted" in run.result.reasons["cover"]

    def test_once_the_leak_is_mended_an_operator_can_send_it_on(self, way):
        surprises = [
            {"at": "150s", "set": ["leak"]},
            {"at": "10min", "set": ["not leak"]},
            {"at": "19min", "expect": ["not submerged"]},
            {"at": "20min", "operator": "resume"},
        ]

        assert Run(
            gda.load("survey"), scenario=scenario("survey", *surprises), broker=way
        ).result.ok


class TestWarehouse:
    def test_the_map_has_300_nodes_and_runs_both_ways(self):
        state = gda.load("warehouse").model.initial

        assert len(state.members("node")) == 300
        assert state.get(("length", "A2", "A1")) == state.get(("length", "A1", "A2")) > 0

    @pytest.mark.timeout(400)
    def test_many_orders_are_each_answered_once_and_done_despite_a_pause(self, way):
        count = 250 if way else 1000
        orders = scenario("warehouse", expect={"achieved": {"order": count}})
        orders["surprises"][0]["times"] = count
        run = Run(gda.load("warehouse"), scenario=orders, broker=way)

        assert run.result.ok, run.result
        delivered = {
            step.split()[1]: step.split()[2] for step in run.actions if step.startswith("drop")
        }
        wanted = dict(e["goal"]["achieve"][0].split()[1::2] for e in run.events("goal-requested"))
        assert delivered == wanted
        assert len(wanted) == count
        assert {event["status"] for event in run.events("action-ended")} <= {
            "succeeded",
            "cancelled",
        }
        assert not [e for e in run.events("action-dispatched") if 240 < e["time"] < 840]
        assert len(run.world.state.members("pallet")) <= 2
        if way:
            told = Counter((status["name"], status["status"]) for status in run.link.statuses)
            for order in range(1, count + 1):
                assert told[f"order {order}", "accepted"] == told[f"order {order}", "achieved"] == 1

    def test_an_urgent_order_finds_another_pallet_on_the_forks(self):
        def order(at, place, priority):
            goal = {"achieve": ["place $p = A5"], "priority": priority}
            return {"at": at, "add": {"p": "pallet"}, "set": [f"place $p = {place}"], "goal": goal}

        run = Run(
            gda.load("warehouse"),
            scenario={"surprises": [order("1s", "H2", 0), order("40s", "C2", 1)]},
        )

        assert run.result.achieved == ["order 2", "order 1"]


class TestGreenhouse:
    def test_a_week_across_a_clock_change_waters_once_a_day_with_no_false_discrepancy(self, way):
        run = Run(gda.load("greenhouse"), broker=way)

        assert run.result.ok, run.result
        assert run.result.discrepancies == 0
        raised = [e["time"] for e in run.events("goal-raised") if e["source"] == "schedule"]
        local = [datetime.fromtimestamp(time, ZoneInfo("Europe/Berlin")) for time in raised]
        assert [(at.day, at.hour, at.minute) for at in local] == [(d, 6, 0) for d in range(25, 32)]
        assert raised[3] - raised[2] == 23 * 3600

    def test_without_its_deadband_the_trace_is_many_times_as_long(self):
        text = (DOMAINS / "greenhouse.yaml").read_text().replace("deadband: 3", "deadband: 0")
        lengths = [
            len(Run(knowledge, duration=86400).trace)
            for knowledge in (gda.load("greenhouse"), gda.define(**yaml.safe_load(text)))
        ]

        assert lengths[1] > 10 * lengths[0]

    # The moments fall during opening, waiting and closing, for each bed.
    @pytest.mark.parametrize("second", [0.5, 1.5, 300, 601.5, 602.5, 700, 843.5])
    def test_whenever_it_is_stopped_no_valve_is_left_open(self, way, second):
        morning = {"start": "2027-03-28 06:00", "expect": {"at_end": ["not open $b"]}}
        run = Run(gda.load("greenhouse"), scenario=morning, broker=way, duration=second)

        assert run.result.ok, run.result
        assert run.actions[-1].startswith("close-valve")

    @pytest.mark.parametrize("second", [0.5, 1.5, 300, 601.5, 602.5, 700, 843.5])
    def test_whenever_it_is_preempted_the_valve_closes_first_and_no_bed_gets_more(
        self, way, second
    ):
        surprises = [
            {"at": f"{second}s", "set": ["temperature = 35"]},
            {"during": "open-vent", "expect": ["not open $b"]},
        ]
        morning = {"start": "2027-03-28 06:00", "surprises": surprises}
        run = Run(gda.load("greenhouse"), scenario=morning, broker=way, duration=3600)

        assert run.result.ok, run.result
        assert sorted(run.result.achieved) == ["morning 2027-03-28 06:00", "too-hot"]
        open_for, since = Counter(), {}
        for event in run.events("action-ended"):
            action, _, bed = event["step"].partition(" ")
            if event["status"] == "succeeded" and action == "open-valve":
                since[bed] = event["time"]
            elif action == "close-valve" and bed in since:
                open_for[bed] += event["time"] - since.pop(bed)
        assert open_for == pytest.approx({"tomatoes": 600, "herbs": 240}, abs=3)

    def test_an_hour_of_a_100_hz_sensor_inside_its_deadband_adds_next_to_nothing(self):
        bench = Bench(gda.load("greenhouse")).connect({"moisture herbs": 50, "temperature": 20})
        before = len(bench.trace)
        for tick in range(360_000):
            bench.observe({"moisture herbs": 49 + tick % 21 / 10, "temperature": 20})
            bench.wait(0.01)

        assert len(bench.trace) - before == 0
        bench.observe({"moisture herbs": 54})
        assert len(bench.trace) - before == 1


class TestAsThreeProcesses:
    def test_the_survey_runs_to_its_end(self, processes, broker):
        sim = processes.gda("sim", "survey", "--broker", broker.url, "--speed", 1000)
        run = processes.gda("run", "survey", "--broker", broker.url, "--until-done", "--json")

        assert {"cover", "come-home", "investigate contact1"} <= set(run.ends(0).result["achieved"])
        sim.terminate()
        sim.ends(0)

    def test_the_warehouse_is_paused_and_resumed_from_the_command_line(
        self, processes, broker, tmp_path
    ):
        def operator(*arguments):
            return processes.gda(*arguments, "--broker", broker.url).ends(0).out

        (tmp_path / "quiet.yaml").write_text("surprises: []")
        processes.gda(
            "sim", "warehouse", "--broker", broker.url, "--speed", 200, "--scenario", "quiet.yaml"
        )
        run = processes.gda("run", "warehouse", "--broker", broker.url, "-v").says("observed")

        assert operator("pause") == "paused\n"
        operator("goal", "add", "tour", "--achieve", "position = O20")
        assert "drive" not in run.err
        assert operator("resume") == "running\n"
        assert operator("goal", "wait", "tour") == "tour: achieved\n"

    def test_a_signal_closes_the_greenhouse_valve(self, processes, broker, tmp_path):
        (tmp_path / "shut.yaml").write_text(
            "expect: {at_end: [not open $b], actions: [open-valve]}"
        )
        now = f"include: {DOMAINS / 'greenhouse.yaml'}\ngoals: {{now: {{task: water herbs}}}}"
        (tmp_path / "now.yaml").write_text(now)
        sim = processes.gda("sim", "greenhouse", "--broker", broker.url, "--scenario", "shut.yaml")
        run = processes.gda("run", "now.yaml", "--broker", broker.url, "--trace", "t.jsonl").says(
            "wait "
        )

        run.send_signal(signal.SIGTERM)
        run.ends(0)
        sim.terminate()

        sim.ends(0)
        last = json.loads(until((tmp_path / "t.jsonl").read_text).splitlines()[-1])
        assert "now" in last["unfinished"]
