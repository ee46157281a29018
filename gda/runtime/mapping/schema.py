"""The `mqtt` section of a knowledge file."""

from gda.knowledge.specs import Spec


class MappingSpec(Spec):
    pass
