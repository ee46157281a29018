"""A schedule of faults, drawn from a seed."""

from dataclasses import dataclass, field, replace
from random import Random

PHASES = ("before the commit", "after the commit", "amid the sends")


@dataclass(frozen=True)
class Faults:
    """With no arguments, nothing goes wrong. Times are shares of the mission's `span`."""

    seed: int = 0
    lost: float = 0
    doubled: float = 0
    late: float = 0
    """The chance of each for one message. A late one is overtaken by those after it."""
    latest: float = 0
    crashes: dict = field(default_factory=dict)
    """The phase at which the agent dies, by the number of the journal write."""
    kills: tuple = ()
    """The times at which it dies whatever it is doing."""
    stops: tuple = ()
    """The times at which it is asked to stop, as by SIGTERM."""
    full_at: int | None = None
    """The journal write from which the disk is full, until the agent has ended."""
    downtimes: tuple = (1.0,)
    outages: tuple = ()
    """When the broker goes away, and for how many seconds."""
    reboots: tuple = ()
    """Likewise for the robot, which forgets its ids."""
    has_boot: bool = True
    has_seq: bool = True
    has_will: bool = True
    nagging: bool = False
    careless: bool = False
    """The robot answers `cancelled` to a cancel for an id of which it has no record."""


def draw(seed):
    dice = Random(seed)

    def spells(counts, longest):
        return tuple(
            (dice.random() ** 2, dice.uniform(0.1, dice.choice(longest)))
            for _ in range(dice.choice(counts))
        )

    crashes, write = {}, 0
    for _ in range(dice.choice([0, 1, 2, 3, 5, 8])):
        write += dice.randint(1, dice.choice([2, 6, 15]))
        crashes[write] = dice.choice(PHASES)
    faults = Faults(
        seed,
        lost=dice.choice([0, 0.03, 0.1, 0.25]),
        doubled=dice.choice([0, 0.1, 0.3]),
        late=dice.choice([0, 0.1, 0.4]),
        latest=dice.choice([0.3, 2, 8]),
        crashes=crashes,
        kills=tuple(dice.random() for _ in range(dice.choice([0, 1, 2]))),
        downtimes=tuple(dice.uniform(0.01, dice.choice([0.2, 2, 2, 10, 80])) for _ in range(5)),
        outages=spells([0, 0, 1, 2], [1, 10, 10, 80]),
        reboots=spells([0, 0, 0, 1, 2], [1, 10]),
        has_boot=dice.random() < 0.65,
        has_seq=dice.random() < 0.65,
        has_will=dice.random() < 0.65,
        nagging=dice.random() < 0.3,
    )
    # One that forgets in silence and then says `cancelled` would simply be lying.
    careless = dice.random() < 0.3 and (faults.has_boot or not faults.reboots)
    stops = tuple(dice.random() ** 2 for _ in range(dice.choice([0, 0, 0, 0, 1, 2])))
    full_at = dice.randint(1, 30) if dice.random() < 0.1 else None
    return replace(faults, careless=careless, stops=stops, full_at=full_at)
