"""Finds knowledge by path, or by the name of a bundled world."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any

from gda.assembly.files import Knowledge, assemble
from gda.errors import InputError, suggest

_FOLDER = Path(__file__).parent


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"))}


def lay_out(world: Path, seed: int, *more: Path | dict[str, Any]) -> Knowledge:
    return assemble(*_with_layout(world, seed), *more)


def _with_layout(world: Path, seed: int) -> list[Path | dict[str, Any]]:
    """A bundled file, with what `layout(seed)` adds, if a module beside it has that.

    The module is named like the file, with `_` for `-`, or like its first word: `marsworld.py`
    lays out `marsworld-2017.yaml` too.
    """
    for module in world.stem.replace("-", "_"), world.stem.partition("-")[0]:
        if (_FOLDER / f"{module}.py").exists():
            return [world, import_module(f"{__package__}.{module}").layout(seed)]
    return [world]


def layers(source: str | Path, seed: int = 0) -> list[Path | dict[str, Any]]:
    """What a file or a bundled world is assembled from."""
    name, path, worlds = str(source), Path(source), bundled()
    if name in worlds and not path.is_file():
        return _with_layout(worlds[name], seed)
    if not path.exists():
        nearby = [str(f) for kind in ("*.y*ml", "*.?ddl") for f in sorted(path.parent.glob(kind))]
        hint = suggest(name, [*worlds, *nearby])
        raise InputError(f"there is no file or bundled world called '{name}'{hint}")
    return [path]


def load(source: str | Path, *more: str | Path, seed: int = 0, **sections: Any) -> Knowledge:
    """Read a file or a bundled world, then further files, then sections given as keywords.

    A file is YAML, PDDL or HDDL. `seed` lays out a bundled world that has no fixed map.
    """
    return assemble(*layers(source, seed), *map(Path, more), sections)
