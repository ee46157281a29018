"""gda fleet"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from gda.cli import conventions, running
from gda.cli.conventions import Exit

if TYPE_CHECKING:
    from gda.assembly.fleet import Outcome


@click.command(short_help="Run many agents in one process.")
@click.argument("sources", metavar="FILE|FOLDER|NAME...", nargs=-1, required=True)
@click.option(
    "--shared", metavar="FILE|NAME", multiple=True, help="Read this before each agent's own file."
)
@click.option("--names", metavar="A,B,...", multiple=True, help="Run one file under each name.")
@click.option("--copies", type=click.IntRange(1), help="Run each as NAME-1, NAME-2 and so on.")
@click.option(
    "--restart",
    type=conventions.Duration(),
    help="Start an agent again this long after an error has ended it.",
)
@running.options(
    "DIR",
    "Write each agent's events to DIR/NAME.jsonl.",
    "Keep each agent's goals and progress in DIR. A broker has a default.",
)
def fleet(
    sources: tuple[str, ...],
    shared: tuple[str, ...],
    names: tuple[str, ...],
    copies: int | None,
    restart: float | None,
    **given: Any,
) -> None:
    """Run an agent for each file or bundled world, and for each YAML file in a folder.

    One that fails stops no other. The exit status is the highest of theirs.
    """
    from gda.domains.roster import load_fleet

    how = running.Running(**given)
    if restart and how.broker is None:
        raise click.UsageError("--restart needs --broker")
    called = [name.strip() for listed in names for name in listed.split(",") if name.strip()]
    if names and not called:
        raise click.UsageError("--names needs a name")
    agents = load_fleet(
        *sources, shared=shared, names=called, copies=copies, seed=how.seed, **how.of_agent()
    )
    options = how.of_run()
    with how.serving() as metrics:
        work = agents.run(**options, metrics=metrics, restart=restart)
        outcomes = conventions.run_async(work, agents.stop)
    results = {name: _as_json(outcome) for name, outcome in outcomes.items()}
    good = sum(result["ok"] for result in results.values())
    if how.as_json:
        conventions.echo_json({"agents": results, "ok": good == len(results)})
    else:
        for name, outcome in outcomes.items():
            error = [f"error: {results[name].get('error')}"]
            lines = error if isinstance(outcome, Exception) else running.tell(outcome)
            click.echo("\n".join(f"{name}: {line}" for line in lines))
        click.echo(f"agents: {len(results)}, ok: {good}")
    sys.exit(max(result["status"] for result in results.values()))


def _as_json(outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, Exception):
        said = str(outcome) or type(outcome).__name__
        return {"error": said, "ok": False, "status": conventions.status_of(outcome)}
    return vars(outcome) | {"status": Exit.DONE if outcome.ok else Exit.FAILED}
