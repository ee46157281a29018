"""What has been learned about how to plan."""

from __future__ import annotations

from gda.cycle.events.event import Event, Line


class MethodsLearned(Event):
    """A goal's steps gave `new` or more general methods. `skipped` has fresh reasons why not."""

    goal: str
    new: list[str]
    total: int
    skipped: list[str]

    def tell(self) -> Line | None:
        names = ", ".join(self.new[:3]) + f", and {len(self.new) - 3} more" * (len(self.new) > 3)
        said = [names] * bool(names) + [f"not all, as {why}" for why in self.skipped]
        return Line("learned", "; ".join(said))
