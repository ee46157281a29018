"""Its keys in the `learning` section."""

from gda.knowledge.specs import Spec, about


class TemplateOptions(Spec):
    templates: bool = about("Learn templates from plans, and try them before search.", False)
