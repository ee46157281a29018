"""What is learned from: recorded runs, and problems with their plans."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gda.cycle.events import Entry
from gda.knowledge.model import Action, Model, Work
from gda.knowledge.state import State
from gda.knowledge.values import Args

Moment: TypeAlias = tuple[Sequence[Entry], State]
"""An input with all that the agent made of it, and its beliefs afterwards, which will change."""


@dataclass(frozen=True)
class Recording:
    name: str
    moments: Callable[[], Iterator[Moment]]


@dataclass(frozen=True)
class Example:
    """A problem, and steps that solve it."""

    name: str
    model: Model
    """The learner's, or one with the same actions and other objects."""
    start: State
    wanted: Sequence[tuple[Work, Args]]
    steps: Sequence[tuple[Action, Args]]


Episode: TypeAlias = Recording | Example
