"""Agents for the games, each made of parts of a hand-written file and of a learner's."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from random import Random
from typing import Any

from gda.assembly.agent import Agent, Simulator
from gda.assembly.files import Knowledge, assemble
from gda.cycle.explain import Cause
from gda.cycle.formulate import Response, RuleFormulator
from gda.domains.catalogue import bundled
from gda.knowledge.document import read_document
from gda.knowledge.model import Model
from gda.knowledge.state import State
from gda.runtime.simulated import SimulatedTransport

PARTS = "explanations", "goals", "policies"

AGENTS = {
    "hand-written": ("written", "written", "written"),
    "replan only": ("written", "none", "written"),
    "random goal": ("written", "random", "written"),
    "learning": ("learned", "learned", "learned"),
    "explanations off": ("none", "learned", "learned"),
    "goals off": ("learned", "random", "learned"),
    "policies off": ("learned", "learned", "none"),
    "explanations only": ("learned", "written", "written"),
    "goals only": ("written", "learned", "written"),
}
"""Where each has each of the `PARTS` from."""


class RandomGoals(RuleFormulator):
    """Of the goals that answer an explanation, any one."""

    def __init__(self, model: Model, seed: int) -> None:
        super().__init__(model)
        self._dice = Random(f"goals {seed}")

    def explained(self, cause: Cause, state: State, seq: int) -> Iterator[Response]:
        if answers := list(super().explained(cause, state, seq)):
            yield self._dice.choice(answers)


@cache
def knowledge(game: str, agent: str) -> Knowledge:
    path, (explanations, goals, policies) = bundled()[game], AGENTS[agent]
    written, bare = read_document(path), read_document(bundled()[f"{game}-learning"])
    sections: dict[str, Any] = {**written, "include": [path.parent / written["include"]]}
    if explanations != "written":
        sections["explanations"] = bare["explanations"]
    if policies != "written":
        sections["methods"] = bare["methods"]
    if "written" not in AGENTS[agent]:
        sections = {key: part for key, part in sections.items() if key in bare}
    if goals != "written":
        candidates = bare["learning"]["goals"]["candidates"] if goals == "random" else {}
        sections["rules"] = {
            f"{name}-{cause}": {"explanation": cause, **candidates[name]}
            for cause, name in product(sections["explanations"], candidates)
        }
    off = [part for part, source in zip(PARTS, AGENTS[agent], strict=True) if source != "learned"]
    if len(off) < len(PARTS):
        sections["learning"] = {k: v for k, v in bare["learning"].items() if k not in off}
    return assemble(sections)


class Player:
    """It keeps what it learns from game to game."""

    def __init__(self, game: str, agent: str) -> None:
        self._is_random = "random" in AGENTS[agent]
        self._training = self._frozen = known = knowledge(game, agent)
        self.learners = [kind() for kind in known.learners]
        if learning := known.spec.learning:
            frozen = learning.model_copy(update={"frozen": True})
            self._frozen = replace(known, spec=known.spec.model_copy(update={"learning": frozen}))

    def train(self, seeds: Sequence[int]) -> None:
        asyncio.run(self._play(self._training, seeds))

    def test(self, seeds: Sequence[int]) -> list[int]:
        """Its lead at the end of each game, in which it neither learns nor explores."""
        return asyncio.run(self._play(self._frozen, seeds))

    async def _play(self, known: Knowledge, seeds: Sequence[int]) -> list[int]:
        leads = []
        for seed in seeds:
            options = {"formulator": RandomGoals(known.model, seed)} if self._is_random else {}
            agent, world = Agent(known, **options), Simulator(seed).world(known)
            if agent.tuition:
                agent.tuition.learners = self.learners
            await agent.run(SimulatedTransport(world))
            assert world.match and world.match.is_over
            leads.append(world.match.game.lead)
        return leads
