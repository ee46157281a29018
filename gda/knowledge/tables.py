"""Objects and facts from CSV files."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gda.errors import InputError, Place, Problem, WordingError, suggest
from gda.knowledge.document import Route
from gda.knowledge.facts import FactSetter
from gda.knowledge.formulas import Effects
from gda.knowledge.includes import Whole, read_named
from gda.knowledge.lines import LineReader
from gda.knowledge.parser import Parser
from gda.knowledge.schema import TableSpec
from gda.knowledge.syntax import BOOLEAN, NUMBER
from gda.knowledge.values import Value
from gda.knowledge.vocabulary import require_member
from gda.knowledge.words import Words, as_number, require_name

_DELIMITERS = ",;\t"
_HEADER_WITHIN = 50
_TRUTHS = dict.fromkeys(["true", "yes", "y", "x", "1"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "0", ""], False)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]


class CsvTable:
    """The header is the first row that has every column which the knowledge file names."""

    def __init__(self, reader: LineReader, name: str, spec: TableSpec) -> None:
        self._reader, self._spec = reader, spec
        self._route: Route = ("csv", name)
        self._path, self._text = read_named(reader.document, self._route, name, key=True)
        self._optional = {_key(column) for column in spec.optional}
        self._read(self._wanted())
        assert isinstance(reader.document, Whole)
        reader.document.texts[name] = self._what_is_read()

    def add_objects(self) -> None:
        for type_, columns in self._spec.objects.items():
            for row in self._rows:
                for column in columns:
                    if (name := self._value(row, column, "")) is not None:
                        self._reader.vocabulary.add_object(self._reader.objects, str(name), type_)

    def add_facts(self, setter: FactSetter) -> None:
        reader = self._reader
        for i, text in enumerate(self._spec.facts):
            scope = reader.scope(open=True)
            scope.truths = True
            parts = reader.line(text, (*self._route, "facts", i), scope, Parser.effects)
            effects = Effects(reader.vocabulary, scope.params, tuple(parts))
            for row in self._rows:
                args = tuple(self._value(row, *param) for param in effects.params)
                if None not in args:
                    try:
                        setter.put(effects.changes(setter.state, args), f"on line {row.line}")
                    except WordingError as error:
                        raise self._error(row, effects.names[-1], str(error)) from None

    def _wanted(self) -> dict[str, Route]:
        wanted: dict[str, Route] = {}
        for type_, columns in self._spec.objects.items():
            wanted |= {_key(c): (*self._route, "objects", type_, i) for i, c in enumerate(columns)}
        for i, text in enumerate(self._spec.facts):
            with self._reader.at(*self._route, "facts", i):
                named = [word for word in iter(Words(text).take, "") if word.startswith("$")]
            if not named:
                raise self._reader.error((*self._route, "facts", i), "name a column, as in $from")
            wanted |= dict.fromkeys(map(_key, named), (*self._route, "facts", i))
        return wanted

    def _parse(self, delimiter: str) -> Iterator[_Row]:
        rows = csv.reader(
            io.StringIO(self._text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        line = 1
        try:
            for cells in rows:
                cells = [cell.strip() for cell in cells]
                if any(cells) and not cells[0].startswith("# "):
                    yield _Row(line, cells)
                line = rows.line_num + 1
        except csv.Error as error:
            raise InputError(
                Problem(f"not CSV: {error}", Place(str(self._path), line, 1))
            ) from None

    def _read(self, wanted: dict[str, Route]) -> None:
        nearest: list[str] = []
        for self._delimiter in _DELIMITERS:
            rows = self._parse(self._delimiter)
            for _, header in zip(range(_HEADER_WITHIN), rows, strict=False):
                keys = [_key(cell) for cell in header.cells]
                if wanted.keys() <= set(keys):
                    self._columns = {key: keys.index(key) for key in wanted}
                    self._rows = [row for row in rows if row.cells != header.cells]
                    self._header = header
                    self._check(header, keys)
                    return
                nearest = max(nearest, keys, key=lambda ks: (len(wanted.keys() & ks), len(ks)))
        missing = next((key for key in wanted if key not in nearest), None)
        if missing is None:
            raise self._reader.error(self._route, f"{self._path} is empty", key=True)
        hint = suggest(missing, nearest) or "; it needs a header row"
        raise self._reader.error(wanted[missing], f"{self._path} has no column '{missing}'{hint}")

    def _what_is_read(self) -> str:
        """For a trace. The other columns are nobody's business, and may hold a door's code."""
        text, used = io.StringIO(), set(self._columns.values())
        rows = [[c if i in used else c and "-" for i, c in enumerate(r.cells)] for r in self._rows]
        csv.writer(text, delimiter=self._delimiter).writerows([self._header.cells, *rows])
        return text.getvalue()

    def _check(self, header: _Row, keys: list[str]) -> None:
        for key in self._columns:
            if keys.count(key) > 1:
                raise self._error(header, key, f"two columns are called '{key}'; rename one")
        width = max((i + 1 for i, key in enumerate(keys) if key), default=0)
        for row in self._rows:
            if any(row.cells[width:]):
                advice = f"is there a '{self._delimiter}' inside a value?"
                raise self._error(row, "", f"this row has more cells than the header; {advice}")
        cells = (
            row.cells[i] for row in self._rows for i in self._columns.values() if i < len(row.cells)
        )
        # Which of "." and "," the file's unmistakable numbers use for decimals.
        self._points = {
            found[1] for cell in cells if (found := re.fullmatch(r"[-+]?\d*([.,])\d+", cell))
            if not _THOUSANDS.fullmatch(cell)
        }  # fmt: skip

    def _value(self, row: _Row, column: str, type_: str) -> Value:
        """A cell as a value, or with no type as a new name. `None` if it is rightly empty."""
        at = self._columns[_key(column)]
        cell = row.cells[at] if at < len(row.cells) else ""
        try:
            if type_ == BOOLEAN:
                if cell.lower() not in _TRUTHS:
                    raise WordingError(f"'{cell}' is not true or false; write yes or no")
                return _TRUTHS[cell.lower()]
            if not cell:
                if _key(column) in self._optional:
                    return None
                raise WordingError("this cell is empty; fill it, or list its column as 'optional'")
            if type_ == NUMBER:
                return self._number(cell)
            if type_:
                require_member(self._reader.objects, cell, type_)
            return require_name(cell)
        except WordingError as error:
            raise self._error(row, column, f"column '{_key(column)}': {error}") from None

    def _number(self, cell: str) -> float:
        point = "," if "," in cell else "."
        usual = point == "." and self._delimiter != ";" and "," not in self._points
        if _THOUSANDS.fullmatch(cell) and not usual and self._points != {point}:
            whole, _, rest = cell.partition(point)
            raise WordingError(
                f"'{cell}' could be {whole}{rest} or {whole}.{rest}0; write one of those"
            )
        number = as_number(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        if number is None:
            raise WordingError(f"'{cell}' is not a number; write one such as 1250.5, with no unit")
        return number

    def _error(self, row: _Row, column: str, message: str) -> InputError:
        source = re.split("\r\n|\n|\r", self._text)[row.line - 1]
        before = source.split(self._delimiter)[: self._columns.get(_key(column), 0)]
        place = Place(str(self._path), row.line, sum(len(cell) + 1 for cell in before) + 1, source)
        return InputError(Problem(message, place))


def _key(column: str) -> str:
    """`Length (m)` is the column `$length-m`."""
    return "-".join(re.split(r"[\s_()\[\]/$-]+", column.casefold())).strip("-")
