"""The games by name, and the one that a scenario asks for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gda.errors import WordingError, suggest
from gda.knowledge.document import Route
from gda.knowledge.lines import LineReader
from gda.knowledge.state import State
from gda.simulation.games import dominators, skirmishers
from gda.simulation.games.domination import Domination
from gda.simulation.games.game import Game, Match, Script
from gda.simulation.games.skirmish import Skirmish
from gda.simulation.schema import SimulationSpec

GAMES: dict[str, tuple[type[Game[Any]], Mapping[str, Script[Any]]]] = {
    "skirmish": (Skirmish, skirmishers.SCRIPTS),
    "domination": (Domination, dominators.SCRIPTS),
}


def read_game(
    reader: LineReader, spec: SimulationSpec, route: Route, truth: State
) -> Callable[[int], Match]:
    """What starts a match from a seed. The facts of its opening go into `truth`."""
    with reader.at(*route, "game" if spec.game else "opponent"):
        if spec.game is None:
            raise WordingError(f"say which 'game' it plays: {' or '.join(GAMES)}")
        if spec.game not in GAMES:
            raise WordingError(f"no game is called '{spec.game}'{suggest(spec.game, GAMES)}")
    rules, scripts = GAMES[spec.game]
    with reader.at(*route, "opponent"):
        if spec.opponent not in (None, *scripts):
            hint = suggest(str(spec.opponent), scripts)
            raise WordingError(f"{spec.game} has no opponent called '{spec.opponent}'{hint}")
    start, vocabulary = partial(Match, rules, scripts, spec.opponent), reader.vocabulary
    with reader.at(*route, "game"):
        for fact, value in start(0).facts().items():
            try:
                vocabulary.read_value(vocabulary.read_fact(" ".join(fact), truth), value, truth)
            except WordingError as error:
                raise WordingError(f"this game reports '{' '.join(fact)}', but {error}") from None
            truth.set(fact, value)
    return start
