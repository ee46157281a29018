"""The command group, and the one place where errors become exit statuses."""

import errno
from typing import Any

import click

from gda.cli import (
    check,
    diagnose,
    experiment,
    export,
    fleet,
    goal,
    init,
    inspect,
    learn,
    pause,
    plan,
    replay,
    run,
    schema,
    sim,
    verify,
    why,
)
from gda.cli.conventions import Exit, status_of


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        from gda.errors import GdaError

        try:
            return super().invoke(ctx)
        except GdaError as error:
            click.echo(error, err=True)
            ctx.exit(status_of(error))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            click.echo(f"cannot write: {error.strerror}", err=True)
            ctx.exit(Exit.FAILED)


@click.group(
    cls=_Group,
    commands=[
        check.check,
        diagnose.diagnose,
        experiment.experiment,
        export.export,
        fleet.fleet,
        goal.goal,
        init.init,
        inspect.inspect,
        learn.learn,
        pause.pause,
        pause.resume,
        plan.plan,
        replay.replay,
        run.run,
        schema.schema,
        sim.sim,
        verify.verify,
        why.why,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gda-runtime", prog_name="gda")
def main() -> None:
    """Goal-driven autonomy for robots. To see it work: gda run courier"""
