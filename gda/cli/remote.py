"""What the commands that talk to a running agent share."""

import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from gda.cli import conventions
from gda.cli.conventions import Exit

if TYPE_CHECKING:
    from gda.runtime.operator import Operator

ANSWER_WITHIN = 10.0

_F = TypeVar("_F", bound=Callable[..., Any])


def options(command: _F) -> _F:
    for option in (
        conventions.json_option,
        click.option(
            "--timeout",
            type=conventions.Duration(),
            help="Give up with status 3. By default: 10s for an answer, never for a goal's end.",
        ),
        click.option("--agent", metavar="NAME", help="Needed unless just one agent is online."),
        click.option(
            "--broker",
            metavar="URL",
            default="mqtt://localhost:1883",
            show_default=True,
            help="mqtt://HOST:PORT, or mqtts:// for TLS.",
        ),
    ):
        command = option(command)
    return command


def check_name(agent: str | None) -> None:
    from gda.errors import InputError
    from gda.knowledge.words import is_name

    if agent is not None and not is_name(agent):
        raise InputError(f"'{agent}' cannot be an agent's name: use the 'name' in its file")


def talk(
    broker: str, agent: str | None, conversation: Callable[["Operator"], Awaitable[dict[str, Any]]]
) -> dict[str, Any]:
    from gda.runtime.broker import Broker
    from gda.runtime.operator import NoAnswer, operate

    check_name(agent)

    async def converse() -> dict[str, Any]:
        async with operate(Broker(broker), agent) as operator:
            return await conversation(operator)

    try:
        return conventions.run_async(converse())
    except NoAnswer as error:
        click.echo(error, err=True)
        sys.exit(Exit.BUDGET)
