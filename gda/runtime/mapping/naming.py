"""What a device calls the objects, and which objects a topic is about."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import product

from gda.knowledge.state import State
from gda.knowledge.values import Value, to_json
from gda.runtime.mapping.templates import Hole, Template

_WILD = re.compile(r"[^/]*\+[^/]*")


class Names:
    def __init__(self, names: Mapping[str, str]) -> None:
        self._texts = dict(names)
        self._objects: dict[str, list[str]] = {}
        for name, text in names.items():
            self._objects.setdefault(text, []).append(name)
        self._deep = [text for text in self._objects if "/" in text]

    def spell(self, binding: Mapping[str, Value]) -> dict[str, str]:
        return {param: self.text(value) for param, value in binding.items()}

    def text(self, value: Value) -> str:
        return self._texts.get(value, value) if isinstance(value, str) else str(to_json(value))

    def candidates(self, text: str) -> list[str]:
        """The objects that the device may mean. One that it calls otherwise is not among them."""
        name = unicodedata.normalize("NFC", text)
        return [*self._objects.get(text, ()), *[name] * (name not in self._texts)]

    def regex(self, topic: Template) -> re.Pattern[str]:
        """Its groups are the template's `names`, in order."""
        anything, names = "|".join([*map(re.escape, self._deep), "[^/]+"]), topic.names
        parts, seen = [], set()
        for piece in topic.pieces:
            if isinstance(piece, Hole):
                again = f"(?:\\{names.index(piece.name) + 1})"
                parts.append(again if piece.name in seen else f"({anything})")
                seen.add(piece.name)
            else:
                parts.append(re.escape(piece).replace(r"\+", "[^/]*"))
        return re.compile("".join(parts))

    def filters(self, topic: Template, types: Mapping[str, str], objects: State) -> Iterator[str]:
        """A wildcard stands for one level, so a name with a `/` needs a filter of its own."""
        choices = [
            ["+", *[text for text in self._deep if self._may_be(text, types.get(name), objects)]]
            for name in topic.names
        ]
        for texts in product(*choices):
            yield _WILD.sub("+", topic.fill(dict(zip(topic.names, texts, strict=True))))

    def _may_be(self, text: str, type_: str | None, objects: State) -> bool:
        return any(objects.is_a(name, type_ or "") for name in self._objects[text])
