"""The `vda5050` section of a knowledge file."""

from gda.knowledge.specs import Spec


class VehicleSpec(Spec):
    pass
