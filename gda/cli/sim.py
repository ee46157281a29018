"""gda sim"""

import sys
from typing import Any

import click

from gda.cli import conventions


@click.command(short_help="Play a simulated robot on a broker.")
@conventions.source_argument
@conventions.more_argument
@click.option(
    "--broker", metavar="URL", required=True, help="mqtt://HOST:PORT, or mqtts:// for TLS."
)
@conventions.seed_option
@conventions.scenario_option
@conventions.name_option
@click.option(
    "--speed",
    type=click.FloatRange(0.001, 1e6),
    default=5.0,
    show_default=True,
    help="Simulated seconds in a real one.",
)
def sim(
    source: str,
    more: tuple[str, ...],
    broker: str,
    seed: int,
    scenario: str | None,
    name: str | None,
    speed: float,
) -> None:
    """Play the robot of a knowledge file or bundled world, until stopped.

    Further files add to the first. Each is YAML, PDDL or HDDL.
    """
    import gda
    from gda.cycle.events import Connected, Disconnected, StopRequested
    from gda.cycle.events.operating import LinkWarned
    from gda.runtime.mqtt import MqttTransport
    from gda.runtime.protocol import TO_ROBOT
    from gda.runtime.simulated import SimulatedRobot, serve
    from gda.runtime.story import printable
    from gda.runtime.transport import Message

    knowledge = gda.load(source, *more, seed=seed, name=name)
    world = gda.Simulator(seed, scenario).world(knowledge)
    link = MqttTransport(gda.Broker(broker), knowledge.model.name, TO_ROBOT, "robot")

    def note(what: object) -> None:
        match what:
            case Connected():
                click.echo(f"online as the robot of '{knowledge.model.name}'", err=True)
            case Disconnected(reason):
                click.echo(f"{reason}; reconnecting", err=True)
            case LinkWarned(_, warning):
                click.echo(printable(f"warning: {warning}"), err=True)
            case Message(leaf, payload):
                click.echo(printable(f"{leaf:<8} {payload}"[:200]), err=True)

    def send(leaf: str, payload: dict[str, Any]) -> None:
        link.send(leaf, payload)
        note(Message(leaf, payload))

    async def play() -> list[str]:
        try:
            await link.open()
            await serve(robot := SimulatedRobot(world, link, send, speed), link, note)
            return world.verdict.of_world(robot.world_time())
        finally:
            await link.close()

    violations = conventions.run_async(play(), lambda: link.deliver(StopRequested()))
    for violation in violations:
        click.echo(f"violated: {violation}")
    sys.exit(conventions.Exit.FAILED if violations else conventions.Exit.DONE)
