"""gda goal"""

import math
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from gda.cli import conventions
from gda.cli.conventions import Exit

if TYPE_CHECKING:
    from gda.runtime.operator import Operator

_F = TypeVar("_F", bound=Callable[..., Any])
_ANSWER_WITHIN = 10.0
_EXITS = {"refused": Exit.BAD_INPUT, "failed": Exit.FAILED, "dropped": Exit.FAILED}


@click.group(short_help="Add, drop, list or wait for a running agent's goals.")
def goal() -> None:
    """Talk to a running agent about its goals."""


def _connection(command: _F) -> _F:
    for option in (
        conventions.json_option,
        click.option(
            "--timeout",
            type=conventions.Duration(),
            help="Give up with status 3. By default: 10s for an answer, never for a goal's end.",
        ),
        click.option("--agent", metavar="NAME", help="Needed unless just one agent is online."),
        click.option("--broker", metavar="URL", default="mqtt://localhost:1883", show_default=True),
    ):
        command = option(command)
    return command


def _talk(
    broker: str, agent: str | None, conversation: Callable[["Operator"], Awaitable[dict[str, Any]]]
) -> dict[str, Any]:
    from gda.errors import InputError
    from gda.knowledge.words import is_name
    from gda.runtime.broker import Broker
    from gda.runtime.operator import NoAnswer, operate

    if agent is not None and not is_name(agent):
        raise InputError(f"'{agent}' cannot be an agent's name: use the 'name' in its file")

    async def talk() -> dict[str, Any]:
        async with operate(Broker(broker), agent) as operator:
            return await conversation(operator)

    try:
        return conventions.run_async(talk())
    except NoAnswer as error:
        click.echo(error, err=True)
        sys.exit(Exit.BUDGET)


def _line(told: dict[str, Any]) -> str:
    from gda.runtime.story import printable

    detail = told.get("reason") or told.get("wants")
    return printable(
        f"{told.get('name')}: {told.get('status')}" + (f" ({detail})" if detail else "")
    )


def _finish(told: dict[str, Any], as_json: bool, wanted: str | None = None) -> None:
    if as_json:
        conventions.echo_json(told)
    else:
        click.echo(_line(told))
    status = str(told.get("status"))
    sys.exit(Exit.DONE if status == wanted else _EXITS.get(status, Exit.DONE))


@goal.command()
@click.argument("name")
@click.option("--achieve", metavar="CONDITION", multiple=True, help="May be repeated.")
@click.option("--task", help="A task or an action, with its arguments.")
@click.option("--priority", type=float, help="The highest goes first; 0 by default.")
@click.option("--deadline", type=conventions.Duration(), help="Fail the goal after this long.")
@click.option("--wait", "waits", is_flag=True, help="Return only when the goal has ended.")
@_connection
def add(
    name: str,
    waits: bool,
    broker: str,
    agent: str | None,
    timeout: float | None,
    as_json: bool,
    **asked: Any,
) -> None:
    """Give the agent a goal."""
    if bool(asked["achieve"]) == bool(asked["task"]):
        raise click.UsageError("give either --achieve or --task")
    if not 0 < len(name) <= 200:
        raise click.UsageError("a goal's name has 1 to 200 characters")
    request = {"name": name} | {
        key: value for key, value in asked.items() if value not in (None, ())
    }

    async def conversation(operator: "Operator") -> dict[str, Any]:
        told = await operator.ask(request, timeout or _ANSWER_WITHIN)
        if waits and told.get("status") != "refused":
            return await operator.await_end(name, timeout or math.inf)
        return told

    _finish(_talk(broker, agent, conversation), as_json)


@goal.command()
@click.argument("name")
@_connection
def drop(name: str, broker: str, agent: str | None, timeout: float | None, as_json: bool) -> None:
    """Withdraw a goal, cancelling its running action."""
    told = _talk(
        broker, agent, lambda operator: operator.ask({"drop": name}, timeout or _ANSWER_WITHIN)
    )
    _finish(told, as_json, wanted="dropped")


@goal.command("list")
@_connection
def list_(broker: str, agent: str | None, timeout: float | None, as_json: bool) -> None:
    """Show the goals that have ended, then the live ones."""
    told = _talk(
        broker, agent, lambda operator: operator.ask({"list": True}, timeout or _ANSWER_WITHIN)
    )
    if as_json:
        conventions.echo_json({"goals": told["goals"]})
    for entry in () if as_json else told["goals"]:
        click.echo(_line(entry))


@goal.command()
@click.argument("name")
@_connection
def wait(name: str, broker: str, agent: str | None, timeout: float | None, as_json: bool) -> None:
    """Wait until a goal has ended. The status is 0 only if it was achieved."""
    from gda.errors import InputError, suggest

    async def conversation(operator: "Operator") -> dict[str, Any]:
        told = await operator.ask({"list": True}, timeout or _ANSWER_WITHIN)
        names = [entry["name"] for entry in told["goals"]]
        if name not in names:
            raise InputError(f"the agent has no goal called '{name}'{suggest(name, names)}")
        return await operator.await_end(name, timeout or math.inf)

    _finish(_talk(broker, agent, conversation), as_json)
