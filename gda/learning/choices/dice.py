"""Makes a choice, by what is known or at random, and puts it into the trace."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import cached_property
from random import Random

from gda.cycle.events import OptionChosen
from gda.cycle.output import Output

_FAMILIAR = float(os.environ.get('FAM',20))
"""Until there are so many cases for each option, every choice is at random."""


class Dice:
    def __init__(self, out: Output, exploration: float, experience: int) -> None:
        self._out, self.exploration, self._experience = out, exploration, experience

    @cached_property
    def _random(self) -> Random:
        # Two runs with one seed would otherwise try the same things.
        return Random(f"{self._out.run} {self._experience}")

    def choose(self, best: OptionChosen, cases: int, cause: int) -> OptionChosen:
        """`best` is the choice without exploring, and has the chance of what led to it."""
        choice, options = best, best.options
        if self.exploration and len(options) > 1:
            rate = min(max(self.exploration, _FAMILIAR * len(options) / max(cases, 1)), 1)
            chosen = self._random.choice(options) if self._random.random() < rate else best.chosen
            is_best = chosen == best.chosen
            chance = best.chance * (rate / len(options) + (1 - rate) * is_best)
            choice = replace(
                best, chosen=chosen, chance=chance, by=best.by if is_best else "exploring"
            )
        self._out.emit(choice, cause)
        return choice
