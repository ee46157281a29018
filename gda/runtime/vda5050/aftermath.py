"""What goes on after the vehicle calls an action finished, as charging does."""

from __future__ import annotations

from gda.knowledge.state import State
from gda.knowledge.values import Args
from gda.runtime.vda5050.profile import Recipe


class Aftermath:
    def __init__(self, recipe: Recipe, args: Args, begins_by: float) -> None:
        self._recipe, self._args = recipe, args
        self._begins_by = begins_by
        """The state that says `FINISHED` may come a little before the one that shows it."""
        self._began = self.going = self.reached = False

    def watch(self, state: State) -> None:
        during, until = self._recipe.during, self._recipe.until
        self.going = bool(during and during.holds(state, self._args))
        self.reached |= bool(until and until.holds(state, self._args))
        self._began |= self.going

    def end(self, stopping: bool, now: float) -> tuple[str, str | None] | None:
        """The status and its reason, once there is one."""
        during, until = self._recipe.during, self._recipe.until
        if self.reached and not (self.going and self._recipe.spec.stop):
            return "succeeded", None
        if self.going or (during and not self._began and now < self._begins_by):
            return None
        if stopping:
            return "cancelled", None
        if during and until:
            return "failed", f"it ended before {', '.join(until.texts(self._args))}"
        return ("succeeded", None) if during else None
