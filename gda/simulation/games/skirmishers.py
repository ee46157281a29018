"""The scripts that play Skirmish."""

from __future__ import annotations

from random import Random

from gda.simulation.games.game import Order, Script
from gda.simulation.games.skirmish import COUNTER, FULL_SQUAD, KINDS, UNIT_COST, WORKER_COST, Camp


def rusher(camp: Camp, dice: Random) -> Order:
    """Raids the mine from the first turn, and never looks back."""
    return _send(camp, "raid", _any(camp, dice), 4) or _hire(camp, 2) or _train(camp)


def tycoon(camp: Camp, dice: Random) -> Order:
    """Hires every worker first, then besieges with its largest squad."""
    return _hire(camp, 3) or _send(camp, "besiege", camp.largest, 4) or _train(camp)


def warden(camp: Camp, dice: Random) -> Order:
    """Meets every column with its counter, and attacks only in between."""
    aim = dice.choice(("raid", "besiege"))
    return _guard(camp, 2) or _hire(camp, 2) or _send(camp, aim, camp.largest, 4) or _train(camp)


def hunter(camp: Camp, dice: Random) -> Order:
    """Trains and sends whatever beats the garrison that it last saw."""
    kind, aim = COUNTER[camp.garrison], "raid" if dice.random() < 0.3 else "besiege"
    return _send(camp, aim, kind, 3) or _guard(camp, 4) or _hire(camp, 2) or _train(camp, kind)


def trickster(camp: Camp, dice: Random) -> Order:
    """Hides its attacks among foraging parties, which look much the same."""
    aim, kind = dice.choice(("forage", "raid", "besiege")), _any(camp, dice)
    return _send(camp, aim, kind, 4) or _guard(camp, 3) or _hire(camp, 2) or _train(camp)


def opportunist(camp: Camp, dice: Random) -> Order:
    """Strikes when the enemy marches or hires, and otherwise often forages."""
    if camp.warned and (order := _guard(camp, 5) or _send(camp, "besiege", camp.largest, 3)):
        return order
    aim = "raid" if camp.sound == "picks" and dice.random() < 0.5 else "forage"
    return _send(camp, aim, camp.largest, 4) or _hire(camp, 3) or _train(camp)


def _any(camp: Camp, dice: Random) -> str:
    return dice.choice([kind for kind in KINDS if camp.army[kind] == camp.army[camp.largest]])


def _send(camp: Camp, aim: str, kind: str, least: int) -> Order | None:
    return (aim, kind) if not camp.away and camp.army[kind] >= least else None


def _guard(camp: Camp, least: int) -> Order | None:
    kind = COUNTER[camp.sighted]
    if camp.warned and camp.dust == "thick" and camp.army[kind] >= least:
        return "guard-mine" if camp.road == "valley" else "guard-keep", kind
    return None


def _hire(camp: Camp, wanted: int) -> Order | None:
    return ("hire",) if camp.workers < wanted and camp.gold >= WORKER_COST else None


def _train(camp: Camp, kind: str | None = None) -> Order:
    """That kind unless its squad is out or full, and otherwise the most needed."""
    home = [other for other in KINDS if other != camp.errand[-1]]
    if kind not in home or camp.army[kind] == FULL_SQUAD:
        fits = camp.gold // UNIT_COST
        kind = max(home, key=lambda k: (min(fits, FULL_SQUAD - camp.army[k]), camp.army[k]))
    return "train", kind


SCRIPTS: dict[str, Script[Camp]] = {
    script.__name__: script for script in (rusher, tycoon, warden, hunter, trickster, opportunist)
}
