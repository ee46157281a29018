"""What no two agents of a fleet may share."""

from collections.abc import Mapping, Sequence

from gda.assembly.agent import Agent
from gda.errors import InputError
from gda.runtime.broker import Broker


def check_names(origins: Sequence[tuple[str, str]]) -> None:
    """Takes each name with where it is from. Case does not count, as on some disks it does not."""
    if not origins:
        raise InputError("a fleet needs at least one agent")
    seen: dict[str, str] = {}
    for name, origin in origins:
        if (first := seen.get(name.casefold())) is not None:
            where = f"from {origin}" if first == origin else f"{first} and {origin}"
            raise InputError(f"two agents are called '{name}' ({where}); give each its own `name`")
        seen[name.casefold()] = origin


def check_devices(agents: Mapping[str, Agent], robots: Mapping[str, object]) -> None:
    """A name sets an agent's native topics apart, but a device's topics are written out."""
    masters: dict[object, str] = {}
    for name, agent in agents.items():
        spec, broker = agent.knowledge.spec, robots[name]
        if not isinstance(broker, Broker):
            continue
        claims: list[tuple[str, object]] = []
        if vehicle := spec.vda5050:
            claims.append(("vda5050", (vehicle.interface, vehicle.manufacturer, vehicle.serial)))
        if spec.mqtt and any(device.actions for device in spec.mqtt.devices.values()):
            # Agents that know or want different things may well share a house.
            claims.append(("mqtt", (agent.knowledge.model.vocabulary, spec.mqtt.model_dump_json())))
        for section, claim in claims:
            if (first := masters.setdefault((str(broker), claim), name)) != name:
                raise InputError(
                    f"'{first}' and '{name}' would command the same device; "
                    f"give each a file with its own `{section}` section"
                )
