"""The knowledge that a trace holds."""

import asyncio
import builtins
import io

import pytest

import gda
from gda.assembly.sources import for_broker, knowledge_of, sources_of

DOMAIN = """(define (domain lamp) (:predicates (lit)) ; by hunter2
  (:action light :parameters () :effect (lit)))
(define (problem dark) (:domain lamp) (:init) (:goal (lit)))"""
ROADS = """
include: [lamp.pddl]  # ask hunter2 before changing this
types: {place: }
variables: {road: {args: [place, place]}}
csv: {%s: {objects: {place: [from, to]}, facts: [road $from $to]}}
learning: {store: %s}
mqtt:
  devices:
    lamp:
      facts: [{fact: lit, topic: lamp/state}]
      actions: {light: {topic: lamp/hunter2, payload: hunter2}}
"""


def heading_of(knowledge, path):
    asyncio.run(gda.Agent(knowledge).run(trace=path))
    return next(gda.read_trace(path))


@pytest.mark.parametrize("name", ["courier", "marsworld", "pumphouse", "warehouse"])
def test_a_bundled_world_comes_back_the_same(name):
    knowledge = gda.load(name, seed=3)
    again = knowledge_of({"sources": sources_of(knowledge)})
    assert again.model.initial.values == knowledge.model.initial.values
    assert list(again.model.methods) == list(knowledge.model.methods)
    assert again.model.name == knowledge.model.name


def test_it_needs_no_file_and_tells_no_secret(tmp_path, monkeypatch):
    (folder := tmp_path / "hunter2").mkdir()
    (folder / "lamp.pddl").write_text(DOMAIN)
    (folder / "roads.csv").write_text("hunter2\nfrom;code;to\ndock;hunter2;yard\n")
    (folder / "site.yaml").write_text(ROADS % (folder / "roads.csv", folder / "store"))
    knowledge = gda.load(folder / "site.yaml")
    (folder / "roads.csv").write_text("from,to\nchanged,since\n")
    heading = heading_of(knowledge, tmp_path / "run.jsonl")
    assert "hunter2" not in (tmp_path / "run.jsonl").read_text()

    for module in builtins, io:
        monkeypatch.setattr(module, "open", None)
    model = knowledge_of(heading).model
    assert model.initial.get(("road", "dock", "yard")) is True
    assert (model.name, list(model.actions)) == ("site", ["light"])


@pytest.mark.parametrize("section", ["csv", "diagnosis"])
def test_a_file_that_it_names_is_not_read(tmp_path, section):
    (file := tmp_path / "other.csv").write_text("from\ndock\n")
    named = {"csv": {str(file): {"objects": {"place": ["from"]}}}}
    named["diagnosis"] = {"network": str(file)}
    sections = {"types": {"place": None}, "include": [str(file)], section: named[section]}
    with pytest.raises(gda.InputError, match="there is no file"):
        knowledge_of({"sources": {"sections": sections, "pddl": [], "files": {}}})


@pytest.mark.parametrize("sources", [[], {}, {"sections": 1}, {"sections": {}, "pddl": [1]}])
def test_damaged_knowledge_is_called_so(sources):
    with pytest.raises(gda.InputError, match="damaged"):
        knowledge_of({"sources": sources})


def test_only_small_knowledge_is_published():
    small = {"event": "run-started", "sources": {"pddl": ["()"]}}
    assert for_broker(small | {"learned": {}}) == small
    assert for_broker(small | {"sources": {"pddl": ["()" * 60_000]}}) == {"event": "run-started"}


def test_sections_from_python_are_held_as_they_were_when_read():
    rooms, variables = ["dock", "yard"], {"lit": {"args": ["room"]}, "count": {"value": "number"}}
    initial = (f"lit {room}" for room in rooms)
    knowledge = gda.define(objects={"room": rooms}, variables=variables, initial=initial)
    rooms.append("later")
    again = knowledge_of({"sources": sources_of(knowledge)}).model.initial
    assert (again.members("room"), again.get(("lit", "yard"))) == (["dock", "yard"], True)
