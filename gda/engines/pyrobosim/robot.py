"""The bridge: a pyrobosim robot as a `Robot`, whose blocking actions run in a thread."""

from __future__ import annotations

import asyncio
import math
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from gda.assembly.files import Knowledge, assemble
from gda.errors import InputError, extra
from gda.knowledge.document import read_document
from gda.knowledge.model import Model
from gda.runtime.functions import ActionFailed, Facts, Robot
from gda.runtime.worker import Worker, is_cancelled

DOMAIN = Path(__file__).with_name("domain.yaml")
_GLANCE = 0.1
"""Seconds between two looks at what the robot has learned by itself."""
_EN_ROUTE = ("closed ", "locked ", "battery")
"""What is told while driving. The rest waits for the action's thread to leave it consistent."""


class PyrobosimRobot(Robot):
    """`world` is a world file or a `pyrobosim.core.World`, and `robot` the name of a robot in it.

    `speed` is a multiple of real time for driving; without one, it takes no time to speak of.
    """

    def __init__(
        self,
        world: Any,
        robot: str | None = None,
        *,
        seed: int | None = None,
        speed: float | None = None,
    ) -> None:
        super().__init__()
        with extra("pyrobosim", "a pyrobosim robot"):
            import numpy as np
            from pyrobosim.core import World

            from gda.engines.pyrobosim import worlds
            from gda.engines.pyrobosim.awareness import Awareness
            from gda.engines.pyrobosim.deeds import Deeds
            from gda.engines.pyrobosim.driving import Driver
            from gda.engines.pyrobosim.layout import Layout

        if speed is not None and not 0 < speed < math.inf:
            raise InputError("speed must be more than 0; leave it out to go as fast as possible")
        if seed is not None:
            if not 0 <= seed < 2**32:
                raise InputError(f"the seed must be from 0 to {2**32 - 1}")
            np.random.seed(seed)  # pyrobosim draws poses and paths from the global generator.
        self.world = worlds.load(Path(world)) if isinstance(world, str | Path) else world
        if not isinstance(self.world, World):
            raise InputError(f"expected a pyrobosim world or its file, not {world!r:.80}")
        self.body = worlds.choose_robot(self.world, robot)
        """pyrobosim's own robot."""
        if seed is not None:
            worlds.seed_failures(self.body, seed)
        domain = read_document(DOMAIN)
        self._layout = Layout(
            self.world, [*domain["variables"], *domain["axioms"]], domain["types"]
        )
        self._awareness = Awareness(self.body, self._layout)
        self._driver = Driver(self.body, self._layout, self._awareness, speed)
        self._deeds = Deeds(self.body, self._layout, self._awareness, self._driver)
        self._worker = Worker()
        self._watcher: asyncio.Task[None] | None = None
        self._doing: str | None = None
        self.read = self._sense
        for name in domain["actions"]:
            self.actions[name] = partial(self._act, name)

    def knowledge(self, *files: str | Path, **sections: Any) -> Knowledge:
        """The domain, the map and what the robot knows; then the files, then the sections."""
        return assemble(DOMAIN, self._sections(), *map(Path, files), sections)

    def save(self, path: str | Path) -> None:
        """Write the knowledge as one file, for the `gda` command."""
        domain, own = yaml.safe_load(DOMAIN.read_bytes()), self._sections()
        whole = domain | own | {key: domain[key] | own[key] for key in domain.keys() & own}
        Path(path).write_text(yaml.safe_dump(whole, allow_unicode=True, sort_keys=False), "utf-8")

    def _sections(self) -> dict[str, Any]:
        sections = self._layout.sections()
        sections["objects"] |= self._awareness.items()
        known = self._awareness.facts().items()
        sections["initial"] += [
            key if value is True else f"{key} = {value}"
            for key, value in known
            if value is not None and value is not False
        ]
        return sections | {"name": self._layout.name(self.body)}

    async def open(self, model: Model) -> None:
        from gda.engines.pyrobosim.worlds import start_threads

        start_threads(self.body)
        self._turn = asyncio.Lock()
        self._watcher = asyncio.create_task(self._watch())

    async def close(self) -> None:
        from gda.engines.pyrobosim.worlds import stop_threads

        if self._watcher:
            self._watcher.cancel()
        self._driver.halt()
        await self._worker.close(lambda: stop_threads(self.body, self._driver.validators))
        self._driver.ready()

    async def _watch(self) -> None:
        while True:
            self._report()
            await asyncio.sleep(_GLANCE)

    async def _sense(self, keys: list[str]) -> Facts:
        facts = self._report()
        # Of an item that it has never seen, it can only say that it is not in its hand.
        facts |= {key: False for key in keys if key.startswith("holding ") and key not in facts}
        return {key: facts[key] for key in keys if key in facts} if keys else facts

    def _report(self) -> dict[str, Any]:
        """Tell the agent what has changed, and return all that is known."""
        if not self._doing:
            self._awareness.look()
        facts, told = self._awareness.facts(), self.facts
        news = {key: value for key, value in facts.items() if key not in told or told[key] != value}
        if self._doing:
            is_driving = self._doing in ("navigate", "cross")
            news = {key: news[key] for key in news if is_driving and key.startswith(_EN_ROUTE)}
        if news:
            self.observe(news, self._awareness.items())
        return facts

    async def _act(self, action: str, *names: str) -> None:
        # An abort's action is sent without waiting for the one that it cancels.
        async with self._turn:
            self._doing = action
            try:
                deed = partial(getattr(self._deeds, action), *names)
                await self._worker.call(deed, self._driver.halt)
            except ActionFailed:
                if is_cancelled():
                    raise asyncio.CancelledError from None
                raise
            finally:
                self._doing = None
                self._driver.ready()
                self._report()
