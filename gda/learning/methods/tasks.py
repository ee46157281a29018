"""Which of the declared tasks a plan does along the way."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Achieve, Method, Model
from gda.knowledge.state import State
from gda.knowledge.syntax import free, unify
from gda.knowledge.values import Args
from gda.learning.methods.needs import Need
from gda.learning.methods.phrases import Phrase, slots

_MOST_READINGS = 3
"""Ways to give objects to the other effects of one task."""


def task_need(annotation: Method, values: Args) -> Need:
    assert annotation.task
    effects, binding = effects_of(annotation), annotation.pre.binding(values)
    call = Phrase(slots(annotation.task, len(values)), values)
    row = tuple(binding[name] for name in effects.names)
    return Need(effects, row, call, call, annotation=annotation)


def done_with(need: Need, model: Model, state: State) -> Iterator[Need]:
    """The tasks whose effects hold and include the need; those with most effects first."""
    wanted = need.part.literal
    by_size = sorted(model.annotations.values(), key=lambda a: -len(effects_of(a).parts))
    for annotation in by_size if wanted else ():
        effects = effects_of(annotation)
        for offered in filter(None, (part.literal for part in effects.split)):
            if not wanted or (offered.ref.name, offered.op) != (wanted.ref.name, wanted.op):
                continue
            binding = unify((*offered.ref.args, offered.value), need.part.ground(state, need.args))
            if binding is None or effects.loose_numbers(binding):
                continue
            for row in islice(effects.matches(state, binding), _MOST_READINGS):
                # What only the precondition mentions is for the task's methods to choose.
                given = effects.binding(row)
                values = tuple(given.get(name, f"?{name}") for name in annotation.pre.names)
                yield task_need(annotation, values)


@lru_cache(maxsize=1024)
def effects_of(annotation: Method) -> Condition:
    """Over only the parameters that they use."""
    (goal,) = annotation.steps
    assert isinstance(goal, Achieve)
    params = tuple(param for param in goal.params if param[0] in free(*goal.nodes))
    return Condition(goal.condition.vocabulary, params, goal.nodes)
