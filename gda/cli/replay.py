"""gda replay"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from gda.cli import conventions

if TYPE_CHECKING:
    from gda.assembly.files import Knowledge


@click.command(short_help="Decide again from a trace's inputs, and compare.")
@click.argument("trace")
@click.option(
    "--with",
    "files",
    metavar="FILE|NAME",
    multiple=True,
    help="Changed knowledge, in place of the trace's. Repeat it for each further file.",
)
@click.option("--seed", type=int, help="Lays out a bundled world; by default, as in the run.")
@click.option("--latest", is_flag=True, help="Leave out the earlier runs that were set aside.")
@conventions.json_option
@click.pass_context
def replay(
    ctx: click.Context,
    trace: str,
    files: tuple[str, ...],
    seed: int | None,
    latest: bool,
    as_json: bool,
) -> None:
    """Feed each run's inputs to a new agent, and show where it first decides otherwise.

    TRACE is a file or a folder. No robot, broker, journal or store is touched.
    """
    import re
    from dataclasses import asdict
    from functools import cache

    import gda
    from gda.inspector.replaying.replay import replay_each

    @cache
    def load(seed: int) -> Knowledge:
        return gda.load(*files, seed=seed)

    def changed(heading: dict[str, Any]) -> Knowledge | None:
        own = re.fullmatch(r"seed(-?\d{1,30})", str(heading.get("run")))
        return load(seed if seed is not None else int(own[1]) if own else 0) if files else None

    runs = []
    for run in replay_each(trace, changed, latest, {}):
        runs.append(run)
        if not as_json:
            click.echo(run)
    ok = not any(run.divergence for run in runs)
    if as_json:
        conventions.echo_json({"ok": ok, "runs": list(map(asdict, runs))})
    ctx.exit(conventions.Exit.DONE if ok else conventions.Exit.FAILED)
