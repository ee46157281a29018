"""Which mission a seed stands for, and the sweep that crashes at every journal write."""

from dataclasses import replace

from ordeal import missions
from ordeal.faults import PHASES, draw
from ordeal.mapped import MappedStage
from ordeal.virtual import Stage

# The bundled worlds are slower, and have fewer steps that could show a fault.
ROTA = (*missions.OWN * 3, *missions.BUNDLED)


def stage(mission, faults, **options):
    return (MappedStage if mission.knowledge.devices else Stage)(mission, faults, **options)


def seeded(seed, **options):
    faults = draw(seed)
    if options.get("journal", "sound") != "sound":
        faults = replace(
            faults, stops=(), full_at=None
        )  # Only its crashes are to count against it.
    return stage(ROTA[seed % len(ROTA)], faults, **options)


def sweep(mission, faults, phases=PHASES):
    """The same schedule again for each of its journal writes, with a crash in each phase of it."""
    whole = stage(mission, faults)
    whole.play()
    for write in range(1, whole.writes + 1):
        for phase in phases:
            yield stage(mission, replace(faults, crashes={write: phase}))
