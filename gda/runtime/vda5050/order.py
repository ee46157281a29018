"""An action that is sent as an order: a drive, an action on a node, or both."""

from __future__ import annotations

from gda.errors import WordingError
from gda.knowledge.model import Action
from gda.knowledge.syntax import free
from gda.knowledge.values import Args, Json
from gda.runtime.vda5050.floor import Spot
from gda.runtime.vda5050.job import TRIES, Job, Outcome, Workings
from gda.runtime.vda5050.report import Report


class OrderJob(Job):
    topic = "order"

    def __init__(self, workings: Workings, id_: str, action: Action, args: Args) -> None:
        super().__init__(workings, id_, action, args)
        beliefs, to = workings.port.beliefs, self.recipe.to
        self._from: Json = beliefs.get((workings.profile.reported["node"],))
        self._to: Json = to(beliefs, args) if to else self._from
        # The drive comes first, so having arrived is no proof of the action at the far end.
        for part in ("node", "between") if to else ():
            self.before.pop((workings.profile.reported.get(part, ""),), None)
        self._route: tuple[list[Json], list[Json]] = [], []
        self._tries = 0
        self._unbroken: tuple[int, int, str] | None = None
        self._cancel: str | None = None
        self._fault: str | None = None

    def impediment(self, report: Report) -> str | None:
        # A busy vehicle might join this order on to the one that it has.
        busy = None if self.workings.is_occupied(self) else report.busy
        return next(iter(report.obstacles().values()), busy)

    def send(self, report: Report) -> None:
        workings, recipe, here = self.workings, self.recipe, self.workings.floor.spot.node
        if workings.is_occupied(self):
            return
        if self._ends_what_lasts():
            return
        if here and self._from and here != self._from:
            raise WordingError(f"the vehicle is at {here}, and no longer at {self._from}")
        if recipe.to and self._to is None:
            raise WordingError("it is not known where to drive")
        self._from, self._to = here, self._to or here
        speed = recipe.max_speed(workings.port.beliefs, self.args) if recipe.max_speed else None
        actions = [self.vehicle_action()] if recipe.spec.type else []
        self._route = workings.floor.route(self.id, report, self._to, speed, actions)
        self._unbroken = workings.contact.restarts, workings.contact.gaps, report.order_id
        self._publish(report)

    def follow(self, report: Report) -> Outcome | None:
        if report.order_id == self.id:
            return self._on_board(report)
        if self.seen:
            return self._forgotten("the vehicle has lost the order, perhaps by restarting")
        if error := self.complaint(report):
            return self.not_done(f"the vehicle refused the order: {error}")
        if not self.is_absent:
            if self.stopping and not self.recalled and self._cancel is None:
                self._cancel = self.urge("cancelOrder", at_once=True)
            return None
        if self.recalled and _comes_before(report.order_id, self.id):
            return self.never_arrived()
        if not self._is_untouched(report):
            return self._forgotten("the vehicle has no record of the order")
        if self.stopping or self._tries == TRIES or report.obstacles():
            return self.not_done("the order never reached the vehicle")
        self._publish(report)
        return None

    def _publish(self, report: Report) -> None:
        self._tries += 1
        self.note_sending(self.workings.channel.order(self.id, *self._route), report)

    def _is_untouched(self, report: Report) -> bool:
        """The vehicle would remember having run it, and so will not run a second copy as well.

        It knows a copy only by its present `orderId`, which a restart may clear. If it had none
        before either, only an unbroken run of states shows that it did not restart.
        """
        if self._unbroken is None:
            return False
        contact, (restarts, gaps, earlier) = self.workings.contact, self._unbroken
        if (restarts, earlier) != (contact.restarts, report.order_id):
            return False
        return bool(earlier) or gaps == contact.gaps

    def _on_board(self, report: Report) -> Outcome | None:
        first, self.seen = not self.seen, True
        if report.busy and not self._fault:
            # A vehicle may keep its order through a fatal error, and then take nothing else.
            old = {error.error_type for error in self.old_errors}
            self._fault = next((str(e) for e in report.fatal if e.error_type not in old), None)
        if self._cancel and report.is_doing(self._cancel):
            return None
        if report.busy:
            if self.stopping or self._fault:
                # The first cancel may have overtaken the order.
                at_once = first or self._cancel is None
                self._cancel = self.urge("cancelOrder", at_once) or self._cancel
            return None
        outcome = self.by_status(report) if self.recipe.spec.type else self._by_arrival(report)
        if self._fault and outcome.status == "failed":
            return outcome._replace(reason=f"the vehicle has a fatal error: {self._fault}")
        return outcome

    def _by_arrival(self, report: Report) -> Outcome:
        # Sent back to its last node, it names that node from the start.
        named = report.last_node_id == self._to != self._from
        if named or self.workings.floor.spot == Spot(self._to):
            return Outcome("succeeded")
        why = self.complaint(report) or next(
            iter([*report.fatal, *report.obstacles().values()]), ""
        )
        return self.not_done(f"the order ended short of {self._to}{f': {why}' if why else ''}")

    def _forgotten(self, reason: str) -> Outcome:
        spot = self.workings.floor.spot
        if self.recipe.to and spot.node and spot != Spot(self._to):
            return self.not_done(reason)
        if self.recipe.spec.type:
            return self.by_evidence(reason)
        return Outcome("succeeded") if spot.node else self.not_done(reason)._replace(uncertain=True)

    def _ends_what_lasts(self) -> bool:
        """A vehicle takes no order while it charges, whoever had it start."""
        state = self.workings.facts.state()
        for recipe in self.workings.profile.recipes.values():
            during, stop = recipe.during, recipe.spec.stop
            if not (during and stop) or free(*during.parts):
                continue
            if during.holds(state, (None,) * len(during.params)):
                self.urge(stop)
                return True
        return False


def _comes_before(earlier: str, later: str) -> bool:
    """Whether both are ids from one run of the agent, and in that order."""
    (run, _, a), (other, _, b) = earlier.rpartition("-"), later.rpartition("-")
    numbered = all(n.isdecimal() and len(n) < 20 for n in (a, b))
    return bool(run) and run == other and numbered and int(a) < int(b)
