"""Blocking calls, kept off the event loop. None is ever abandoned while it runs."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_T = TypeVar("_T")
_INSIST = 0.005


class Worker:
    """One thread, since simulators that draw or hold a device expect the same one every time."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None

    async def call(self, function: Callable[[], _T], halt: Callable[[], None] | None = None) -> _T:
        """The function's result, even if the caller is cancelled: only the result says what it did.

        From a cancel on, `halt` is called again and again until the function returns, for one that
        has not begun yet may miss the first. `is_cancelled` tells the caller that there was one.
        """
        self._pool = self._pool or ThreadPoolExecutor(1, "gda-worker")
        work = asyncio.get_running_loop().run_in_executor(self._pool, function)
        while not work.done():
            if halting := halt if is_cancelled() else None:
                halting()
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([work], timeout=_INSIST if halting else None)
        return work.result()

    async def close(self, last: Callable[[], object]) -> None:
        """Make a last call, after any that is running, and end the thread."""
        try:
            await self.call(last)
        finally:
            if self._pool:
                self._pool.shutdown()
            self._pool = None


def is_cancelled() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
