"""An action that is sent as an instant action."""

from __future__ import annotations

from gda.runtime.vda5050.job import Job, Outcome
from gda.runtime.vda5050.report import Report


class InstantJob(Job):
    """It is sent once, as a vehicle runs every copy. No cancel reaches it: its end is awaited."""

    topic = "instantActions"
    _gaps: int | None = None

    def needs_fresh_state(self) -> bool:
        """One that must have the vehicle to itself waits for a cancelled order to end."""
        return self.recipe.blocking == "HARD" or self.recipe.during is not None

    def send(self, report: Report) -> None:
        workings = self.workings
        if not (self.needs_fresh_state() and workings.is_occupied(self)):
            self._gaps = workings.contact.gaps
            self.note_sending(workings.channel.instant(self.vehicle_action()), report)

    def follow(self, report: Report) -> Outcome | None:
        self.seen |= report.action(self.id) is not None
        if self.seen:
            return None if report.is_doing(self.id) else self.by_status(report)
        if error := self.complaint(report):
            return self.not_done(f"the vehicle refused it: {error}")
        if not self.is_absent:
            return None
        # A finished one is listed only for a while, so only an unbroken run of states rules it out.
        if self._gaps == self.workings.contact.gaps:
            return self.never_arrived()
        return self.by_evidence("the vehicle does not list it")
