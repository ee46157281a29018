"""A template, ready to run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from gda.knowledge.formulas import Condition
from gda.knowledge.model import Call


@dataclass(frozen=True, eq=False)
class Choice:
    """An `if` or a `while`. The first `given` parameters are those of the choices around it."""

    condition: Condition
    given: int
    loops: bool
    body: tuple[Statement, ...]
    otherwise: tuple[Statement, ...] = ()


@dataclass(frozen=True, eq=False)
class Repeat:
    options: tuple[Statement, ...]


Statement: TypeAlias = Call | Choice | Repeat


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    steps: tuple[Statement, ...]
    reads: frozenset[str]
    """The variables that it mentions, those about the goal included."""
