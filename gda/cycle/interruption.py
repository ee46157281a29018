"""A plan that a clean-up cut short, and how to take it up again without doing its work twice."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gda.knowledge.evidence import support
from gda.knowledge.model import Call
from gda.knowledge.state import State
from gda.knowledge.values import Fact, Value, agrees
from gda.planners.plan import Plan
from gda.planners.steps import Reliance, Step


@dataclass(frozen=True)
class Interruption:
    rest: Plan
    """The steps that were still to come. Its `start` is where to plan from if they do not work."""
    worked: Mapping[Step, Mapping[Fact, Value]]
    """The steps that had succeeded in the methods under way, with their effects."""
    unfinished: frozenset[Step]
    """Those of them whose method still has work to do."""
    undone: frozenset[str]
    """The variables that the clean-up may have changed."""

    @classmethod
    def of(
        cls,
        rest: Plan,
        worked: Mapping[Step, Mapping[Fact, Value]],
        unfinished: list[Step],
        undone: frozenset[str],
        state: State,
    ) -> Interruption:
        """Also puts right what the steps rely on, for a plan that goes on and does not start over.

        What a method has itself used up, such as `pre: [due]`, is not asked for again. What it
        found in place, such as a valve that was open already, must have survived the clean-up.
        """
        own = {fact for effects in worked.values() for fact in effects}
        # A step that was being done again, after an earlier clean-up, is still to come.
        ahead = set(map(_place, rest.steps))
        worked = {step: effects for step, effects in worked.items() if _place(step) not in ahead}

        def found(*reliances: Reliance) -> list[Reliance]:
            parts = [replace(r, condition=part) for r in reliances for part in r.condition.split]
            return [r for r in parts if own.isdisjoint(support(r.condition, state, r.args))]

        for step in unfinished:
            step.guards = tuple(found(*step.guards))
            relied = found(Reliance(step.action.pre, step.args), *step.guards)
            kept = [r for r in relied if not undone.isdisjoint(r.condition.reads)]
            rest.steps[0].guards = tuple(dict.fromkeys([*rest.steps[0].guards, *kept]))
        return cls(rest, worked, frozenset(unfinished), undone)

    def resumed(self, state: State) -> Plan:
        """The rest, after those steps again whose effects are gone or cannot be seen."""
        latest = {f: (step, v) for step, effects in self.worked.items() for f, v in effects.items()}
        gone = {
            step
            for fact, (step, value) in latest.items()
            if (isinstance(value, bool | str) or fact[0] in self.undone)
            and not agrees(value, state.get(fact))
        }
        again = [
            step
            for step, effects in self.worked.items()
            if step in self.unfinished
            and (
                step in gone
                or not (effects or step.action.waits or step.action.repeatable is False)
            )
        ]
        steps = (*again, *self.rest.steps)
        return replace(
            self.rest, steps=steps, cost=sum(s.action.price(state, s.args) for s in steps)
        )


def _place(step: Step) -> object:
    """A repair makes new steps for the same places in the methods under way."""
    stage = step.todo and step.todo.stage
    return (step.text, step.parent, stage.index) if stage and isinstance(stage.work, Call) else step
