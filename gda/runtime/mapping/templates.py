"""Topics, paths and payloads with `$name` in them. What is filled in stays text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from gda.errors import WordingError, suggest
from gda.knowledge.values import Json

Texts: TypeAlias = Mapping[str, str]
"""What each parameter is on the wire."""

_HOLE = r"\$(?:\$|\{([^{}]+)\}|(\w+(?:-\w+)*))"
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_LITERAL = re.compile(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_NOT_IN_TOPICS = re.compile(r"[+#\x00-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff]")


class Hole(NamedTuple):
    name: str
    spell: Callable[[str], str] = str


@dataclass(frozen=True)
class Template:
    pieces: tuple[str | Hole, ...]
    is_json: bool = False

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(p.name for p in self.pieces if isinstance(p, Hole)))

    def fill(self, texts: Texts) -> str:
        return "".join([p if isinstance(p, str) else p.spell(texts[p.name]) for p in self.pieces])


def read_plain(text: str, known: Collection[str]) -> Template:
    return Template(tuple(_pieces(text, known, lambda at: str)))


def read_topic(text: str, known: Collection[str], heard: bool) -> Template:
    """A topic that is heard may have `+` for a level that does not matter."""
    for found in _NOT_IN_TOPICS.finditer(text):
        at = found.start()
        if not (heard and f"/{text}/"[at : at + 3] == "/+/"):
            advice = "; write $name for the part that varies" if found[0] in "+#" else ""
            raise WordingError(f"this topic cannot have {found[0]!r} in it{advice}", at)
    if not 0 < len(text) <= 1000:
        raise WordingError("a topic has from 1 to 1,000 characters")
    for found in re.finditer(r"(?<!\$)\{+ *([\w-]+) *\}", text):
        if found[1] in known:
            raise WordingError(f"write ${found[1]}, or ${{{found[1]}}}", found.start())
    return read_plain(text, known)


def fits_a_topic(text: str) -> bool:
    return bool(text) and not _NOT_IN_TOPICS.search(text)


def read_payload(payload: Json, known: Collection[str]) -> Template:
    """Bare text, JSON text, or a YAML mapping or list that stands for JSON."""
    text = "" if payload is None else payload if isinstance(payload, str) else _json_text(payload)
    if not text.startswith(("{", "[", '"')):
        return read_plain(text, known)
    quoted = [range(*found.span()) for found in _STRING.finditer(text)]

    def spell(at: int) -> Callable[[str], str]:
        if any(at in span for span in quoted):
            return _in_string
        return _as_string if re.match(rf"{_HOLE}\s*:", text[at:]) else _as_value

    def sample(hole: re.Match[str]) -> str:
        """It is as long as its hole, which keeps the column of a mistake."""
        bare = hole[0] != "$$" and spell(hole.start()) is not _in_string
        return '""'.ljust(len(hole[0])) if bare else "x" * len(hole[0])

    try:
        template = Template(tuple(_pieces(text, known, spell)), is_json=True)
        json.loads(re.sub(_HOLE, sample, text), parse_constant=_refuse)
    except json.JSONDecodeError as error:
        message = f"this is not JSON ({error.msg.lower()}); put keys and text in double quotes"
        raise WordingError(message, error.pos * isinstance(payload, str)) from None
    except RecursionError:
        raise WordingError("this JSON is nested too deeply") from None
    except WordingError as error:
        raise WordingError(str(error), error.offset * isinstance(payload, str)) from None
    return template


def _pieces(
    text: str, known: Collection[str], spell: Callable[[int], Callable[[str], str]]
) -> Iterator[str | Hole]:
    end = 0
    for found in re.finditer(_HOLE, text):
        name = found[1] or found[2]
        if name and name not in known:
            raise WordingError(
                f"nothing gives ${name} a value here{_hint(name, known)}", found.start()
            )
        yield text[end : found.start()]
        yield Hole(name, spell(found.start())) if name else "$"
        end = found.end()
    yield text[end:]


def _hint(name: str, known: Collection[str]) -> str:
    for other in known:
        if name.startswith((f"{other}_", f"{other}-")):
            return f"; write ${{{other}}}{name.removeprefix(other)}"
    hint = suggest(f"${name}", [f"${other}" for other in known])
    return hint if hint.endswith("?") else f"{hint}; for a '$' itself, write $${name}"


def _in_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _as_string(text: str) -> str:
    return f'"{_in_string(text)}"'


def _as_value(text: str) -> str:
    return text if _LITERAL.fullmatch(text) else _as_string(text)


def _refuse(word: str) -> None:
    raise WordingError(f"JSON has no {word}")


def _json_text(data: Json, quoted: bool = True) -> str:
    """In a file every scalar is text, so its quotes tell `5` from `"5"`."""
    if isinstance(data, str):
        if not quoted and data.lower() in ("true", "false", "null"):
            return data.lower()
        bare = not quoted and (_LITERAL.fullmatch(data) or re.fullmatch(_HOLE, data))
        return data if bare and data != "$$" else _as_string(data)
    spots = getattr(data, "spots", {})

    def inner(key: str | int) -> str:
        item = data[key]
        # From Python there are no quotes to go by, and only a hole can be meant to stand bare.
        return _json_text(item, spots[key][1].quoted if key in spots else str(item)[:1] != "$")

    if isinstance(data, dict):
        return "{" + ", ".join(f"{_json_text(str(key))}: {inner(key)}" for key in data) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(inner, range(len(data)))) + "]"
    return json.dumps(data, default=str)
