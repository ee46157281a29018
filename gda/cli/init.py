"""gda init"""

from pathlib import Path

import click


@click.command(short_help="Start a project.")
@click.argument("folder", type=click.Path(path_type=Path), default=".")
def init(folder: Path) -> None:
    """Write a small working agent.yaml into FOLDER, to make your own. It overwrites nothing."""
    import shlex

    from gda.errors import InputError

    path = folder if folder.suffix in (".yaml", ".yml") else folder / "agent.yaml"
    starter = Path(__file__).with_name("starter.yaml").read_bytes()
    if path.exists():
        raise InputError(f"{path}: exists already; choose another folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(starter)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    shown = shlex.quote(str(path))
    click.echo(f"Wrote {path}. Next:\n  gda check {shown}\n  gda plan {shown}\n  gda run {shown}")
