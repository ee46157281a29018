"""gda inspect"""

import os
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gda.cli import conventions, remote

if TYPE_CHECKING:
    from gda.inspector.web.desk import Desk
    from gda.knowledge.model import Model


def _range(_: object, __: object, text: str | None) -> tuple[int, int | None] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"(\d{0,15})-(\d{0,15})", re.sub(r"[,\s]", "", text))):
        raise click.BadParameter("write the numbers of two events, as in 5000-9000 or 5000-")
    return int(found[1] or 1), int(found[2]) if found[2] else None


@click.command(short_help="Look into a trace or a live agent in the browser.")
@click.argument("trace", required=False)
@click.option("--broker", metavar="URL", help="Follow an agent that runs with --publish-trace.")
@click.option("--agent", metavar="NAME", help="Needed unless just one agent is online.")
@click.option(
    "--knowledge",
    metavar="FILE|NAME",
    multiple=True,
    help="The agent's files, for the map of a run that is joined after its start.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, a free one.")
@click.option("--export", "output", metavar="FILE", help="Write one HTML file, and serve nothing.")
@click.option("--range", "part", metavar="FIRST-LAST", callback=_range, help="Export these events.")
def inspect(
    trace: str | None,
    broker: str | None,
    agent: str | None,
    knowledge: tuple[str, ...],
    port: int,
    output: str | None,
    part: tuple[int, int | None] | None,
) -> None:
    """Show goals, plans, causes, beliefs and the map on a page that only this machine can reach.

    A trace that is still being written is followed.
    """
    if (trace is None) == (broker is None):
        raise click.UsageError("name a trace, or a broker with --broker, and not both")
    for option, is_given, needed, is_there in (
        ("--agent", agent, "--broker", broker),
        ("--export", output, "a trace", trace),
        ("--range", part, "--export", output),
    ):
        if is_given and not is_there:
            raise click.UsageError(f"{option} needs {needed}")
    import gda
    from gda.inspector.sources import TraceIndex
    from gda.inspector.web.desk import Desk

    model = gda.load(*knowledge).model if knowledge else None
    if trace is None:
        _until_stopped(_listen(broker or "", agent, model, port))
    elif output is None:
        _until_stopped(_show(Desk(TraceIndex(trace), model, os.path.getmtime(trace)), port))
    else:
        _export(trace, Path(output), part or (1, None), model)


def _export(trace: str, output: Path, part: tuple[int, int | None], model: "Model | None") -> None:
    from gda.errors import InputError
    from gda.inspector.damage import reading
    from gda.inspector.sources import TraceIndex
    from gda.inspector.web.exporting import export

    index = TraceIndex(trace)
    try:
        if output.is_file() and output.stat().st_size:
            with output.open("rb") as file:
                if b"<title>gda inspect</title>" not in file.read(2000):
                    raise InputError(f"{output}: this file is no earlier export; name another")
        with reading(index):
            page = export(index, *part, model)
        output.write_bytes(page)
    except OSError as error:
        raise InputError(f"{output}: cannot be written: {error.strerror}") from None
    for note in index.notes:
        _say(note)
    click.echo(output)


def _until_stopped(work: Coroutine[Any, Any, None]) -> None:
    import asyncio

    tasks: list[asyncio.Task[None]] = []

    async def run() -> None:
        tasks.append(asyncio.create_task(work))
        with suppress(asyncio.CancelledError):
            await tasks[0]

    def stop() -> None:
        tasks[0].cancel()

    conventions.run_async(run(), stop)


async def _show(
    desk: "Desk", port: int, meanwhile: Callable[[], Awaitable[object]] | None = None
) -> None:
    import asyncio

    from gda.inspector.web.server import serve

    with serve(desk, port) as address:
        for note in desk.index.notes:
            _say(note)
        click.echo("Open this address in a browser; Ctrl-C stops the inspector.", err=True)
        click.echo(address)
        await (meanwhile or asyncio.Event().wait)()


async def _listen(url: str, agent: str | None, model: "Model | None", port: int) -> None:
    from gda.inspector.sources import LiveIndex
    from gda.inspector.web.desk import Desk
    from gda.inspector.web.live import Listener
    from gda.runtime.broker import Broker
    from gda.runtime.operator import only_agent

    remote.check_name(agent)
    broker = Broker(url)
    index = LiveIndex(agent or await only_agent(broker))
    desk = Desk(index, model)
    listener = Listener(broker, index, desk)
    try:
        await listener.open()
        await _show(desk, port, lambda: listener.follow(_say))
    finally:
        await listener.close()


def _say(note: str) -> None:
    click.echo(f"note: {note}", err=True)
