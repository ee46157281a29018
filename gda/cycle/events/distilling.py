"""What templates have made of a goal's steps."""

from __future__ import annotations

from gda.cycle.events.event import Event, Line


class TemplateLearned(Event):
    """The steps that achieved a goal were merged into a template, which now has so many `cases`."""

    goal: str
    template: str
    cases: int

    def tell(self) -> Line | None:
        return Line("learned", f"template {self.template} from {self.goal}; cases: {self.cases}")


class TemplateNotLearned(Event):
    """No template would have achieved this goal, and none could be learned from its steps."""

    goal: str
    reason: str

    def tell(self) -> Line | None:
        return Line("learned", f"no template from {self.goal}, as {self.reason}", routine=True)
