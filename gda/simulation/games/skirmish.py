"""Skirmish: two camps mine gold, train three kinds of unit, and send them against each other."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import product
from random import Random

from gda.knowledge.values import Fact, Value
from gda.simulation.games.game import WAIT, Game, Order

KINDS = "archer", "knight", "gryphon"
COUNTER = {"gryphon": "archer", "archer": "knight", "knight": "gryphon"}
UNIT_COST, WORKER_COST = 2, 4
FULL_SQUAD, MOST_WORKERS = 6, 3

_AIMS = {"raid": "mine", "besiege": "keep", "forage": None}
_PLUNDER = {"raid": 2, "besiege": 3}
_GUARDS = {"guard-mine": "mine", "guard-keep": "keep"}
_ROADS, _DUSTS, _SOUNDS = ("valley", "ridge"), ("thick", "thin"), ("picks", "anvils")
_SIGNS = "sighted", "road", "dust", "sound", "garrison"
_LEVY = 4
"""A squad at home that is smaller gains a unit each turn, for nothing."""
_CLEAR = 0.9
"""The chance that a sign is read rightly."""


@dataclass
class Camp:
    gold: int = 4
    workers: int = 1
    army: dict[str, int] = field(default_factory=lambda: dict.fromkeys(KINDS, _LEVY))
    """Those at home."""
    away: int = 0
    errand: Order = WAIT
    due: int = 0
    alarms: int = 0
    reports: int = 0
    warned: bool = False
    """The latest alarm came in the last turn."""
    sighted: str = "archer"
    road: str = "valley"
    dust: str = "thin"
    sound: str = "picks"
    garrison: str = "archer"
    """The enemy's largest squad at home, when last seen."""

    @property
    def largest(self) -> str:
        return max(KINDS, key=self.army.__getitem__)


class Skirmish(Game[Camp]):
    orders = (WAIT, ("hire",), *product(("train", *_AIMS, *_GUARDS), KINDS))

    def __init__(self, dice: Random) -> None:
        super().__init__(dice)
        self.sides = Camp(), Camp()

    def play(self, first: Order, second: Order) -> None:
        ours, theirs = self.sides
        first, second = self._obey(ours, first), self._obey(theirs, second)
        self.lead += self._arrive(ours, theirs, second) - self._arrive(theirs, ours, first)
        for camp in self.sides:
            if camp.due == self.turn and camp.errand != WAIT:
                kind = camp.errand[1]
                camp.army[kind] = min(FULL_SQUAD, camp.army[kind] + camp.away)
                camp.away, camp.errand = 0, WAIT
        for camp in self.sides:
            camp.gold += camp.workers
            for kind in KINDS:
                camp.army[kind] += camp.army[kind] < _LEVY and kind != camp.errand[-1]
        self._watch(ours, theirs, second)
        self._watch(theirs, ours, first)

    def facts(self) -> dict[Fact, Value]:
        camp = self.sides[0]
        numbers = "gold", "workers", "away", "alarms", "reports"
        return {
            **{(name,): float(getattr(camp, name)) for name in numbers},
            **{("army", kind): float(count) for kind, count in camp.army.items()},
            **{(name,): getattr(camp, name) for name in _SIGNS},
        }

    def _obey(self, camp: Camp, order: Order) -> Order:
        """What the camp does in fact."""
        verb, kind = order[0], order[-1]
        if verb == "hire" and camp.gold >= WORKER_COST and camp.workers < MOST_WORKERS:
            camp.gold -= WORKER_COST
            camp.workers += 1
        elif verb == "train" and (new := min(camp.gold // UNIT_COST, FULL_SQUAD - camp.army[kind])):
            camp.gold -= new * UNIT_COST
            camp.army[kind] += new
        elif verb in _AIMS and camp.army[kind] and not camp.away:
            camp.away, camp.army[kind], camp.errand = camp.army[kind], 0, order
            camp.due = self.turn + (1 if _AIMS[verb] else 2)
        elif not (verb in _GUARDS and camp.army[kind]):
            return WAIT
        return order

    def _arrive(self, camp: Camp, enemy: Camp, reply: Order) -> int:
        """The points that the camp's column wins, less those that it gives away."""
        if not camp.away or camp.due != self.turn:
            return 0
        verb, kind = camp.errand
        if verb == "forage":
            return 2 * camp.away
        is_met = _GUARDS.get(reply[0]) == _AIMS[verb]
        guard = camp.garrison = reply[1] if is_met else enemy.largest
        slain = min(enemy.army[guard], self._hits(camp.away, kind, guard, 1))
        lost = min(camp.away, self._hits(enemy.army[guard], guard, kind, 2 if is_met else 0.5))
        enemy.army[guard] -= slain
        camp.away -= lost
        looters = max(0, camp.away - enemy.army[guard]) if is_met else camp.away
        if verb == "raid":
            stolen = min(looters, enemy.gold)
            camp.gold, enemy.gold = camp.gold + stolen, enemy.gold - stolen
        return 2 * (slain - lost) + looters * _PLUNDER[verb]

    def _hits(self, count: int, kind: str, target: str, readiness: float) -> int:
        edge = 2 if COUNTER[target] == kind else 0.3 if COUNTER[kind] == target else 1
        return int(count * 0.3 * edge * readiness + self.dice.random())

    def _watch(self, camp: Camp, enemy: Camp, deed: Order) -> None:
        """Lookouts see every column leave, and spies hear of some of the spending."""
        verb = deed[0]
        camp.warned = verb in _AIMS
        if camp.warned:
            camp.alarms += 1
            camp.sighted = self.glimpse(deed[1], KINDS, _CLEAR)
            road = "valley" if verb == "raid" else "ridge"
            camp.road = self.glimpse(road, _ROADS, 0.5 if verb == "forage" else _CLEAR)
            camp.dust = self.glimpse("thin" if verb == "forage" else "thick", _DUSTS, _CLEAR)
        elif verb in ("hire", "train") and self.dice.random() < 0.4:
            camp.reports += 1
            camp.sound = self.glimpse("picks" if verb == "hire" else "anvils", _SOUNDS, _CLEAR)
        else:
            return
        camp.garrison = self.glimpse(enemy.largest, KINDS, _CLEAR)
