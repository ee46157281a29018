"""The page as one HTML document, with a policy that lets nothing run or load but its own code."""

from __future__ import annotations

import base64
import hashlib
import posixpath
import re
from functools import cache
from importlib.resources import files
from string import Template

import orjson

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.M)
_EXPORT = re.compile(r"^export (?=(?:function|const) (\w+))", re.M)


def document(exported: object = None) -> bytes:
    # Within a script element only `<` can begin markup, and JSON has it only in strings.
    data = orjson.dumps(exported).replace(b"<", rb"\u003c").decode()
    parts = {"style": _style(), "script": _script(), "data": data}
    return Template(_read("index.html")).substitute(parts, policy=policy(not exported)).encode()


def policy(served: bool) -> str:
    rules = [
        "default-src 'none'",
        f"script-src {_digest(_script())}",
        f"style-src {_digest(_style())}",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",
    ]
    return "; ".join(rules + ["connect-src 'self'"] * served)


def _read(name: str) -> str:
    return files(__package__).joinpath("page", *name.split("/")).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _style() -> str:
    return _read("page.css") + _read("views.css")


@cache
def _script() -> str:
    """The modules, each in a scope of its own: a page on disk may not import from beside it."""
    modules: dict[str, str] = {}

    def include(name: str) -> str:
        def link(found: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2]))
            return f"const {found[1]} = {include(other)};"

        reference = f'modules["{name}"]'
        if name not in modules:
            text = _IMPORT.sub(link, _read(name))
            body, names = _EXPORT.sub("", text), ", ".join(_EXPORT.findall(text))
            modules[name] = f"{reference} = (() => {{\n{body}return {{ {names} }};\n}})();\n"
        return reference

    include("main.js")
    return "const modules = {};\n" + "".join(modules.values())
