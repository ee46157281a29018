"""`gda learn`, as the knowledge changes and with the wrong files."""

import asyncio
from pathlib import Path

import pytest

import gda
from gda.errors import InputError

LAB = """
types: {tube: object, bench: object}
variables:
  position: {value: bench}
  at: {args: [tube], value: bench}
  held: {args: [tube]}
  spun: {args: [tube]}
  spinner: {args: [bench]}
actions:
  go: {params: {to: bench}, effects: [position = $to]}
  pick: {params: {t: tube}, pre: [at $t = position], effects: [held $t, unknown at $t]}
  spin: {params: {t: tube}, pre: [held $t, spinner position], effects: [spun $t]}
"""
JOB = """
objects: {tube: [a], bench: [rack, fuge]}
initial: [position = rack, spinner fuge, at a = rack]
goals: {job: {achieve: [spun a]}}
"""
LAMP = "{variables: {lit: {}}, actions: {light: {effects: lit}}, goals: {g: {achieve: lit}}}"
BOTH = {"methods": True, "templates": True}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"lab.yaml": LAB, "job.yaml": JOB, "job.plan": "(pick a)\n(go fuge)\n(spin a)"}
    for name, text in (texts | {"lamp.yaml": LAMP}).items():
        Path(name).write_text(text)


def learn(source="lab.yaml", episode="job.yaml", **more):
    learned = gda.learn(source, episodes=[episode], learning=BOTH, **more)
    return {file.name: file.read_text() for file in learned.files}


def run(*files, trace=None, **sections):
    assert asyncio.run(gda.Agent(gda.load(*files, **sections)).run(trace=trace)).ok


@pytest.mark.parametrize("change", [("pick", "grab"), ("spinner", "rotor"), ("tube", "vial"), None])
def test_a_store_loses_nothing_while_the_model_is_another(change):
    before = learn()
    other = (
        (LAB + JOB).replace(*change).replace("[spun a]", "[position = rack]") if change else LAMP
    )
    Path("other.yaml").write_text(other)
    run("other.yaml", learning=BOTH | {"store": "learned"})
    Path("learned/templates.yaml").unlink()
    after = learn()
    assert after["methods.yaml"] == before["methods.yaml"]
    assert after["templates.yaml"].startswith(before["templates.yaml"])


def test_an_old_example_teaches_what_new_knowledge_lets_it():
    tasks = {"process": {"effects": "spun $t"}}
    assert "process-by-spin" not in learn()["methods.yaml"]
    assert "process-by-spin" in (second := learn(tasks=tasks))["methods.yaml"]
    assert learn(tasks=tasks) == second


def test_a_trace_that_was_read_with_the_wrong_model_is_not_used_up():
    run("lab.yaml", "job.yaml", trace="run.jsonl")
    with pytest.raises(InputError, match=r"run.jsonl: .* none of its actions \(pick, go, spin\)"):
        learn("lamp.yaml", "run.jsonl")
    Path("typo.yaml").write_text((LAB + JOB).replace("  spin:", "  spinn:"))
    Path("right.yaml").write_text(LAB + JOB)
    assert "templates.yaml" not in learn("typo.yaml", "run.jsonl")
    assert learn("right.yaml", "run.jsonl") == learn("right.yaml", "run.jsonl", store="clean")
