"""Many agents on one event loop, each with its own link, journal, trace and fate."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias, cast

from gda.assembly.agent import Agent, Simulator
from gda.assembly.clashes import check_devices, check_names
from gda.cycle.events import RunEnded
from gda.errors import GdaError, InputError
from gda.runtime.broker import Broker
from gda.runtime.descriptors import allow_open_files
from gda.runtime.functions import Robot
from gda.runtime.story import Voice, printable
from gda.runtime.trace import LEAST_LIMIT, Trace
from gda.runtime.transport import Transport

if TYPE_CHECKING:
    from gda.assembly.metrics import Metrics

MOST_AGENTS = 10_000
_STARTING = 16
"""Agents that connect at one time. With all at once, the last would time out behind the rest."""
_FILES_EACH, _FILES_SPARE = 8, 128

Outcome: TypeAlias = RunEnded | Exception
_Listener: TypeAlias = Callable[[dict[str, Any]], object]

_log = logging.getLogger("gda")


class Fleet:
    """`agents` has each by its name."""

    def __init__(self, agents: Iterable[Agent]) -> None:
        named = [(agent.knowledge.model.name, agent) for agent in agents]
        check_names([(name, f"agent {number}") for number, (name, _) in enumerate(named, 1)])
        self.agents = dict(named)
        self._running: set[str] = set()
        self._stopped = asyncio.Event()
        self._gate: asyncio.Semaphore | None = None
        self._has_run = False

    async def run(
        self,
        robot: Simulator
        | Broker
        | Mapping[str, Simulator | Robot | Broker | Transport]
        | None = None,
        *,
        trace: str | Path | Trace | None = None,
        story: TextIO | None = None,
        on_event: Callable[[str, dict[str, Any]], object] | None = None,
        metrics: Metrics | None = None,
        restart: float | None = None,
        **options: Any,
    ) -> dict[str, Outcome]:
        """Run them all to their ends. Each name gets a result, or the error that ended its agent.

        `robot` is for all, or has one for each name. `trace` is a folder, and its
        limit is shared out evenly. An agent that an error ends, bad input apart, starts again after
        `restart` seconds. Other keywords are those of `Agent.run`.
        """
        if self._gate:
            raise GdaError("this fleet is running already")
        robots, traces = self._robots(robot), self._traces(trace)
        check_devices(self.agents, robots)
        if trace or options.get("state") or any(isinstance(one, Broker) for one in robots.values()):
            needed = len(self.agents) * _FILES_EACH + _FILES_SPARE
            allow_open_files(needed, f"{len(self.agents):,} agents")
        width, self._gate, tasks = max(map(len, self.agents)), asyncio.Semaphore(_STARTING), {}
        try:
            async with asyncio.TaskGroup() as group:
                for name, agent in self.agents.items():
                    own = options | {"robot": robots[name], "trace": traces.get(name)}
                    own["story"] = story and cast(TextIO, Voice(story, name.ljust(width)))
                    listeners: list[_Listener] = [metrics.watch(agent)] if metrics else []
                    listeners += [partial(on_event, name)] if on_event else []
                    tasks[name] = group.create_task(self._keep(name, own, listeners, restart))
        finally:
            self._gate, self._stopped, self._has_run = None, asyncio.Event(), True
        return {name: task.result() for name, task in tasks.items()}

    def stop(self) -> None:
        """Stop every agent, as `Agent.stop` does. Those that have not started never will."""
        if self._gate or not self._has_run:
            self._stopped.set()
        for name in self.agents:
            if name in self._running:
                self.agents[name].stop()

    async def _keep(
        self, name: str, options: dict[str, Any], listeners: list[_Listener], restart: float | None
    ) -> Outcome:
        end = time.monotonic() + (options.get("duration") or math.inf)
        outcome: Outcome = GdaError("it was stopped before it had started")
        while True:
            try:
                return await self._attempt(name, options, listeners) or outcome
            except Exception as error:
                outcome, left = error, end - time.monotonic() - (restart or 0)
            again = not (isinstance(outcome, InputError) or self._stopped.is_set()) and left > 0
            then = f"; starting again in {restart:g}s" if again and restart is not None else ""
            bug = None if isinstance(outcome, GdaError) else outcome
            _log.error("%s: %s%s", name, printable(str(outcome)), then, exc_info=bug)
            if not then:
                return outcome
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), restart)
            options["duration"] = left if left < math.inf else None

    async def _attempt(
        self, name: str, options: dict[str, Any], listeners: list[_Listener]
    ) -> RunEnded | None:
        gate, starting = self._gate, True
        assert gate

        def hear(event: dict[str, Any]) -> None:
            nonlocal starting
            if starting:
                starting = False
                gate.release()
                options.pop("fresh", None)  # What this run stores is for the next to resume.
            for listener in listeners:
                listener(event)

        await gate.acquire()
        try:
            if self._stopped.is_set():
                return None
            self._running.add(name)
            return await self.agents[name].run(**options, on_event=hear)
        finally:
            self._running.discard(name)
            if starting:
                gate.release()

    def _robots(self, robot: object) -> Mapping[str, object]:
        if not isinstance(robot, Mapping):
            if isinstance(robot, Transport | Robot):
                raise InputError("give each agent its own robot, as in {name: robot}")
            return dict.fromkeys(self.agents, robot)
        if odd := sorted(set(robot) ^ set(self.agents)):
            lack = "has no robot" if odd[0] in self.agents else "is no agent of this fleet"
            raise InputError(f"'{odd[0]}' {lack}")
        return robot

    def _traces(self, trace: str | Path | Trace | None) -> dict[str, Trace]:
        if not trace:
            return {}
        whole = trace if isinstance(trace, Trace) else Trace(trace)
        if Path(whole.path).exists() and not Path(whole.path).is_dir():
            raise InputError(f"{whole.path}: many agents' traces need a folder, and this is a file")
        share = whole.limit and whole.limit // len(self.agents)
        if share is not None and share < LEAST_LIMIT:
            raise InputError(f"{whole.path}: the traces' limit must leave each agent 10 kB")
        each = replace(whole, limit=share)
        return {name: replace(each, path=Path(whole.path, f"{name}.jsonl")) for name in self.agents}
