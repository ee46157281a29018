"""YAML as plain data that remembers where each piece came from. Every scalar stays text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from gda.errors import InputError, Place, Problem
from gda.knowledge.text import read_text
from gda.knowledge.words import respell_call

MAX_DEPTH = 32
MAX_ALIASED = 1_000_000

Route: TypeAlias = Sequence[str | int]
"""The keys and positions that lead to a piece of a document."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPEN_CALL = re.compile(r"[^\s()]\([^()]*$")


@dataclass(frozen=True)
class Spot:
    file: str
    lines: list[str]
    line: int
    column: int
    quoted: bool = False

    def place(self, offset: int = 0) -> Place:
        source = self.lines[self.line] if self.line < len(self.lines) else ""
        column = self.column + offset + (self.quoted and offset > 0)
        column = column if column <= len(source) else self.column
        return Place(self.file, self.line + 1, column + 1, source)

    def error(self, message: str) -> InputError:
        return InputError(Problem(message, self.place()))


class Table(dict[str, Any]):
    """A mapping. `spots` has the place of each key and of its value."""

    def __init__(self) -> None:
        self.spots: dict[str, tuple[Spot, Spot]] = {}


class Items(list[Any]):
    def __init__(self) -> None:
        self.spots: dict[int, tuple[Spot, Spot]] = {}


def locate(data: object, route: Route, message: str, offset: int = 0, key: bool = False) -> Problem:
    """A problem at the end of a route: at its key or value, or as near as the document goes."""
    place = None
    for depth, step in enumerate(route):
        if isinstance(data, str):
            break  # a short form: one item without its list, or a value without its key
        if not (
            (isinstance(data, dict) and step in data)
            or (isinstance(data, list) and isinstance(step, int) and step < len(data))
        ):
            break
        spots = getattr(data, "spots", {}).get(step)
        data = data[step]  # type: ignore[index]
        if spots is None:
            place = None
        elif isinstance(data, str) and not (key and depth == len(route) - 1):
            place = spots[1].place(offset)
        else:
            place = spots[0].place()
    return Problem(message if place else f"{'.'.join(map(str, route))}: {message}", place)


def read_document(path: Path) -> Table:
    return parse_document(read_text(path), str(path))


def parse_document(text: str, file: str) -> Table:
    builder = _Builder(file, re.split("\r\n|[\n\r\x85\u2028\u2029]", text))
    try:
        for event in yaml.parse(text, _LOADER):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        unclosed = error.context_mark and re.search("flow|quoted|key", error.context or "")
        spot = builder.spot(error.context_mark if unclosed else error.problem_mark)
        raise spot.error(_advise(error, spot.place().source)) from None
    except yaml.reader.ReaderError as error:
        before = text[: text.find(chr(int(error.character)))].split("\n")
        spot = Spot(file, [], len(before) - 1, len(before[-1]))
        raise spot.error("a control character; remove it, and save the file as UTF-8") from None
    if not isinstance(builder.root, Table):
        raise Spot(file, builder.lines, 0, 0).error("expected sections such as 'actions:' here")
    return builder.root


def _advise(error: yaml.MarkedYAMLError, line: str) -> str:
    said = f"{error.problem} {error.context or ''}"
    if "\t" in line[: len(line) - len(line.lstrip()) + 1]:
        advice = "YAML does not allow tabs; indent with spaces"
    elif "nesting" in said:
        advice = f"nothing may be nested more than {MAX_DEPTH} deep"
    elif line.lstrip().startswith("```"):
        advice = "remove the code fence"
    elif call := respell_call(line[:500]):
        advice = call
    elif re.search(r"[\[,-]\s*!", line):
        advice = "write 'not', as in 'not leak'"
    elif "flow" in said or "quoted" in said:
        advice = "close what opens here, and put a comma between its items"
    else:
        advice = "check the indentation, and that each key is followed by ': '"
    return f"not valid YAML ({error.problem}); {advice}"


@dataclass
class _Open:
    data: Table | Items
    spot: Spot
    anchor: str | None
    size_before: int
    flow: bool
    key: tuple[str, Spot] | None = None
    merged: tuple[Table, ...] = ()


class _Builder:
    """Builds from the parser's events, so that depth and aliases are bounded as they are read."""

    def __init__(self, file: str, lines: list[str]) -> None:
        self.file, self.lines = file, lines
        self.root: object = None
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[object, int]] = {}
        self._size = self._aliased = 0

    def spot(self, mark: Any, quoted: bool = False) -> Spot:
        return Spot(self.file, self.lines, mark.line, mark.column, quoted)

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.CollectionEndEvent):
            self._close(self._open.pop())
        elif isinstance(event, yaml.NodeEvent):
            self._node(event, self.spot(event.start_mark, bool(getattr(event, "style", None))))

    def _node(self, event: Any, spot: Spot) -> None:
        self._size += 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise spot.error(f"no anchor &{event.anchor} is complete before this alias")
            data, size = self._anchors[event.anchor or ""]
            self._size += size
            self._aliased += size
            if self._aliased > MAX_ALIASED:
                raise spot.error(f"aliases expand to more than {MAX_ALIASED:,} items")
            self._add(data, spot)
        elif event.tag is not None:
            rest = f"{event.tag.lstrip('!')} {getattr(event, 'value', '')}".strip()
            advice = "remove it" if event.tag.startswith("tag:") else f"write 'not {rest}'"
            raise spot.error(f"YAML reads '!' as a tag and would drop it; {advice}")
        elif isinstance(event, yaml.ScalarEvent):
            text = event.value.strip()
            if "(" in text and self._open and self._open[-1].flow and _OPEN_CALL.search(text):
                raise spot.error(
                    respell_call(spot.place().source[spot.column :]) or "close the '('"
                )
            data = text if text or event.style else None
            if event.anchor:
                self._anchors[event.anchor] = data, 1
            self._add(data, spot)
        elif len(self._open) == MAX_DEPTH:
            raise spot.error(f"nested more than {MAX_DEPTH} deep")
        else:
            data = Table() if isinstance(event, yaml.MappingStartEvent) else Items()
            self._open.append(_Open(data, spot, event.anchor, self._size, bool(event.flow_style)))

    def _close(self, done: _Open) -> None:
        for merged in done.merged:
            assert isinstance(done.data, Table)
            for key in [key for key in merged if key not in done.data]:
                done.data[key], done.data.spots[key] = merged[key], merged.spots[key]
        if done.anchor:
            self._anchors[done.anchor] = done.data, self._size - done.size_before + 1
        self._add(done.data, done.spot)

    def _add(self, data: object, spot: Spot) -> None:
        if not self._open:
            if self.root is not None and data is not None:
                raise spot.error("a second YAML document; remove the '---', or use include")
            self.root = self.root if data is None else data
            return
        top = self._open[-1]
        if isinstance(top.data, Items):
            if data is not None:
                top.data.spots[len(top.data)] = spot, spot
                top.data.append(data)
        elif top.key is None:
            if not isinstance(data, str):
                raise spot.error("expected a name before the ':'")
            if data in top.data:
                line = top.data.spots[data][0].line + 1
                raise spot.error(f"'{data}' is already given on line {line}; merge or rename one")
            if top.flow and ":" in data and not spot.quoted:
                raise spot.error(f"put a space after the ':', as in '{data.replace(':', ': ', 1)}'")
            if top.flow and spot.line < len(self.lines) and spot.column:
                self._refuse_question_mark(data, spot)
            top.key = data, spot
        else:
            (key, key_spot), top.key = top.key, None
            tables: list[Any] = data if isinstance(data, Items) else [data]
            if key == "<<" and all(isinstance(table, Table) for table in tables):
                top.merged += tuple(tables)
            else:
                top.data[key], top.data.spots[key] = data, (key_spot, spot)

    def _refuse_question_mark(self, key: str, spot: Spot) -> None:
        """Inside brackets YAML takes the `?` of `?x` for a sign of its own, and drops it."""
        if self.lines[spot.line][spot.column - 1 : spot.column] == "?":
            raise spot.error(f"a parameter starts with '$': write ${key}, not ?{key}")
