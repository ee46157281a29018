"""`include`: several documents merged into one, each piece keeping its place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gda.errors import InputError
from gda.knowledge.document import MAX_DEPTH, Items, Route, Table, locate, read_document
from gda.knowledge.pddl.reader import is_pddl
from gda.knowledge.text import read_text

FORMAT = 1
MAX_INCLUDE_DEPTH = 32

_DEFINITIONS = ("variables", "axioms", "actions", "events", "methods", "explanations", "rules")
_LISTS = ("initial", "always", "hold_when", "at_end")
_DEFINED_ONCE = frozenset({*_DEFINITIONS, "goals", "types", "csv", "tasks", "templates"})


class Whole(Table):
    """Documents merged. `texts` has the tables and networks that they name, as those were used.

    If it is given them to begin with, they are all that there is, and no file is opened.
    """

    def __init__(self, texts: dict[str, str] | None = None) -> None:
        super().__init__()
        self.texts, self.is_sealed = texts or {}, texts is not None


def read_named(document: Mapping[str, Any], route: Route, name: str, key: bool) -> tuple[Path, str]:
    """The file that is named at the end of a route, relative to the file that names it."""
    assert isinstance(document, Whole)
    place = locate(document, route, "", key=key).place
    path = (Path(place.file).parent if place else Path()) / name
    if not (name in document.texts if document.is_sealed else path.is_file()):
        raise InputError(locate(document, route, f"there is no file '{path}'", key=key))
    if not document.is_sealed:
        document.texts[name] = read_text(path)
    return path, document.texts[name]


def with_includes(layers: Iterable[Path | Mapping[str, Any]]) -> tuple[Whole, list[Path]]:
    """Each document on top of those before it and of all it includes, and the PDDL among them."""
    whole, seen = Whole(), dict[Path, Path]()
    for layer in layers:
        if isinstance(layer, Path):
            _gather_file(whole, layer, [], seen)
        else:
            _gather(whole, _own(layer), [], seen, Path())
    return whole, [path for path in seen.values() if is_pddl(path)]


def _own(part: Any, depth: int = 0) -> Any:
    """A copy of sections from Python: they are read again for a trace, and a generator is spent."""
    if type(part) is dict and depth < MAX_DEPTH:
        return {key: _own(value, depth + 1) for key, value in part.items()}
    if (type(part) is list or isinstance(part, Iterator)) and depth < MAX_DEPTH:
        return [item if type(item) is str else _own(item, depth + 1) for item in part]
    return part


def _gather_file(whole: Table, path: Path, chain: list[Path], seen: dict[Path, Path]) -> None:
    """`seen` has each file as it was first named, since one that is reached twice counts once."""
    if path.resolve() not in seen:
        seen[path.resolve()] = path
        if not is_pddl(path):
            _gather(whole, read_document(path), [*chain, path.resolve()], seen, path.parent)


def _gather(
    whole: Table,
    document: Mapping[str, Any],
    chain: list[Path],
    seen: dict[Path, Path],
    folder: Path,
) -> None:
    version = document.get("format")
    if version is not None and str(version).strip() != str(FORMAT):
        message = f"this gda reads format {FORMAT}, not '{version}'; correct it, or upgrade gda"
        raise InputError(locate(document, ["format"], message))
    names = document.get("include") or []
    for i, name in enumerate(names if isinstance(names, list) else [names]):
        path, route = folder / str(name), ("include", i)
        if not isinstance(name, str | Path) or not path.is_file():
            raise InputError(locate(document, route, f"there is no file '{path}'"))
        if path.resolve() in chain:
            raise InputError(locate(document, route, f"'{name}' includes itself through this line"))
        if len(chain) >= MAX_INCLUDE_DEPTH:
            raise InputError(locate(document, route, f"includes go over {MAX_INCLUDE_DEPTH} deep"))
        _gather_file(whole, path, chain, seen)
    add_document(whole, document)


def add_document(whole: Table, document: Mapping[str, Any]) -> None:
    """Without what it includes."""
    for section, content in document.items():
        known = whole.get(section)
        if section in _DEFINED_ONCE and isinstance(known, dict) and isinstance(content, dict):
            for name in content:
                if name in known:
                    first = locate(whole, [section, name], "", key=True).place
                    where = f" in {first.file} on line {first.line}" if first else ""
                    message = f"'{name}' is already defined{where}; rename or remove one"
                    raise InputError(locate(document, [section, name], message, key=True))
        if section != "include":
            merge(whole, document, section)


def merge(into: Table, source: Mapping[str, Any], key: str, listed: bool = False) -> None:
    """Mappings merge and lists grow; of two scalars the later one stands."""
    old, new = into.get(key), source[key]
    if new is None and key in into:
        return
    if (listed or key in _LISTS) and old is not None:
        # One line written without its brackets must add to a list too, not replace it.
        old, new = ([part] if isinstance(part, str) else part for part in (old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        table = Table()
        for part in old, new:
            for name in part:
                merge(table, part, name, listed=key == "objects")
        into[key] = table
    elif isinstance(old, list) and isinstance(new, list):
        items = Items()
        for run in old, new:
            items.spots |= {len(items) + i: s for i, s in getattr(run, "spots", {}).items()}
            items += run
        into[key] = items
    else:
        into[key] = new
    into.spots.pop(key, None)
    if isinstance(source, Table) and key in source.spots:
        into.spots[key] = source.spots[key]
