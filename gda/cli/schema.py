"""gda schema"""

import click


@click.command(short_help="Print the JSON Schema of knowledge files.")
@click.option("--scenario", is_flag=True, help="Print that of scenario files instead.")
def schema(scenario: bool) -> None:
    """Print the JSON Schema of knowledge files, for an editor to complete and check them."""
    import json

    from gda.assembly.files import FileSpec, ScenarioSpec

    body = (ScenarioSpec if scenario else FileSpec).model_json_schema()
    click.echo(
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **body}, indent=2)
    )
