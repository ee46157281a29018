"""The operator's end of the native protocol: ask a running agent, until it answers."""

from __future__ import annotations

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from gda.errors import BrokerError, GdaError, InputError
from gda.knowledge.values import Json
from gda.runtime.broker import Broker
from gda.runtime.link.refusals import who
from gda.runtime.mqtt import MqttTransport
from gda.runtime.transport import Message

_ENDS = ("achieved", "failed", "dropped")
_RESEND = 1.0
_RETAINED_WITHIN = 0.3


class NoAnswer(GdaError):
    """The agent did not answer in the time allowed."""


class _Link(MqttTransport):
    def refused(self, topic: str, payload: bytes, reason: str) -> None:
        """Asking again would not help."""
        self.failed(BrokerError(reason))


class Operator:
    def __init__(self, link: MqttTransport, broker: Broker, name: str) -> None:
        self._link, self._broker, self._name = link, broker, name
        self._status: Json = None
        self._has_heard = False

    async def ask(self, request: dict[str, Json], seconds: float) -> dict[str, Json]:
        """The first answer to a request."""
        id_ = secrets.token_hex(8)
        return await self._insist(
            request | {"id": id_}, seconds, lambda told: told if told.get("id") == id_ else None
        )

    async def await_end(
        self, name: str, seconds: float, also: tuple[str, ...] = ()
    ) -> dict[str, Json]:
        """A goal's final status, or one of `also`: as announced or, if that is missed, listed."""

        def ended(told: dict[str, Json]) -> dict[str, Json] | None:
            named = (entry for entry in told.get("goals", [told]) if entry.get("name") == name)
            return next((entry for entry in named if entry.get("status") in (*_ENDS, *also)), None)

        return await self._insist({"list": True}, seconds, ended)

    async def _insist(
        self,
        request: dict[str, Json],
        seconds: float,
        pick: Callable[[dict[str, Json]], dict[str, Json] | None],
    ) -> dict[str, Json]:
        """Send the request again and again, until `pick` finds its answer in what comes back."""
        link = self._link
        end, resend = link.now() + seconds, 0.0
        while link.now() < end:
            if link.now() >= resend:
                link.send("control" if "request" in request else "goal", request)
                resend = link.now() + _RESEND
            message = await link.receive(min(resend, end))
            told = message.payload if isinstance(message, Message) else None
            if not (isinstance(message, Message) and isinstance(told, dict)):
                continue
            if message.leaf == "agent":
                self._status = told.get("status")
            elif answer := pick(told):
                return answer
            self._has_heard |= message.leaf != "agent"
        raise NoAnswer(f"gave up waiting for the agent '{self._name}'{self._why_silent()}")

    def _why_silent(self) -> str:
        if self._status == "offline":
            return ", which is offline"
        if self._has_heard:
            return ""
        if self._status is None:
            return f"; the broker shows {who(self._broker)} no agent of that name"
        return (
            f", which is said to be online; check that the broker lets {who(self._broker)} publish "
            "requests and read the answers, and lets the agent do the reverse"
        )


@asynccontextmanager
async def operate(broker: Broker, name: str | None) -> AsyncIterator[Operator]:
    """Without a name, it talks to the only agent that is online."""
    name = name or await only_agent(broker)
    link = _Link(broker, name, ["agent", "goal-status", "goals", "mode"], None)
    try:
        await link.open()
        yield Operator(link, broker, name)
    finally:
        await link.close()


async def only_agent(broker: Broker) -> str:
    link, online = MqttTransport(broker, "+", ["agent"], None), set()
    try:
        await link.open()
        end = link.now() + _RETAINED_WITHIN
        while delivery := await link.receive(end):
            match delivery:
                case Message(topic, {"status": "online"}):
                    online.add(topic.split("/")[1])
                case Message(topic, _):
                    online.discard(topic.split("/")[1])
    finally:
        await link.close()
    if len(online) != 1:
        found = (
            f"these agents are online: {', '.join(sorted(online))}"
            if online
            else "no agent is online"
        )
        seen = f", as far as it lets {who(broker)} read" if broker.username and not online else ""
        raise InputError(f"{found} at {broker}{seen}; name one with --agent")
    return online.pop()
