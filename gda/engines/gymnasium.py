"""A Gymnasium environment as a robot. A run is one episode."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

from gda.errors import InputError, extra
from gda.knowledge.model import Model
from gda.knowledge.values import Json
from gda.runtime.functions import ActionFailed, Facts, Function, Objects, Robot
from gda.runtime.worker import Worker, is_cancelled

_T = TypeVar("_T")


@dataclass(frozen=True)
class Step:
    """What the environment answered to `action`, which is `None` at the start of an episode."""

    observation: Any
    info: Mapping[str, Any]
    action: Any = None
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False


Perceive: TypeAlias = Callable[[Step], Facts | tuple[Facts, Objects] | None]


class GymnasiumRobot(Robot):
    """`env` is an environment or its id, and `perceive` turns each `Step` into facts.

    `actions` gives, for each of the agent's, an action of the environment, or a function of its
    arguments that returns one, or a generator function that yields several and is sent each `Step`.
    """

    def __init__(
        self,
        env: Any,
        perceive: Perceive,
        actions: Mapping[str, Any],
        *,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
        threaded: bool = False,
    ) -> None:
        super().__init__()
        self._id = env if isinstance(env, str) else None
        self.env = _make(env) if isinstance(env, str) else env
        self.seed = seed
        """For the next episode. It rises by one with each."""
        self.reward, self.steps = 0.0, 0
        self.last = Step(None, {})
        self._perceive, self._options = perceive, dict(options) if options else None
        self._worker = Worker() if threaded else None
        self._declared: list[str] = []
        self._is_closed = False
        if hasattr(self.env, "num_envs") or not hasattr(self.env, "action_space"):
            raise InputError(f"expected one Gymnasium environment or its id, not {env!r}")
        for name, how in actions.items():
            if inspect.iscoroutinefunction(how) or inspect.isasyncgenfunction(how):
                raise InputError(f"'{name}' only chooses actions; define it without 'async'")
            try:
                self.actions[name] = self._function(how if callable(how) else self._fitted(how))
            except ActionFailed as flaw:
                raise InputError(f"'{name}': {flaw}") from None

    async def open(self, model: Model) -> None:
        if self._id and self._is_closed:
            self.env, self._is_closed = _make(self._id), False
        plain = {name for name, kind in model.vocabulary.variables.items() if not kind.params}
        self._declared = [name for name in self._tally() if name in plain]
        self._turn = asyncio.Lock()
        self.facts.clear()
        self.objects.clear()
        self.reward, self.steps, self.finished = 0.0, 0, None
        reset = partial(self.env.reset, seed=self.seed, options=self._options)
        self.seed = None if self.seed is None else self.seed + 1
        self.observe(self._take(Step(*await self._call(reset))))
        if self._worker and is_cancelled():
            raise asyncio.CancelledError

    async def close(self) -> None:
        # An environment that was handed in is its owner's to close.
        self._is_closed = True
        last = self.env.close if self._id else lambda: None
        if self._worker:
            await self._worker.close(last)
        else:
            last()

    def _function(self, how: Any) -> Function:
        async def act(*args: Json) -> Facts | None:
            chosen = how(*args) if callable(how) else how
            if not isinstance(chosen, Generator):
                return await self._step(chosen)
            with contextlib.closing(chosen):
                await self._follow(chosen)
            return None

        if callable(how):
            # So that parameters which do not fit the action are refused before the run.
            act.__signature__ = inspect.signature(how)  # type: ignore[attr-defined]
        return act

    async def _follow(self, skill: Generator[Any, Step | None, object]) -> None:
        step = None
        while True:
            try:
                action = skill.send(step)
            except StopIteration:
                return
            # The agent hears of every step, and may cancel between two.
            await asyncio.sleep(0)
            if is_cancelled():
                raise asyncio.CancelledError
            self.observe(await self._step(action))
            step = self.last

    async def _step(self, action: Any) -> Facts:
        action = self._fitted(action)
        # An abort's action may come while a step of the one that it cancels is in the thread.
        async with self._turn:
            if self.finished:
                raise ActionFailed(self.finished)
            observation, reward, *ended, info = await self._call(partial(self.env.step, action))
        step = Step(observation, info, action, float(reward), *map(bool, ended))
        self.reward += step.reward
        self.steps += 1
        if step.terminated or step.truncated:
            how = "terminated" if step.terminated else "was truncated"
            self.finished = f"the episode {how} at step {self.steps}"
        return self._take(step)

    def _take(self, step: Step) -> Facts:
        self.last = step
        seen = self._perceive(step)
        facts, objects = seen if isinstance(seen, tuple) and len(seen) == 2 else (seen, None)
        facts = {} if facts is None else facts
        if not isinstance(facts, Mapping):
            raise InputError(f"perceive must return facts, or facts and objects, not {seen!r:.80}")
        if objects:
            self.observe({}, objects)
        tally = self._tally()
        return {name: tally[name] for name in self._declared} | dict(facts)

    def _tally(self) -> dict[str, Json]:
        ended = {"terminated": self.last.terminated, "truncated": self.last.truncated}
        return {"reward": self.reward, "steps": self.steps, **ended}

    def _fitted(self, action: Any) -> Any:
        import numpy as np

        space = self.env.action_space
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            # A `Box` of float32 refuses lists and doubles.
            is_real = space.dtype is not None and space.dtype.kind == "f"
            if space.contains(fitted := np.asarray(action, space.dtype) if is_real else action):
                return fitted
        raise ActionFailed(f"{action!r} is not in the environment's action space, {space}")

    async def _call(self, function: Callable[[], _T]) -> _T:
        return await self._worker.call(function) if self._worker else function()


def _make(id_: str) -> Any:
    with extra("gymnasium", "a Gymnasium robot"):
        import gymnasium

    try:
        return gymnasium.make(id_)
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        advice = "one from another package is named PACKAGE:ID, and the package must be installed"
        raise InputError(f"cannot make the environment '{id_}': {error} ({advice})") from None
