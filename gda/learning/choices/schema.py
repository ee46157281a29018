"""Its keys in the `learning` section."""

from gda.knowledge.specs import Spec


class ChoiceOptions(Spec):
    pass
