"""What YAML may say about a name that the included PDDL has too."""

from collections.abc import Iterator
from difflib import get_close_matches

from gda.knowledge.document import Route
from gda.knowledge.foundation import Foundation
from gda.knowledge.lines import LineReader
from gda.knowledge.schema import KnowledgeSpec
from gda.knowledge.specs import Spec

_ADDABLE = {
    "variables": ("sense", "tolerance", "deadband", "debounce", "max_age", "internal"),
    "actions": ("cost", "duration", "timeout"),
}


def check_additions(reader: LineReader, spec: KnowledgeSpec, foundation: Foundation) -> None:
    """Refuse a second definition, and a name that differs from an included one only in case."""
    for section in "types", "variables", "axioms", "actions", "tasks", "methods", "goals":
        for name, entry in getattr(spec, section).items():
            with reader.at(section, name, key=True):
                if section not in _ADDABLE or foundation.owner(section, name) != section:
                    foundation.require_new(section, name)
                elif not _only_adds(section, entry):
                    keys = ", ".join(_ADDABLE[section])
                    foundation.require_new(section, name, f"to add to it, give only {keys}")
    for name, parent in spec.types.items():
        with reader.at("types", name):
            foundation.owner("types", parent or name)
    for type_, names in spec.objects.items():
        with reader.at("objects", type_, key=True):
            foundation.owner("types", type_)
        for i, name in enumerate(names):
            with reader.at("objects", type_, i):
                foundation.owner("objects", name)
    for file, table in spec.csv.items():
        for type_ in table.objects:
            with reader.at("csv", file, "objects", type_, key=True):
                foundation.owner("types", type_)


def near_misses(spec: KnowledgeSpec, foundation: Foundation) -> Iterator[tuple[Route, str]]:
    """New definitions that look like additions to an included one, with its name mistyped."""
    for section in _ADDABLE:
        for name, entry in getattr(spec, section).items():
            if _only_adds(section, entry) and not foundation.owner(section, name):
                for near in get_close_matches(name, foundation.names[section], n=1):
                    yield (section, name), f"this defines a new '{name}'; did you mean '{near}'?"


def _only_adds(section: str, entry: Spec) -> bool:
    return bool(entry.model_fields_set) and entry.model_fields_set <= set(_ADDABLE[section])
