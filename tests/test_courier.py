"""The main job, in process, judged by the simulator's true state."""

import json
from pathlib import Path

import pytest
from bench import Run

import gda
from gda.cycle import events
from gda.runtime.records import record

SCENARIOS = Path(__file__).parents[1] / "examples" / "scenarios"
KINDS = ["none", "immediate", "state", "informed", "informed-k"]


def run(scenario, **options):
    return Run(gda.load("courier"), scenario=SCENARIOS / f"{scenario}.yaml", **options)


def test_a_calm_world_needs_five_actions_and_no_discrepancy():
    calm = run("calm")

    assert calm.actions == [
        "drive dock hall",
        "drive hall store",
        "pick sample store",
        "drive store lab",
        "drop sample lab",
    ]
    assert calm.result.discrepancies == 0


def test_a_blocked_hall_is_reported_and_the_courier_goes_through_the_yard():
    blocked = run("blocked")

    assert blocked.actions[:3] == ["drive dock hall", "report hall", "drive dock yard"]
    assert blocked.result.achieved == ["tell-the-operator hall", "deliver-sample"]
    assert blocked.truth("at sample lab")


def test_the_trace_leads_from_the_report_back_to_the_observation():
    trace = {event["seq"]: event for event in run("blocked").trace}
    event = next(e for e in trace.values() if e.get("action") == "report")
    chain = [event]
    while chain[-1]["cause"]:
        chain.append(trace[chain[-1]["cause"]])

    assert [event["event"] for event in reversed(chain)] == [
        "observed",
        "discrepancy-detected",
        "explained",
        "goal-raised",
        "plan-found",
        "goal-activated",
        "plan-kept",
        "action-dispatched",
    ]
    assert chain[-1]["facts"] == {"blocked hall": True}


def test_a_slipped_parcel_is_explained_and_fetched():
    slip = run("slip")

    assert [(e["explanation"], e["args"]) for e in slip.events("explained")] == [
        ("parcel-slipped", ["sample"])
    ]
    assert slip.actions.count("pick sample store") == 2
    assert slip.truth("at sample lab")


def test_a_low_battery_is_charged_before_the_delivery_resumes():
    drain = run("drain")

    assert drain.actions.index("charge dock") < drain.actions.index("drop sample lab")
    assert drain.actions.count("pick sample store") == 1
    assert drain.result.achieved == ["top-up", "deliver-sample"]


def test_a_flat_battery_blocks_both_goals_with_the_reason():
    flat = run("flat")

    assert sorted(flat.result.failed) == ["deliver-sample", "top-up"]
    for reason in flat.result.reasons.values():
        assert "needs battery >= 5 (battery is 3)" in reason
    assert flat.actions[-1] == "pick sample store"


@pytest.mark.parametrize("kind", KINDS)
def test_every_seed_surprises_the_courier_and_it_still_delivers(kind):
    courier = gda.load("courier")
    for seed in range(40):
        surprised = Run(courier, seed, expectations=kind)

        assert surprised.result.discrepancies >= 1
        assert not surprised.result.failed
        assert surprised.truth("at sample lab")


def test_the_inputs_in_a_trace_determine_the_rest_of_it():
    knowledge = gda.load("courier")
    inputs = {kind.kind: kind for kind in vars(events).values() if _is_input(kind)}
    for seed in range(10):
        trace = json.loads(json.dumps(Run(knowledge, seed).trace[:-1]))
        cycle, again = gda.Agent(knowledge).cycle(), []
        for line in (line for line in trace if line["event"] in inputs):
            fields = {k: v for k, v in line.items() if k not in ("event", "seq", "time", "cause")}
            again += map(record, cycle.step(inputs[line["event"]](**fields), line["time"])[1])

        assert json.loads(json.dumps(again)) == trace


def _is_input(kind):
    return isinstance(kind, type) and issubclass(kind, events.Input)


def test_the_design_file_runs_as_it_stands(design_courier):
    assert Run(gda.load(design_courier)).result.achieved == ["deliver-sample"]
