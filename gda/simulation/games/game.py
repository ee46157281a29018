"""What every game is, and a match of one against a script."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

from gda.knowledge.values import Args, Fact, Value

TURNS = 30
WAIT = ("wait",)

Order: TypeAlias = tuple[str, ...]
Side = TypeVar("Side")
Sign = TypeVar("Sign")
Script: TypeAlias = Callable[[Side, Random], Order]
"""A player. It is shown its own side, which holds nothing that the agent would not be told."""


class Game(ABC, Generic[Side]):
    orders: ClassVar[Sequence[Order]]
    sides: tuple[Side, Side]

    def __init__(self, dice: Random) -> None:
        self.dice = dice
        self.turn = 0
        self.lead = 0
        """The first side's score, less the second's."""

    @abstractmethod
    def play(self, first: Order, second: Order) -> None:
        """Both orders at once. One that cannot be carried out wastes the turn."""

    @abstractmethod
    def facts(self) -> dict[Fact, Value]:
        """What the first side knows."""

    def glimpse(self, truth: Sign, among: Sequence[Sign], chance: float) -> Sign:
        """The truth with that chance, and otherwise any of the others."""
        if self.dice.random() < chance:
            return truth
        return self.dice.choice([other for other in among if other != truth])


class Match:
    """Without an opponent's name, the seed picks one."""

    def __init__(
        self,
        rules: type[Game[Any]],
        scripts: Mapping[str, Script[Any]],
        opponent: str | None,
        seed: int,
    ) -> None:
        self.game = rules(Random(f"game {seed}"))
        self.opponent = opponent or list(scripts)[seed % len(scripts)]
        self._script, self._dice = scripts[self.opponent], Random(f"opponent {seed}")

    @property
    def is_over(self) -> bool:
        return self.game.turn >= TURNS

    def play(self, action: Args) -> None:
        """One turn. Any action that is no order of the game lets it pass."""
        game, order = self.game, tuple(map(str, action))
        if not self.is_over:
            reply = self._script(game.sides[1], self._dice)
            game.play(order if order in game.orders else WAIT, reply)
        game.turn += 1

    def facts(self) -> dict[Fact, Value]:
        game = self.game
        return {("turn",): float(game.turn), ("lead",): float(game.lead), **game.facts()}
