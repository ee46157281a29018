"""gda run"""

import sys
from typing import Any

import click

from gda.cli import conventions, running
from gda.cli.conventions import Exit


@click.command(short_help="Run an agent, against a simulator or a robot on a broker.")
@conventions.source_argument
@conventions.more_argument
@conventions.name_option
@running.options(
    "FILE",
    "Write every event to FILE, as JSON Lines.",
    "Keep goals and progress in DIR, and resume from it. A broker has a default.",
)
def run(source: str, more: tuple[str, ...], name: str | None, **given: Any) -> None:
    """Run the agent of a knowledge file, or of a bundled world such as courier or greenhouse.

    Further files add to the first. Each is YAML, PDDL or HDDL.
    """
    import gda

    how = running.Running(**given)
    agent = gda.Agent(gda.load(source, *more, seed=how.seed, name=name), **how.of_agent())
    options = how.of_run()
    with how.serving() as metrics:
        work = agent.run(**options, on_event=metrics.watch(agent) if metrics else None)
        result = conventions.run_async(work, agent.stop)
    if how.as_json:
        conventions.echo_json(vars(result))
    else:
        click.echo("\n".join(running.tell(result)))
    sys.exit(Exit.DONE if result.ok else Exit.FAILED)
