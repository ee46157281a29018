"""The agents of a fleet, from files, folders and bundled worlds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gda.assembly.agent import Agent
from gda.assembly.clashes import check_names
from gda.assembly.files import Knowledge
from gda.assembly.fleet import MOST_AGENTS, Fleet
from gda.assembly.sharing import Shelf, renamed
from gda.domains.catalogue import bundled, layers
from gda.errors import InputError
from gda.knowledge.includes import with_includes


def load_fleet(
    *sources: str | Path,
    shared: str | Path | Sequence[str | Path] = (),
    names: Sequence[str] = (),
    copies: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Fleet:
    """An agent for each file or bundled world, and for each YAML file in a folder.

    `shared` files are read before each. `names` runs one source under each name, and `copies`
    each source that many times, as `NAME-1` and so on. Other keywords are those of `Agent`.
    """
    shared = [shared] if isinstance(shared, str | Path) else shared
    names = [names] if isinstance(names, str) else names
    taken = {Path(source).resolve() for source in shared}
    found = [file for source in sources for file in _files(source, taken)]
    if names and (copies is not None or len(found) != 1):
        raise InputError("names are for one file, with no copies")
    if max(len(names), len(found) * (copies or 1)) > MOST_AGENTS:
        raise InputError(f"one process runs at most {MOST_AGENTS:,} agents")
    shelf, below = Shelf(), [layer for source in shared for layer in layers(source, seed)]
    roster: list[tuple[str, Knowledge]] = []
    for source in found:
        own = layers(source, seed)
        # A name in a shared file would be every agent's.
        named = not shared or with_includes(own)[0].get("name")
        stem = [] if named else [{"name": "-".join(Path(source).stem.replace(".", " ").split())}]
        knowledge = shelf.assemble(*below, *own, *stem)
        if copies is not None:
            names = [f"{knowledge.model.name}-{number + 1}" for number in range(copies)]
        each = [renamed(knowledge, name) for name in names] if names or copies == 0 else [knowledge]
        roster += [(str(source), one) for one in each]
    check_names([(knowledge.model.name, source) for source, knowledge in roster])
    return Fleet(Agent(knowledge, **options) for _, knowledge in roster)


def _files(source: str | Path, taken: set[Path]) -> Iterator[str | Path]:
    if not Path(source).is_dir() or str(source) in bundled():
        yield source
        return
    files = [
        file
        for file in sorted(Path(source).iterdir())
        if file.suffix.lower() in (".yaml", ".yml") and not file.name.startswith(".")
    ]
    if not (files := [file for file in files if file.resolve() not in taken]):
        raise InputError(f"{source}: there is no agent's YAML file in this folder")
    yield from files
