"""From `learning.expectations` to a learner, with the mistakes in it placed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from gda.errors import WordingError, suggest
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Action, Model
from gda.knowledge.parser import Parser
from gda.knowledge.syntax import Node, Ref
from gda.learning.cases.frames import Frame
from gda.learning.cases.learner import Cases
from gda.learning.cases.schema import ActionCasesSpec, CaseOptions
from gda.learning.learner import LearnerKind

_ROUTE = "learning", "expectations"
_T = TypeVar("_T")


def read_learners(
    spec: CaseOptions, document: Mapping[str, Any], model: Model
) -> Iterator[LearnerKind]:
    if (settings := spec.expectations) is None:
        return
    reader = LineReader.over(model, model.initial, document)
    if settings.least > settings.capacity:
        raise reader.error(_ROUTE, "'least' is over 'capacity', so the cases could never decide")
    for name in settings.actions:
        if name not in model.actions:
            message = f"no action is called '{name}'{suggest(name, model.actions)}"
            raise reader.error((*_ROUTE, "actions", name), message, key=True)
    frames = {
        name: _frame(reader, model, action, settings.actions.get(name) or ActionCasesSpec())
        for name, action in model.actions.items()
    }
    yield partial(Cases, model, frames, settings)


class _Line(Parser):
    def term(self) -> tuple[Node, str | None]:
        """A condition, a number or an object, with its type."""
        return self._finish(self._disjunction())

    def fact(self) -> Ref:
        node, variables = self.term()[0], self._vocabulary.variables
        if not (isinstance(node, Ref) and node.name in variables):
            raise WordingError("name one fact here, as in 'battery' or 'open $door'")
        if variables[node.name].internal:
            raise WordingError(f"'{node.name}' is internal, so the robot never reports it")
        return node


def _frame(reader: LineReader, model: Model, action: Action, spec: ActionCasesSpec) -> Frame:
    def each(key: str, read: Callable[[_Line], _T]) -> list[_T] | None:
        if (lines := getattr(spec, key)) is None:
            return None
        found = []
        for i, text in enumerate(lines):
            with reader.at(*_ROUTE, "actions", action.name, key, i):
                found.append(read(_Line(text, reader.scope(action.params))))
        return found

    return Frame(model, action, each("matters", _Line.term), each("outcomes", _Line.fact))
