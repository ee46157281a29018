"""Its keys in the `learning` section."""

from gda.knowledge.specs import Spec, about


class MethodOptions(Spec):
    methods: bool = about(
        "Learn methods from plans: for the `tasks`, if any are declared, or else for goals.", False
    )
