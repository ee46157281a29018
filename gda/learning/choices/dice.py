"""Makes a choice, by what is known or at random, and puts it into the trace."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from random import Random

from gda.cycle.events import OptionChosen
from gda.cycle.output import Output
from gda.learning.choices.values import Values

_FAMILIAR = 25
"""Until there are so many cases for each option, every choice is blind."""


class Dice:
    """To explore is to take each option with the chance that it is the best, or else blindly."""

    def __init__(self, out: Output, exploration: float, experience: int) -> None:
        self._out, self.exploration, self._experience = out, exploration, experience

    @cached_property
    def _random(self) -> Random:
        # Two runs with one seed would otherwise try the same things.
        return Random(f"{self._out.run} {self._experience}")

    def choose(
        self, best: OptionChosen, values: Values | None, cases: int, cause: int
    ) -> OptionChosen:
        """`best` is the choice without exploring, and has the chance of what led to it."""
        choice, options = best, best.options
        if self.exploration and len(options) > 1:
            hopes = values.chances(best.context, best.features, options) if values else {}
            hopes = hopes or ({best.chosen: 1.0} if best.by == "learned" else {})
            blind = max(self.exploration, _FAMILIAR * len(options) / max(cases, 1))
            blind = min(blind, 1) if hopes else 1
            chances = {o: blind / len(options) + (1 - blind) * hopes.get(o, 0) for o in options}
            [chosen] = self._random.choices(options, list(chances.values()))
            by = best.by if chosen == best.chosen else "exploring"
            choice = replace(best, chosen=chosen, by=by, chance=best.chance * chances[chosen])
        self._out.emit(choice, cause)
        return choice
