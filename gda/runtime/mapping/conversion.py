"""From what a device says to a variable's value: value maps, scaling and thresholds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from gda.errors import suggest
from gda.knowledge.state import State
from gda.knowledge.syntax import BOOLEAN, NUMBER
from gda.knowledge.values import Json, Value
from gda.runtime.mapping.naming import Names
from gda.runtime.mapping.payloads import MISSING, quote, word

TRUTHS = {
    **dict.fromkeys(["true", "on", "yes", "1"], True),
    **dict.fromkeys(["false", "off", "no", "0"], False),
}
_UNKNOWN = ("unknown", "unavailable", "null", "nan", "-nan")


@dataclass(frozen=True, slots=True)
class Conversion:
    type: str
    """That of the variable, or `number` where a threshold follows."""
    names: Names
    table: Mapping[str, Value]
    otherwise: Json
    scale: float
    offset: float
    side: int
    """1 for `above`, -1 for `below`, and 0 if there is no threshold."""
    threshold: float
    hysteresis: float

    def apply(self, raw: Json, before: Value, objects: State) -> Value:
        """Raises `ValueError`."""
        if type(raw) is dict or type(raw) is list:
            raise ValueError(f"{quote(raw)} is more than one value; choose one with 'path'")
        if self.table and (said := word(raw)) in self.table:
            return self.table[said]
        if raw is None:
            return None
        try:
            if self.type == NUMBER:
                return self._number(raw, before)
            if self.type != BOOLEAN:
                return self._object(raw, objects)
            return self._truth(raw)
        except ValueError:
            if self.otherwise is MISSING and word(raw) not in _UNKNOWN:
                raise
        return None if word(raw) in _UNKNOWN else self.otherwise

    def accepts(self, raw: Json, objects: State) -> bool:
        try:
            self.apply(raw, None, objects)
        except ValueError:
            return False
        return bool(raw != "")

    def _number(self, raw: Json, before: Value) -> Value:
        try:
            number = math.nan if type(raw) is bool else float(raw)
        except (ValueError, TypeError, OverflowError):
            number = math.nan
        if self.scale != 1 or self.offset:
            number = round(number * self.scale + self.offset, 9)
        if not math.isfinite(number):
            raise ValueError(f"{quote(raw)} is not a number")
        if not self.side:
            return number
        beyond = (number - self.threshold) * self.side
        return beyond > 0 or (before is True and round(beyond + self.hysteresis, 9) > 0)

    def _truth(self, raw: Json) -> bool:
        truth = raw if type(raw) is bool else TRUTHS.get(str(raw).lower(), TRUTHS.get(word(raw)))
        # A map may turn the usual words round, so what it leaves out is not guessed.
        if truth is None or (self.table and any(v is not None for v in self.table.values())):
            raise ValueError(f"{quote(raw)} has no meaning here; give it one under 'map'")
        return truth

    def _object(self, raw: Json, objects: State) -> str:
        for name in self.names.candidates(raw) if type(raw) is str else ():
            if objects.is_a(name, self.type):
                return name
        said, members = word(raw), objects.members(self.type)
        for name in members:
            if word(self.names.text(name)) == said:
                return name
        raise ValueError(f"no {self.type} is called {quote(raw)}{suggest(said, members)}")
