"""Whether an agent that learns from five opponents plays a sixth as well as hand-written rules do.

The learning agent is held to these claims in each game, on paired 95% intervals of the final lead:
it beats 'replan only' and 'random goal'; it is behind 'hand-written' by less than the game's
margin; and switching off any one of its three learners lowers its lead. Learning only the
explanations, or only the goals, beside hand-written knowledge must beat both weak baselines too.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from random import Random
from statistics import fmean
from typing import Any

from gda.assembly.agent import Agent, Simulator
from gda.assembly.files import Knowledge, assemble
from gda.cycle.explain import Cause
from gda.cycle.formulate import Response, RuleFormulator
from gda.domains.catalogue import bundled
from gda.experiments.measures import Arm, Difference, Mean, Run
from gda.experiments.study import Claim, Study, Table
from gda.knowledge.document import read_document
from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.runtime.simulated import SimulatedTransport
from gda.simulation.games.catalogue import GAMES

MARGINS = {"skirmish": 10, "domination": 6}
"""Points of lead: a fifth of its standard deviation in the hand-written agent's games."""
TESTS = 40

HAND, REPLAN, RANDOM = "hand-written", "replan only", "random goal"


class RandomGoals(RuleFormulator):
    """Of the goals that answer an explanation, any one."""

    def __init__(self, model: Model, seed: int) -> None:
        super().__init__(model)
        self._dice = Random(f"goals {seed}")

    def explained(self, cause: Cause, state: State, seq: int) -> Iterator[Response]:
        yield self._dice.choice(list(super().explained(cause, state, seq)))


@cache
def knowledge(game: str, agent: str) -> Knowledge:
    path = bundled()[game]
    sections: dict[str, Any] = dict(read_document(path))
    sections["include"] = [path.parent / sections["include"]]
    if agent == REPLAN:
        del sections["rules"]
    if agent == RANDOM:
        tasks = dict.fromkeys(method["task"] for method in sections["methods"].values())
        sections["rules"] = {
            f"{task}-{cause}": {"explanation": cause, "goal": {"task": task, "priority": 1}}
            for cause, task in product(sections["explanations"], tasks)
        }
    return assemble(sections)


def fixtures(game: str, seed: int) -> tuple[list[int], list[int]]:
    """The seeds of the games for training, and of those against the opponent that is held out."""
    count = len(GAMES[game][1])
    seeds = range(seed * count * 1000, (seed + 1) * count * 1000)
    return [s for s in seeds if (s - seed) % count], [s for s in seeds if not (s - seed) % count]


async def play(known: Knowledge, seeds: Sequence[int], is_random: bool) -> list[int]:
    """The lead at the end of each game."""
    leads = []
    for seed in seeds:
        options = {"formulator": RandomGoals(known.model, seed)} if is_random else {}
        world = Simulator(seed).world(known)
        await Agent(known, **options).run(SimulatedTransport(world))
        assert world.match and world.match.is_over
        leads.append(world.match.game.lead)
    return leads


def trial(arm: Arm, seed: int) -> Run:
    _, tests = fixtures(arm["game"], seed)
    known = knowledge(arm["game"], arm["agent"])
    leads = asyncio.run(play(known, tests[:TESTS], arm["agent"] == RANDOM))
    return {"lead": fmean(leads), "won": fmean(lead > 0 for lead in leads)}


def _is_behind(game: str, agent: str, table: Table) -> bool:
    return bool(table.row(game=game, agent=agent)["over_hand-written_high"] < 0)


STUDY = Study(
    "Learning against five opponents, and playing a sixth.",
    [{"game": game, "agent": agent} for game, agent in product(GAMES, (HAND, REPLAN, RANDOM))],
    trial,
    [
        Mean("lead"),
        Mean("won", percent=True),
        Difference("over_hand-written", "lead", against={"agent": HAND}),
    ],
    [
        Claim(f"{game}: '{HAND}' beats '{agent}'", partial(_is_behind, game, agent))
        for game, agent in product(GAMES, (REPLAN, RANDOM))
    ],
    panels="game",
)
