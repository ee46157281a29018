"""Names for the conditions and stages that a plan refers to, which outlast a process."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TypeAlias

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Achieve, Method, Model, Work
from gda.planners.hierarchy.stages import Bind, Check, Fork
from gda.planners.steps import Stage

Name: TypeAlias = tuple[str | int, ...]


def stage_name(stage: Stage) -> Name:
    """Among the stages of one method."""
    if stage.work:
        return "step", stage.index
    if isinstance(stage, Bind):
        return "choice", stage.index, len(stage.chain)
    if isinstance(stage, Fork):
        return "order", *stage.pending()
    return ("claim",) if isinstance(stage, Check) else ("other",)


class Names:
    """For a model's methods, for its conditions and a goal's, and for each part of those."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def name(self, condition: Condition, goal: Work) -> Name | None:
        if isinstance(goal, Achieve) and condition is goal.condition:
            return ("goal",)
        if name := self._wholes.get(condition) or self._parts.get(condition):
            return name
        parts = goal.condition.split if isinstance(goal, Achieve) else ()
        return ("goal", parts.index(condition)) if condition in parts else None

    def find(self, name: Name, goal: Work) -> Condition:
        if name[0] != "goal":
            return self._by_name[name]
        assert isinstance(goal, Achieve)
        return goal.condition.split[int(name[1])] if name[1:] else goal.condition

    @cached_property
    def methods(self) -> dict[Method | None, str | None]:
        """Their keys in the model. A problem's method has a name that another's may have too."""
        return {None: None, **{method: key for key, method in self.model.methods.items()}}

    @cached_property
    def _wholes(self) -> dict[Condition, Name]:
        return {condition: name for name, condition in self._listed()}

    @cached_property
    def _parts(self) -> dict[Condition, Name]:
        return {part: name for name, part in self._listed_parts()}

    @cached_property
    def _by_name(self) -> dict[Name, Condition]:
        return dict([*self._listed(), *self._listed_parts()])

    def _listed_parts(self) -> Iterator[tuple[Name, Condition]]:
        for name, whole in self._listed():
            yield from (((*name, i), part) for i, part in enumerate(whole.split))

    def _listed(self) -> Iterator[tuple[Name, Condition]]:
        model = self.model
        yield from ((("always", i), kept.holds) for i, kept in enumerate(model.always))
        yield from ((("action", name), action.pre) for name, action in model.actions.items())
        for name, method in model.methods.items():
            yield ("method", name), method.pre
            if claim := method.achieves or method.ensures:
                yield ("claim", name), claim
            for k, work in enumerate(method.works):
                if isinstance(work, Achieve):
                    yield ("step", name, k), work.condition
