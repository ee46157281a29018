"""What cases say of an action's outcome."""

from __future__ import annotations

from gda.cycle.events.event import Event, Line
from gda.knowledge.values import Json, show


class OutcomeOrdinary(Event):
    """The model did not foresee this outcome, but similar `cases` do, so it is no discrepancy."""

    step: str
    fact: str | None
    observed: Json
    probability: float
    cases: int

    def tell(self) -> Line | None:
        odds = f"probability {self.probability:g} by {self.cases} cases"
        said = f"{self.fact} is {show(self.observed)} after {self.step}: {odds}"
        return Line("ordinary", said, routine=not isinstance(self.observed, bool | str))


class OutcomeImprobable(Event):
    """Similar `cases` make this outcome improbable. With no `fact`, it is that the step failed."""

    step: str
    fact: str | None
    observed: Json
    probability: float
    cases: int
    expected: Json

    def tell(self) -> Line | None:
        said = f"{self.fact} is {show(self.observed)} after" if self.fact else "the failure of"
        odds = f"probability {self.probability:g} by {self.cases} cases"
        return Line("unlikely", f"{said} {self.step}: {odds}")


class OutcomeAccepted(Event):
    """An improbable outcome came so many `times` that it is trusted; older cases may go."""

    action: str
    outcome: str
    times: int
    forgotten: int

    def tell(self) -> Line | None:
        said = f"{self.action} has had this effect on {self.outcome} {self.times} times"
        return Line(
            "learned", said + f"; forgot {self.forgotten} older cases" * bool(self.forgotten)
        )


class CasesForgotten(Event):
    """An action's cases were over `capacity`, so those seen longest ago have gone."""

    action: str
    cases: int

    def tell(self) -> Line | None:
        return Line("forgot", f"the {self.cases} oldest cases of {self.action}", routine=True)
