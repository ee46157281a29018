"""The learner that `learning.methods` switches on."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from gda.knowledge.model import Model
from gda.learning.learner import LearnerKind
from gda.learning.methods.learner import MethodLearner
from gda.learning.methods.schema import MethodOptions


def read_learners(
    spec: MethodOptions, document: Mapping[str, Any], model: Model
) -> Iterator[LearnerKind]:
    if spec.methods:
        yield partial(MethodLearner, model)
