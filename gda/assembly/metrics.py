"""Agents' numbers, served to Prometheus."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from gda.errors import GdaError, InputError, extra
from gda.runtime.tally import METRICS, Tally

if TYPE_CHECKING:
    from prometheus_client import Metric

    from gda.assembly.agent import Agent

PATIENCE = 3.0
"""Seconds that a scrape waits for the agents' event loop."""


class Metrics:
    """Serves `/metrics` at `PORT` on loopback, or at `HOST:PORT`, while it is entered."""

    def __init__(self, address: int | str) -> None:
        self.host, self.port = _host_and_port(str(address).strip())
        self._watched: dict[str, tuple[Agent, Tally]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}/metrics"

    def watch(self, agent: Agent) -> Callable[[dict[str, Any]], None]:
        """What to give the agent's `run` as `on_event`. Its counts go on from run to run."""
        model = agent.knowledge.model
        known = self._watched.get(model.name)
        tally = known[1] if known else Tally(list(model.actions))
        self._watched[model.name] = agent, tally

        def take(event: dict[str, Any]) -> None:
            if event["event"] == "run-started":
                self._loop = asyncio.get_running_loop()
            tally(event)

        return take

    def __enter__(self) -> Self:
        with extra("metrics", "serving metrics"):
            import prometheus_client as prometheus
        registry = prometheus.CollectorRegistry()
        registry.register(self)
        prometheus.ProcessCollector(registry=registry)
        try:
            self._server, self._thread = prometheus.start_http_server(
                self.port, self.host, registry
            )
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise GdaError(f"cannot serve metrics at {self.host}:{self.port}: {reason}") from None
        self.port = self._server.server_port
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def collect(self) -> Iterator[Metric]:
        """The server calls this, on a thread of its own."""
        from prometheus_client.core import GaugeMetricFamily, Metric

        watched, asked = self._watched.copy(), time.monotonic()
        healths = self._ask([agent for agent, _ in watched.values()])
        delay = "How long this scrape waited for the event loop."
        yield GaugeMetricFamily("gda_loop_delay_seconds", delay, time.monotonic() - asked)
        families = {
            name: Metric(f"gda_{name.removesuffix('_total')}", metric.help, metric.kind)
            for name, metric in METRICS.items()
        }
        for (agent, (_, tally)), health in zip(watched.items(), healths, strict=True):
            for name, value, labels in tally.samples(health):
                families[name].add_sample(f"gda_{name}", {"agent": agent, **labels}, float(value))
        yield from families.values()

    def _ask(self, agents: list[Agent]) -> list[dict[str, Any] | None]:
        """Health is read between two cycles. An agent whose loop is stuck is not up."""
        answer = Future[list[dict[str, Any] | None]]()
        if self._loop and self._loop.is_running():
            with contextlib.suppress(TimeoutError, RuntimeError):
                self._loop.call_soon_threadsafe(
                    lambda: answer.set_result([agent.health() for agent in agents])
                )
                return answer.result(PATIENCE)
        return [None] * len(agents)


def _host_and_port(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(f"//{address}" if ":" in address else f"//:{address}")
        if parts.port is not None and parts.netloc.endswith(address) and "@" not in address:
            return parts.hostname or "127.0.0.1", parts.port
    raise InputError(f"'{address}' is no place for metrics; write PORT or HOST:PORT, such as 9464")
