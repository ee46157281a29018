"""What a device sent: its text or JSON, a place in it, and whether it fits a pattern."""

from __future__ import annotations

import re
from typing import TypeAlias

from pydantic_core import from_json

from gda.errors import WordingError
from gda.knowledge.values import Json, show
from gda.knowledge.words import as_number
from gda.runtime.mapping.templates import Template, Texts, read_plain

MAX_PAYLOAD = 2**20
MISSING = object()

Path: TypeAlias = tuple[str, ...]

_STEP = re.compile(r"""\.?(?:\[(\d+)\]|\["([^"]*)"\]|\['([^']*)'\]|([^.\[\]]+))""")
_JSON_STARTS = b"{", b"[", b'"'


def decode(payload: bytes) -> Json:
    """JSON if it looks like it, and otherwise text. Raises `ValueError`."""
    if len(payload) > MAX_PAYLOAD:
        raise ValueError(f"it is larger than the limit of {MAX_PAYLOAD >> 20} MB")
    # Firmware in C often sends the end of its string along.
    payload = payload.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\0")
    if payload.startswith(_JSON_STARTS):
        try:
            return from_json(payload)
        except ValueError:
            pass  # Such as `[E12] jammed`.
    try:
        return payload.decode()
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None


def read_path(text: str, known: list[str]) -> tuple[Template, ...]:
    """`a.b`, `a[0]`, `a.0` or `a["b.c"]`, perhaps after JSONPath's `$.`"""
    steps, at = [], int(text == "$" or text.startswith(("$.", "$[")))
    while at < len(text):
        found = _STEP.match(text, at)
        if found is None or found[4] == "*" or found[0].startswith(("{{", "/")):
            raise WordingError('write a path as in ENERGY.Power, rows[0].t or a["b.c"]', at)
        try:
            steps.append(read_plain(found[found.lastindex or 0], known))
        except WordingError as error:
            raise WordingError(
                str(error), found.start(found.lastindex or 0) + error.offset
            ) from None
        at = found.end()
    return tuple(steps)


def find(data: Json, path: Path) -> Json:
    for step in path:
        if type(data) is dict:
            data = data.get(step, MISSING)
        elif type(data) is list and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        else:
            return MISSING
    return data


def word(raw: Json) -> str:
    """One spelling for `ON`, `on` and ` On`, and for `1`, `1.0` and `"1"`."""
    if type(raw) is str:
        raw = raw.strip().casefold()
        number = as_number(raw) if len(raw) < 16 else None
        return raw if number is None else repr(number).removesuffix(".0")
    if type(raw) is float:
        return repr(raw).removesuffix(".0")
    return "null" if raw is None else str(raw).casefold()


def pattern(template: Template | None, texts: Texts) -> Json:
    if template is None:
        return MISSING
    text = template.fill(texts)
    return from_json(text) if template.is_json else text


def pick(data: Json, path: Path, wanted: Json) -> Json:
    """What is at the path, if the payload has the wanted JSON, or that place the wanted text."""
    raw = find(data, path)
    return (
        raw if wanted is MISSING or _fits(raw if type(wanted) is str else data, wanted) else MISSING
    )


def _fits(data: Json, wanted: Json) -> bool:
    """Whether all that is wanted is there. Other keys, and other items of a list, may be too."""
    if data is MISSING:
        return False
    if isinstance(wanted, dict):
        return type(data) is dict and all(_fits(data.get(k, MISSING), v) for k, v in wanted.items())
    if isinstance(wanted, list):
        return type(data) is list and all(any(_fits(item, v) for item in data) for v in wanted)
    return word(data) == word(wanted)


def quote(raw: Json, most: int = 60) -> str:
    """For the trace."""
    text = show(raw) if type(raw) in (str, bool) else str(raw)
    return repr(text[:most] + "..." * (len(text) > most))
