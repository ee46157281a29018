"""Reads an entry under a device's `facts`."""

from __future__ import annotations

from gda.errors import WordingError
from gda.knowledge.document import Route
from gda.knowledge.syntax import BOOLEAN, NUMBER
from gda.knowledge.values import Value
from gda.knowledge.vocabulary import require_member
from gda.knowledge.words import as_number
from gda.runtime.mapping.conversion import TRUTHS, Conversion
from gda.runtime.mapping.entries import EntryReader
from gda.runtime.mapping.payloads import MISSING, word
from gda.runtime.mapping.schema import FactSpec
from gda.runtime.mapping.wiring import Source


def read_source(reader: EntryReader, spec: FactSpec, route: Route) -> Source:
    lines = reader.lines
    head = reader.fact(spec.fact, (*route, "fact"))
    heard = reader.incoming(spec, route, head.types)
    parts = [heard.topic, *heard.path, *filter(None, [heard.match])]
    for name in head.types:
        if not any(name in part.names for part in parts):
            message = f"nothing tells which ${name} it is; use it in the topic, 'path' or 'match'"
            raise lines.error((*route, "fact"), message)
    if heard.match and heard.match.is_json and not heard.path:
        message = "'match' only chooses the messages; say with 'path' where the value is"
        raise lines.error((*route, "match"), message, key=True)
    get = reader.outgoing(spec.get, (*route, "get"), head.types) if spec.get else None
    conversion = _conversion(reader, spec, route, lines.vocabulary.variables[head.name].value)
    # An event that is retained happened long ago.
    retained = "ignore" if spec.lasts else spec.retained
    return Source(head, heard, conversion, spec.lasts, retained, get)


def _conversion(reader: EntryReader, spec: FactSpec, route: Route, type_: str) -> Conversion:
    lines = reader.lines
    side = (spec.above is not None) - (spec.below is not None)
    for key in "above", "below", "lasts":
        if getattr(spec, key) is not None and type_ != BOOLEAN:
            message = f"'{key}' is for a true/false variable, and this one's value is a {type_}"
            raise lines.error((*route, key), message, key=True)
    for key in "scale", "offset":
        if key in spec.model_fields_set and type_ != NUMBER and not side:
            message = f"'{key}' needs a variable with 'value: number', or 'above' or 'below'"
            raise lines.error((*route, key), message, key=True)

    if spec.scale == 0:
        raise lines.error((*route, "scale"), "this would make every reading the same")

    def value(text: str, *place: str) -> Value:
        with lines.at(*route, *place):
            if lines.objects.is_a(text, type_):
                return text
            if text.lower() in ("unknown", "null"):
                return None
            if type_ not in (BOOLEAN, NUMBER):
                require_member(lines.objects, text, type_)
            read = as_number(text) if type_ == NUMBER else TRUTHS.get(text.lower())
            if read is None:
                wanted = "a number" if type_ == NUMBER else "true, false"
                raise WordingError(
                    f"expected {wanted} or unknown; what the device says comes first"
                )
            return read

    table: dict[str, Value] = {}
    for said, text in spec.map.items():
        if table.setdefault(word(said), meant := value(text, "map", said)) != meant:
            message = "this is listed already: letter case makes no difference"
            raise lines.error((*route, "map", said), message, key=True)
    return Conversion(
        NUMBER if side else type_,
        reader.family.names,
        table,
        MISSING if spec.otherwise is None else value(spec.otherwise, "otherwise"),
        spec.scale,
        spec.offset,
        side,
        spec.above or spec.below or 0.0,
        spec.hysteresis,
    )
