"""Facts from another time or file, in the words of the model as it is now."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from gda.errors import WordingError
from gda.knowledge.model import Model
from gda.knowledge.state import MEMBER, State
from gda.knowledge.values import Json, to_json


def rows_of(state: State) -> list[list[Json]]:
    return [[" ".join(fact), to_json(value)] for fact, value in state.values.items()]


def state_of(rows: Sequence[Sequence[Json]], model: Model) -> State:
    """Without the facts that the model lacks."""
    vocabulary, state = model.vocabulary, model.vocabulary.new_state()
    state.update({tuple(key.split()): raw for key, raw in rows if key[0] == MEMBER})
    for key, raw in rows:
        with suppress(WordingError):
            fact = vocabulary.read_fact(key, state)
            state.set(fact, vocabulary.read_value(fact, raw, state))
    state.commit()
    return state
