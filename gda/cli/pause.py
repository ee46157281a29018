"""gda pause, gda resume"""

import sys

import click

from gda.cli import conventions, remote
from gda.cli.conventions import Exit


def _request(
    request: str, broker: str, agent: str | None, timeout: float | None, as_json: bool
) -> str:
    from gda.runtime.story import printable

    seconds = timeout or remote.ANSWER_WITHIN
    told = remote.talk(broker, agent, lambda operator: operator.ask({"request": request}, seconds))
    if as_json:
        conventions.echo_json(told)
    else:
        click.echo(
            printable(": ".join(str(told[key]) for key in ("mode", "reason") if key in told))
        )
    return str(told.get("mode"))


@click.command(short_help="Hold a running agent.")
@remote.options
def pause(broker: str, agent: str | None, timeout: float | None, as_json: bool) -> None:
    """Start no new action, and freeze timeouts and retries. What is running is not cancelled."""
    _request("pause", broker, agent, timeout, as_json)


@click.command(short_help="Lift a pause or a halt.")
@remote.options
def resume(broker: str, agent: str | None, timeout: float | None, as_json: bool) -> None:
    """Lift a pause, or a halt whose cause has gone. The status is 1 if the agent is still held."""
    mode = _request("resume", broker, agent, timeout, as_json)
    sys.exit(Exit.DONE if mode == "running" else Exit.FAILED)
