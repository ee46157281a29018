"""What a cycle is made of: one implementation of each phase, and its limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from gda.cycle.agenda import Selector
from gda.cycle.events import Entry
from gda.cycle.explain import Explainer
from gda.cycle.explaining import InquiryKind
from gda.cycle.formulate import Formulator
from gda.expectations.kinds import ExpectationKind
from gda.knowledge.state import State
from gda.planners.planner import Planner

if TYPE_CHECKING:
    from gda.cycle.core import Core

Follower: TypeAlias = Callable[[Sequence[Entry], State], None]
"""It is given the events of each step, and the beliefs afterwards."""

LONGEST_BACKOFF = 60.0
TRY_AGAIN_AFTER = 30.0
"""Seconds, for what must not be given up once its retries are spent."""


@dataclass(frozen=True)
class Phases:
    planner: Planner
    expectations: ExpectationKind
    explainer: Explainer
    formulator: Formulator
    selector: Selector | None
    """`None` goes by priority, motivators and deadlines."""
    inquiries: Sequence[InquiryKind]
    sketcher: Planner
    """For the quick plans by which goals are weighed. It has a state of its own."""
    followers: Sequence[Callable[["Core"], Follower | None]] = ()


@dataclass(frozen=True)
class Limits:
    """The `agent` section of a knowledge file documents these, and gives their defaults."""

    confirm: bool
    retries: int
    backoff: float
    patience: int
    budget: int
    silence: float
    hysteresis: float = 0.25
    damping: bool = True
    poll: float = 10

    def delay(self, failures: int) -> float:
        return float(min(self.backoff * 2 ** min(failures - 1, 30), LONGEST_BACKOFF))
