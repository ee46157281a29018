"""Worlds, what the operator asks for in each, and what must come of it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import gda
from gda.simulation.world import World

WORLDS = Path(__file__).parent / "worlds"
SETTLING = 400
"""Seconds in which to finish, once no new fault begins."""


@dataclass(frozen=True)
class Want:
    steps: tuple = ()
    """Each is to run once, unless its action is `repeatable`."""
    facts: dict = field(default_factory=dict)
    times: int = 1
    """How many goals have names that begin like this: a schedule's occurrences."""
    ends: str = "achieved"

    @property
    def is_kept(self):
        return self.ends == "maintained"

    def lacks(self, world):
        return {k: v for k, v in self.facts.items() if world.state.get(tuple(k.split())) != v}


def does(*steps, times=1, **more):
    return Want(steps, times=times, **more)


@dataclass(frozen=True, eq=False)
class Mission:
    name: str
    goals: dict
    orders: tuple = ()
    """The time, leaf and payload of each of the operator's requests."""
    span: float = 40
    """Seconds for which faults go on."""
    settling: float = SETTLING
    owes: dict = field(default_factory=dict)
    """For a step, the `finally` step that undoes it. Only after that may it be taken again."""
    waits: dict = field(default_factory=dict)
    """For such a pair, the seconds that are to lie between them."""
    urgent: tuple = ()
    """The actions of aborts and `finally`, which a halt does not hold back."""
    aborts: tuple = ()
    scenario: dict | None = None

    @cached_property
    def source(self):
        own = WORLDS / f"{self.name}.yaml"
        return own if own.exists() else self.name

    @cached_property
    def knowledge(self):
        return gda.load(self.source)

    @cached_property
    def _scenario(self):
        return gda.Simulator(0, self.scenario).world(self.knowledge).scenario

    def world(self, seed):
        world = World(self.knowledge.model, self._scenario, seed)
        # The objects that an order brings are real, though the robot never speaks of them.
        for _, _, payload in self.orders:
            for type_, names in payload.get("objects", {}).items():
                for name in names:
                    world.model.vocabulary.add_object(world.state, name, type_)
        return world

    @property
    def end(self):
        return self.span + self.settling

    @cached_property
    def allowance(self):
        return Counter(s for want in self.goals.values() for s in want.steps * want.times)

    def key_of(self, name):
        return next((key for key in self.goals if f"{name} ".startswith(f"{key} ")), None)

    def wanted_by(self, name):
        return self.goals.get(self.key_of(name), Want()).steps

    def is_blind(self, step):
        """Nothing that the robot can report shows whether it has run."""
        model = self.knowledge.model
        written = model.actions[step.split()[0]].effects.writes
        return all(model.vocabulary.variables[name].internal for name in written)

    def timeout_of(self, step):
        return self.knowledge.model.actions[step.split()[0]].timeout

    def is_repeatable(self, step):
        return self.knowledge.model.actions[step.split()[0]].repeatable is True

    def is_unrepeatably_blind(self, step):
        return self.is_blind(step) and not self.is_repeatable(step)

    def is_urgent(self, step):
        return step.split()[0] in self.urgent


def order(time, name, **goal):
    return time, "goal", {"name": name, **goal}


def control(time, request):
    return time, "control", {"request": request}


def _treats(patient):
    return does(f"dose {patient}", f"chime {patient}", f"chart {patient}")


PHARMACY = Mission(
    "pharmacy",
    {
        "first": _treats("ann"),
        "second": _treats("bob"),
        "urgent": _treats("cy"),
        "jug": does("pour", "pour", "pour", "seal", facts={"level": 3, "sealed": True}),
    },
    (
        order(0.5, "second", task="treat bob"),
        order(1, "jug", task="fill"),
        order(3.5, "urgent", task="treat cy", priority=5),
    ),
)

VALVES = Mission(
    "valves",
    {
        "feed": does("pump-on", "inject", "stir", "dash", "pump-off", facts={"injected": 1}),
        "a": does("open a", "close a"),
        "b": does("open b", "close b"),
    },
    (order(1, "a", task="soak a"), order(2, "b", task="soak b")),
    owes={"open a": "close a", "open b": "close b", "pump-on": "pump-off", "stir": "rinse"},
    waits={("open a", "close a"): 3, ("open b", "close b"): 3},
    urgent=("close", "pump-off", "rinse"),
)

PRESS = Mission(
    "press",
    {
        "slow": does("stamp p1", "pack p1", facts={"stamps p1": 1}),
        "rush": does("stamp p2", "pack p2", facts={"stamps p2": 1}),
        "guard": Want(facts={"shut": True}, ends="maintained"),
    },
    (
        order(0.5, "guard", maintain="shut", priority=3),
        order(4, "rush", task="make p2", priority=2),
    ),
    owes={"clamp p1": "release p1", "clamp p2": "release p2"},
    urgent=("release",),
)

KITCHEN = Mission(
    "kitchen",
    {
        "dinner": does("chop", "boil", "salt", "lay", "wipe", "serve", facts={"served": True}),
        "labels": does("label j1", "label j2"),
    },
    (order(2, "labels", achieve="forall $j labelled $j"),),
)

CELL = Mission(
    "cell",
    {"batch": does("weld s1", "weld s2", "weld s3"), "extra": does("weld s4")},
    (
        control(1.5, "pause"),
        order(2, "extra", task="weld s4"),
        control(4, "resume"),
        control(150, "resume"),
        control(250, "resume"),
    ),
    owes={"gas-on": "gas-off"},
    urgent=("brake", "vent", "gas-off"),
    aborts=("vent",),
)

LOBBY = Mission(
    "lobby",
    {
        "too-hot": does("sound"),
        "welcome guest1": does("greet guest1"),
        "welcome guest2": does("greet guest2"),
        "post": does("deliver letter7 east"),
    },
    (
        order(
            3,
            "post",
            task="post letter7",
            objects={"letter": ["letter7"]},
            facts={"address letter7": "east"},
        ),
    ),
)

BARN = Mission(
    "barn",
    {
        "meals": does("feed", times=3),
        "once": does("ring"),
        "milking daisy": does("milk daisy", facts={"pails daisy": 1}),
        "milking bella": does("milk bella", facts={"pails bella": 1}),
    },
)

RELAYS = Mission(
    "relays",
    {
        "first": does("chime ann", "dose ann"),
        "jug": does("pour", "pour", "seal", facts={"level": 2, "sealed": True}),
        "urgent": does("chime bob", "dose bob"),
        "a": does("open a", "close a"),
        "b": does("open b", "close b"),
    },
    (
        order(1, "jug", task="fill"),
        order(3.5, "urgent", task="treat bob", priority=5),
        order(25, "a", task="soak a"),
        order(26, "b", task="soak b"),
    ),
    span=50,
    settling=900,
    owes={"open a": "close a", "open b": "close b"},
    urgent=("close",),
)

COURIER = Mission("courier", {"deliver-sample": Want(facts={"at sample lab": True})}, span=60)

GREENHOUSE = Mission(
    "greenhouse",
    {"morning": Want()},
    span=900,
    settling=1500,
    owes={f"open-valve {bed}": f"close-valve {bed}" for bed in ("tomatoes", "herbs")},
    urgent=("close-valve",),
    scenario={
        "start": "2027-03-25 05:59:50",
        "surprises": [{"at": "4min", "set": ["temperature = 33"]}],
        "expect": {"always": ["(count $b open $b) <= 1"], "at_end": ["venting"]},
    },
)

WAREHOUSE = Mission(
    "warehouse",
    {"order 1": does("pick pallet1", facts={"place pallet1": "A5"})},
    span=60,
    settling=600,
    scenario={
        "surprises": [
            {
                "at": "1s",
                "add": {"p": "pallet"},
                "set": ["place $p = B5"],
                "goal": {"achieve": ["place $p = A5"]},
            }
        ]
    },
)

SURVEY = Mission(
    "survey",
    {
        "cover": does(*[f"scan w{number}" for number in range(1, 7)]),
        "come-home": Want(facts={"position": "home", "submerged": False, "surveyed w6": True}),
    },
    tuple(control(time, "resume") for time in (900, 1700)),
    span=1500,
    settling=12_000,
    urgent=("surface",),
)

OWN = (PHARMACY, VALVES, PRESS, KITCHEN, CELL, LOBBY, BARN, RELAYS)
BUNDLED = (COURIER, GREENHOUSE, WAREHOUSE, SURVEY)
