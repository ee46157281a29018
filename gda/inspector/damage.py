"""Names the event that has been edited out of shape. None is checked until something fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson

from gda.errors import InputError
from gda.inspector.answers import plain
from gda.runtime.records import KINDS

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from gda.inspector.blocks import Record
    from gda.inspector.index import Index


@contextmanager
def reading(index: Index) -> Iterator[None]:
    """Lines are parsed as they are needed, so an edited one may turn up anywhere."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        for event in index.select():
            require_shape(index.name, event)
        raise InputError(plain(f"{index.name}: an event is damaged ({error!r})")) from error


def require_shape(file: str, event: Record) -> None:
    from pydantic import ValidationError

    if event["event"] not in KINDS:
        return
    blanks = dict.fromkeys(KINDS[event["event"]][0].optional)
    try:
        _shape(event["event"]).validate_json(orjson.dumps(blanks | event), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        field, place = first["loc"][0], f"{file}: event {event.get('seq')}"
        if field not in event:
            raise InputError(plain(f"{place} lacks its field '{field}'")) from None
        raise InputError(plain(f"{place} is damaged: {field}: {first['msg'].lower()}")) from None


@cache
def _shape(kind: str) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(KINDS[kind][0])
