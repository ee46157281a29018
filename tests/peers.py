"""An agent on a broker in the test's own event loop, and plain clients to play the others."""

import asyncio
import contextlib
import functools
import json
import socket
import time

import aiomqtt

import gda

SENTRY = """
name: sentry
objects: {zone: [a, b]}
variables:
  alarm: {args: [zone]}
  button: {}
  level: {value: number}
  greeted: {}
  lit: {}
actions:
  silence: {params: {z: zone}, pre: [alarm $z], effects: [not alarm $z]}
  greet: {effects: [greeted]}
  light: {effects: [lit]}
rules:
  respond: {when: [alarm $z], goal: {achieve: [not alarm $z], priority: 9}}
  welcome: {when: [button], goal: {achieve: [greeted], priority: 5}}
"""


def asynchronous(test):
    @functools.wraps(test)
    def run(*arguments, **keywords):
        asyncio.run(test(*arguments, **keywords))

    return run


async def soon(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        await asyncio.sleep(0.005)
    return result


class Running:
    """An agent that runs for as long as the `async with` does."""

    def __init__(self, folder, broker, text=SENTRY, **options):
        (file := folder / "sentry.yaml").write_text(text)
        self.agent, self.trace = gda.Agent(gda.load(file)), []
        self._broker = broker if isinstance(broker, gda.Broker) else gda.Broker(broker.url)
        self._options = {
            "until_done": False,
            "state": False,
            "on_event": self.trace.append,
        } | options

    def events(self, kind, **fields):
        return [e for e in self.trace if e["event"] == kind and fields.items() <= e.items()]

    async def sees(self, kind, **fields):
        await soon(lambda: self.events(kind, **fields) or self.task.done())
        if not self.events(kind, **fields):
            self.task.result()
        return self.events(kind, **fields)[0]

    async def __aenter__(self):
        self.task = asyncio.create_task(self.agent.run(self._broker, **self._options))
        return self

    async def __aexit__(self, *_):
        if not self.task.done():
            self.agent.stop()
            self.agent.stop()
            await self.task


class Peer:
    """Hears everything that it may. As a robot it answers senses, and leaves commands running."""

    def __init__(self, broker, robot=False, name="sentry", **options):
        self._prefix, self._is_robot = f"gda/{name}/", robot
        nodelay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
        self.client = aiomqtt.Client("127.0.0.1", broker.port, socket_options=nodelay, **options)
        self.heard, self.facts, self.results = [], {}, {}
        self.leaves = ["command", "sense", "query", "cancel", "goal-status", "agent", "mode"]

    def on(self, leaf):
        return [payload for heard, payload in self.heard if heard == leaf]

    async def say(self, leaf, payload, retain=False):
        raw = payload if isinstance(payload, bytes) else json.dumps(payload)
        await self.client.publish(self._prefix + leaf, raw, 1, retain)

    async def _listen(self):
        with contextlib.suppress(aiomqtt.MqttError):
            async for message in self.client.messages:
                leaf = message.topic.value.removeprefix(self._prefix)
                told = json.loads(message.payload or "null")
                self.heard.append((leaf, told))
                if self._is_robot and leaf in ("sense", "query", "cancel"):
                    usual = {"sense": "succeeded", "query": "running", "cancel": "cancelled"}[leaf]
                    status = self.results.get(told["id"], usual)
                    await self.say(
                        "result", {"id": told["id"], "status": status, "facts": self.facts}
                    )

    async def __aenter__(self):
        await self.client.__aenter__()
        await self.client.subscribe([(self._prefix + leaf, 1) for leaf in self.leaves])
        self._task = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_):
        while self._task.cancel():  # aiomqtt can swallow a cancellation.
            await asyncio.wait([self._task], timeout=0.01)
        await self.client.__aexit__(None, None, None)


async def retained_status(broker):
    async with Peer(broker) as late:
        return (await soon(lambda: late.on("agent")))[0]


class Relay:
    """A loopback port that leads to a broker: late, or cut on one side, or only for MQTT 3.1.1."""

    def __init__(self, broker, delay=0.0, old=False, piece=2**16):
        self._broker, self._delay, self._old, self._piece = broker, delay, old, piece
        self.flowing = asyncio.Event()
        self.flowing.set()
        self.near, self.far, self._tasks = [], [], []

    async def _serve(self, reader, writer):
        self._tasks.append(asyncio.current_task())
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
            hello = await reader.read(4096)
            if self._old and b"MQTT\x05" in hello:
                writer.write(b"\x20\x02\x00\x01")
                return
            theirs, onward = await asyncio.open_connection("127.0.0.1", self._broker.port)
            self.near.append(writer)
            self.far.append(onward)
            with contextlib.closing(onward):
                onward.write(hello)
                await asyncio.gather(self._carry(reader, onward), self._carry(theirs, writer))

    async def _carry(self, reader, writer):
        while data := await reader.read(self._piece):
            await asyncio.sleep(self._delay)
            await self.flowing.wait()
            writer.write(data)
        await self.flowing.wait()
        writer.close()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks)
        await asyncio.sleep(0)
