"""gda check"""

import sys

import click

from gda.cli import conventions
from gda.cli.conventions import Exit


@click.command(short_help="Validate a file, and warn of what cannot work.")
@conventions.source_argument
@click.option("--strict", is_flag=True, help="Exit with 1 if there are warnings.")
def check(source: str, strict: bool) -> None:
    """Validate a knowledge file, and warn of what can never apply or be achieved."""
    import gda
    from gda.assembly.lint import lint

    knowledge = gda.load(source)
    warnings, model = lint(knowledge), knowledge.model
    for warning in warnings:
        click.echo(warning)
    click.echo(
        f"{model.name} is valid (actions: {len(model.actions)}, methods: {len(model.methods)}, "
        f"rules: {len(model.rules)}, goals: {len(model.goals)})"
        + (f", with {len(warnings)} to look at" if warnings else "")
    )
    sys.exit(Exit.FAILED if strict and warnings else Exit.DONE)
