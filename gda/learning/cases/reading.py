"""From `learning.expectations` to a learner, with the mistakes in it placed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from gda.errors import WordingError, suggest
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Action, Model
from gda.knowledge.parser import Parser
from gda.knowledge.syntax import Ref
from gda.learning.cases.frames import Frame
from gda.learning.cases.learner import Cases
from gda.learning.cases.schema import ActionCasesSpec, CaseOptions
from gda.learning.learner import LearnerKind

_ROUTE = "learning", "expectations"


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


def _frame(reader: LineReader, model: Model, action: Action, spec: ActionCasesSpec) -> Frame:
    scope, route = reader.scope(action.params), (*_ROUTE, "actions", action.name)

    def outcome(parser: Parser) -> Ref:
        node, _ = parser.expression()
        variable = isinstance(node, Ref) and model.vocabulary.variables.get(node.name)
        if not (variable and isinstance(node, Ref)):
            raise WordingError("name one fact here, as in 'battery' or 'open $door'")
        if variable.internal:
            raise WordingError(f"'{node.name}' is internal, so the robot never reports it")
        return node

    matters = spec.matters and [
        reader.line(text, (*route, "matters", i), scope, Parser.expression)
        for i, text in enumerate(spec.matters)
    ]
    outcomes = spec.outcomes and [
        reader.line(text, (*route, "outcomes", i), scope, outcome)
        for i, text in enumerate(spec.outcomes)
    ]
    return Frame(model, action, matters, outcomes)  # type: ignore[arg-type]
