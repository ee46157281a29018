"""Knowledge that differs only in its name and deployment is compiled once."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gda.assembly.files import DEPLOYMENT, FileSpec, Knowledge, assemble, read_devices
from gda.assembly.learning import read_learners
from gda.errors import InputError, WordingError
from gda.knowledge.document import Table, locate
from gda.knowledge.includes import with_includes
from gda.knowledge.specs import validate
from gda.knowledge.words import require_name
from gda.simulation.scenario import build_scenario

_OWN = frozenset({"name", *DEPLOYMENT})


class Shelf:
    """It remembers what it has compiled, so it is for files that are read at one time."""

    def __init__(self) -> None:
        self._compiled: dict[Hashable, Knowledge] = {}

    def assemble(self, *layers: Path | Mapping[str, Any]) -> Knowledge:
        """What `assemble` gives."""
        document, pddl = with_includes(layers)
        spec = validate(FileSpec, document)
        # These sections name further files, each relative to the file that names it.
        folders = [*_folders(document.get("csv")), *_folders(document.get("diagnosis"))]
        said = spec.model_dump_json(exclude=set(_OWN))
        key = said, tuple(path.resolve() for path in pddl), frozenset(folders)
        if key in self._compiled and spec.name:
            return _deployed(self._compiled[key], spec, document)
        knowledge = assemble(*layers)
        self._compiled.setdefault(key, knowledge)
        return knowledge


def renamed(knowledge: Knowledge, name: str) -> Knowledge:
    spec = knowledge.spec.model_copy(update={"name": name})
    document = {key: part for key, part in knowledge.document.items() if key != "name"}
    return _deployed(knowledge, spec, document)


def _deployed(like: Knowledge, spec: FileSpec, document: Mapping[str, Any]) -> Knowledge:
    try:
        model = replace(like.model, name=require_name(spec.name or ""))
    except WordingError as error:
        raise InputError(locate(document, ["name"], str(error))) from None
    scenario = like.scenario
    if spec.simulation != like.spec.simulation:
        scenario = build_scenario(spec.simulation, document, ("simulation",), model)
    devices = tuple(read_devices(spec, document, model))
    learners = tuple(read_learners(spec.learning, document, model))
    # What is the same is held once too: a parsed file is larger than a running agent.
    own = {key: getattr(spec, key) for key in _OWN}
    spec = like.spec.model_copy(update={k: v for k, v in own.items() if v != getattr(like.spec, k)})
    parts = {key: (document if key in _OWN else like.document).get(key) for key in document}
    return replace(
        like,
        model=model,
        scenario=scenario,
        spec=spec,
        document=parts,
        devices=devices,
        learners=learners,
    )


def _folders(part: object) -> Iterator[str]:
    if isinstance(part, Table):
        for key, (spot, _) in part.spots.items():
            yield str(Path(spot.file).parent)
            yield from _folders(part[key])
