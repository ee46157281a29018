"""gda plan"""

import atexit
import gc
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gda.cli import conventions
from gda.cli.conventions import Exit

if TYPE_CHECKING:
    from gda.knowledge.model import Model
    from gda.planners.plan import Plan
    from gda.planners.preferences import Preferences
    from gda.planners.templates.program import Template


@click.command(short_help="Plan from a file's initial state.")
@conventions.source_argument
@conventions.more_argument
@click.option("--goal", metavar="NAME", help="Plan for this goal of the file only.")
@click.option(
    "--achieve", metavar="CONDITION", multiple=True, help="Plan for this; may be repeated."
)
@click.option("--task", help="Plan for this task.")
@click.option("--time-limit", type=conventions.Duration(), default="30s", show_default=True)
@click.option(
    "--memory-limit", metavar="MB", type=click.IntRange(1), default=2000, show_default=True
)
@click.option("--optimal", is_flag=True, help="Find a cheapest plan, and prove it so.")
@click.option("--anytime", is_flag=True, help="Improve the plan until the time limit.")
@click.option("--search", metavar="NAME", help="greedy, astar, idastar or regression.")
@click.option("--heuristic", metavar="NAME", help="ff, lmcut, h1 or h2.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "ipc", "order", "mermaid"], case_sensitive=False),
    default="text",
    help="ipc is the planning competitions' format; order says which steps need which;"
    " mermaid draws the decomposition.",
)
@click.option("--tree", is_flag=True, help="Show the tasks and methods behind the steps.")
@conventions.json_option
def plan(
    source: str,
    more: tuple[str, ...],
    goal: str | None,
    achieve: tuple[str, ...],
    task: str | None,
    time_limit: float,
    memory_limit: int,
    optimal: bool,
    anytime: bool,
    search: str | None,
    heuristic: str | None,
    form: str,
    tree: bool,
    as_json: bool,
) -> None:
    """Print a plan for a file's goals, highest priority first, or say why there is none.

    Each FILE is YAML, HDDL or PDDL: a domain, then perhaps a problem or a mission for it.
    """
    # The process ends with the plan, so looking for garbage, now or at its exit, is time lost.
    gc.disable()
    atexit.register(gc.freeze)
    from dataclasses import replace

    from gda.assembly.limits import Limits
    from gda.assembly.planning import plan_each, wanted
    from gda.planners.plan import NoPlan

    if tree and form != "text":
        raise click.UsageError(f"give --tree or --format {form}, not both")
    if optimal and anytime:
        raise click.UsageError(
            "give --optimal or --anytime, which also ends with a proof if it can"
        )
    limits = Limits(time_limit, memory_limit)
    model, preferences, templates = _read(source, *more)
    quality = "anytime" if anytime else "optimal" if optimal else None
    given = {"quality": quality, "search": search, "heuristic": heuristic}
    preferences = replace(preferences, **{key: v for key, v in given.items() if v})
    works, plans = wanted(model, goal, list(achieve), task), list["Plan"]()
    _on_interrupt(limits.interrupt)
    for name, outcome in plan_each(model, works, preferences, limits, templates):
        if isinstance(outcome, NoPlan):
            # After other goals' steps, a proof is only about the state that those steps led to.
            moved = any(earlier.steps for earlier in plans)
            status = "not-found" if moved and outcome.status == "impossible" else outcome.status
            aside = as_json or form == "ipc"
            click.echo(f"no plan for {name} ({status}): {outcome.reason}", err=aside)
            if as_json:
                conventions.echo_json({"status": status, "goal": name, "reason": outcome.reason})
            sys.exit(Exit.BUDGET if status == "budget" else Exit.FAILED)
        plans.append(outcome)
    _show(model, plans, "tree" if tree else form, as_json, preferences.quality != "first")


def _on_interrupt(stop: Callable[[], None]) -> None:
    """The first Ctrl-C calls `stop`, and a second ends the process."""

    def restore() -> None:
        signal.signal(signal.SIGINT, usual)

    def handle(*_: object) -> None:
        stop()
        restore()

    usual = signal.signal(signal.SIGINT, handle)
    click.get_current_context().call_on_close(restore)


def _read(*files: str) -> "tuple[Model, Preferences, tuple[Template, ...]]":
    import gda
    from gda.knowledge.pddl.reader import is_pddl, read_pddl
    from gda.planners.preferences import Preferences

    if all(is_pddl(Path(file)) for file in files):
        return read_pddl(map(Path, files)), Preferences(), ()
    knowledge = gda.load(*files)
    return knowledge.model, knowledge.spec.agent.preferences(), knowledge.templates


def _show(model: "Model", plans: "list[Plan]", form: str, as_json: bool, improved: bool) -> None:
    from gda.knowledge.values import to_json
    from gda.planners.formats import FORMATS, has_tasks

    length, cost = sum(len(p.steps) for p in plans), to_json(round(sum(p.cost for p in plans), 9))
    is_optimal = len(plans) == 1 and plans[0].optimal
    orders = []
    if form == "order":
        from gda.expectations.order import partial_orders

        orders = list(partial_orders(plans, model.initial.copy()))
    if as_json and form in ("text", "order"):
        lines = []
    elif form == "mermaid":
        from gda.inspector.diagrams import tree

        lines = [tree([row for plan in plans for row in plan.outline()])]
    elif orders:
        lines = [line for first, order in orders for line in order.lines(first)]
    else:
        lines = list(FORMATS[form](plans))
    if lines:
        click.echo("\n".join(lines))
    if form == "ipc" and lines[:1] != ["==>"] and any(map(has_tasks, plans)):
        click.echo("the format has no place for goals, so the decomposition is left out", err=True)
    if len(plans) > 1 and all(plan.optimal for plan in plans):
        click.echo("each goal's plan is the cheapest from where the one before ends", err=True)
    if as_json:
        result = {"status": "solved", "length": length, "cost": cost}
        result |= {"optimal": is_optimal} if improved else {}
        if orders:
            result["orderings"] = [
                {"earlier": first + earlier, "later": first + later, "reason": reason}
                for first, order in orders
                for earlier, later, reason in order.orderings
            ]
        conventions.echo_json(result | {"steps": list(FORMATS["text"](plans))})
    else:
        click.echo(f"steps: {length}, cost: {cost}{' (optimal)' * is_optimal}", err=True)
