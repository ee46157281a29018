"""The scripts that play Domination."""

from __future__ import annotations

from random import Random

from gda.simulation.games.domination import BARRAGE, FORCES, QUIET, Team
from gda.simulation.games.game import Order, Script


def runner(team: Team, dice: Random) -> Order:
    """Sends scouts past the guards, and a pack when it is far behind."""
    if len(team.enemy_posts) > len(team.posts) + 1 and _has_pack(team):
        return "sweep", "pack"
    return "flank", "scout"


def wolves(team: Team, dice: Random) -> Order:
    """Hunts as one pack whenever that has gathered, and scouts in between."""
    return ("sweep", "pack") if _has_pack(team) else ("flank", "scout")


def phalanx(team: Team, dice: Random) -> Order:
    """Takes post after post with squads, and with a pack if the enemy has few to guard."""
    return "flank", "pack" if len(team.enemy_posts) <= 2 and _has_pack(team) else "squad"


def avenger(team: Team, dice: Random) -> Order:
    """Takes back at once whatever it loses, unless that was to a pack."""
    if team.news == "lost" and team.noise != BARRAGE:
        return "retake", "squad" if team.noise == QUIET else "pack"
    return "flank", dice.choice(("scout", "squad"))


def fox(team: Team, dice: Random) -> Order:
    """Sweeps the posts that a strong attack has left bare, and otherwise lies low."""
    if team.news and team.blips > FORCES["squad"] + 2:
        return "sweep", "squad"
    return "flank", "scout" if dice.random() < 0.6 else "squad"


def gambler(team: Team, dice: Random) -> Order:
    """Attacks with a force of any size, so as not to be read, but evicts every scout."""
    if team.news == "lost" and team.noise == QUIET:
        return "retake", "squad"
    force = dice.choice(list(FORCES))
    return "sweep" if force == "pack" else "flank", force


def _has_pack(team: Team) -> bool:
    return team.free >= FORCES["pack"] + 3


SCRIPTS: dict[str, Script[Team]] = {
    script.__name__: script for script in (runner, wolves, phalanx, avenger, fox, gambler)
}
