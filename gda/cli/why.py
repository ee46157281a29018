"""gda why"""

import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from gda.cli import conventions

if TYPE_CHECKING:
    from gda.inspector.answers import Answer
    from gda.inspector.index import Index
    from gda.inspector.subjects import View
    from gda.inspector.summary import Summary

_TAIL = 100


@click.command(short_help="Say why the agent did something, from its trace.")
@click.argument("trace")
@click.argument("what", nargs=-1)
@click.option("--goal", metavar="NAME", help="Only what concerns this goal.")
@click.option("--since", metavar="TIME", help="Such as 90s from the start, or 14:05.")
@click.option("--until", metavar="TIME", help="With WHAT, answer as things stood then.")
@click.option("--event", "kinds", metavar="KIND", multiple=True, help="List events of this kind.")
@click.option("--all", "routine", is_flag=True, help="List routine events too.")
@click.option("--follow", "-f", is_flag=True, help="Go on as the trace grows, until Ctrl-C.")
@click.option(
    "--mermaid",
    type=click.Choice(["plan", "lifecycle"], case_sensitive=False),
    help="Draw the last plan, or how goals changed their status.",
)
@click.option("--otel", metavar="FILE|URL", help="Export the run as OpenTelemetry spans.")
@conventions.json_option
def why(
    trace: str,
    what: tuple[str, ...],
    goal: str | None,
    since: str | None,
    until: str | None,
    kinds: tuple[str, ...],
    routine: bool,
    follow: bool,
    mermaid: str | None,
    otel: str | None,
    as_json: bool,
) -> None:
    """Say why a goal, an action, a fact or a numbered event came about.

    WHAT is a name such as 'drive dock hall' or its first words, and 'not WHAT' asks why it did not
    happen. Without WHAT this sums up the run, or lists the events that pass the filters.
    """
    from gda.inspector import drawing, listing
    from gda.inspector.damage import reading
    from gda.inspector.questions import ask
    from gda.inspector.sources import TraceIndex
    from gda.inspector.summary import summarise
    from gda.inspector.why import check_goal, view_of, window

    question, listed = " ".join(what).strip(), bool(kinds or routine)
    filtered = (goal, since, until) != (None, None, None)
    if otel is not None and (question or listed or filtered or follow or mermaid or as_json):
        raise click.UsageError("--otel exports the whole run, and goes with nothing else")
    if mermaid and (question or listed or follow or as_json):
        raise click.UsageError("--mermaid goes only with --goal, --since and --until")
    if question and listed:
        raise click.UsageError("--event and --all list events, so give them without WHAT")
    index = TraceIndex(trace)
    with reading(index):
        listing.check_kinds(index, kinds)
        times = window(index, since, until)
        view = view_of(index, goal, *times)
        if follow:
            _warn(index)
            with suppress(KeyboardInterrupt):
                _follow(lambda: view_of(index, goal, *times), question, kinds, routine, as_json)
            return
        check_goal(index, goal)
        _warn(index)
        if otel is not None:
            from gda.inspector.otlp import export

            click.echo(f"exported {export(index, otel):,} spans", err=True)
        elif mermaid:
            click.echo(drawing.plan(view) if mermaid == "plan" else drawing.lifecycle(view))
        elif question:
            _show(ask(view, question), as_json)
        elif listed or filtered:
            sys.stdout.writelines(
                f"{line}\n" for line in listing.listed(view, kinds, routine, as_json)
            )
        else:
            _show(summary := summarise(index), as_json)
            if summary.latest and not as_json and (name := summary.latest[0]["goal"]).isprintable():
                click.echo(f"try: {shlex.join(['gda', 'why', trace, name[:200]])}", err=True)


def _warn(index: "Index") -> None:
    for note in index.notes:
        click.echo(f"{index.name}: {note}", err=True)


def _show(result: "Answer | Summary", as_json: bool) -> None:
    if as_json:
        conventions.echo_json(result.as_json())
    else:
        click.echo(result)


def _follow(
    look: Callable[[], "View"], question: str, kinds: tuple[str, ...], routine: bool, as_json: bool
) -> None:
    """New events as they come, or the answer whenever it is another."""
    from dataclasses import replace

    from gda.errors import InputError
    from gda.inspector import listing
    from gda.inspector.history import number
    from gda.inspector.questions import ask

    view, shown = look(), ""
    index, runs = view.index, view.index.runs
    seen = max((number(index.last()) or 0) - _TAIL, 0) if view.after is None else 0
    for _ in listing.growth(index):
        view = look()
        if index.runs != runs:
            seen, runs = 0, index.runs
            _warn(index)
        if question:
            try:
                answer = ask(view, question)
            except InputError as error:
                if not shown:
                    click.echo(shown := f"{error} (waiting for it)", err=True)
                continue
            if shown != (shown := str(answer)):
                _show(answer, as_json)
            continue
        after = max(seen, view.after or 0)
        for line in listing.listed(replace(view, after=after), kinds, routine, as_json):
            click.echo(line)
        seen = number(index.last()) or 0
