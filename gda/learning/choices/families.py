"""The terms that a model of values starts with."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product

from gda.learning.choices.questions import Question, is_background
from gda.learning.choices.regression import Term

CONTEXT = "(context)"
_MOST_TERMS = 320


def families(options: int, questions: Sequence[Question]) -> Iterator[list[Term]]:
    """Each feature's effects: alone, on each option, and on each option in each context.

    The columns are the options, and then the questions.
    """
    picks, asked = list(range(options)), dict[str, list[int]]()
    for column, question in enumerate(questions, options):
        asked.setdefault(question.feature, []).append(column)
    contexts = asked.pop(CONTEXT, [])
    own = [columns for feature, columns in asked.items() if not is_background(feature)]
    if options * sum(map(len, own)) > _MOST_TERMS / 2:
        own = []  # Of so many, most mean nothing. Splits find those that do.
    shapes = [[picks], [contexts], [picks, contexts], *[[picks, columns] for columns in own]]
    shapes += [[columns] for columns in asked.values()]
    shapes += [[picks, contexts, columns] for columns in own]
    room = _MOST_TERMS
    for shape in shapes:
        if 0 < (size := math.prod(map(len, shape))) <= room:
            room -= size
            yield [Term((column, True) for column in row) for row in product(*shape)]
