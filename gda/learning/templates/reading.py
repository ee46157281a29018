"""The learner that `templates: true` switches on."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from gda.knowledge.model import Model
from gda.learning.learner import LearnerKind
from gda.learning.templates.learner import TemplateLearner
from gda.learning.templates.schema import TemplateOptions


def read_learners(
    spec: TemplateOptions, document: Mapping[str, Any], model: Model
) -> Iterator[LearnerKind]:
    if spec.templates:
        yield partial(TemplateLearner, model)
