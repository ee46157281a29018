"""Runs the explainers, and puts what they find into the trace."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from gda.cycle.detect import Discrepancy
from gda.cycle.events import Explained
from gda.cycle.explain import Cause, Explainer
from gda.cycle.rivalry import Rivalry
from gda.knowledge.values import to_json

if TYPE_CHECKING:
    from gda.cycle.core import Core

Finding: TypeAlias = tuple[Cause, int]
"""A cause, with the `seq` that it follows from."""
Inquiry: TypeAlias = Callable[[Discrepancy | None], Iterable[Finding]]
"""An explainer that follows the run: it is called in every cycle, and may sense and infer."""
InquiryKind: TypeAlias = Callable[["Core"], Inquiry]


class Explaining:
    def __init__(self, core: Core, explainer: Explainer, kinds: Iterable[InquiryKind]) -> None:
        self._core, self._explainer = core, explainer
        self.inquiries = [kind(core) for kind in kinds]
        self._rivalry = Rivalry(core.model) if core.model.preferences else None

    def __call__(self, discrepancy: Discrepancy | None) -> Iterator[Finding]:
        """Each cause, with the `seq` at which it was given."""
        state = self._core.beliefs.state
        if discrepancy:
            causes = self._explainer(discrepancy, state)
            if self._rivalry:
                causes = self._rivalry.preferred(list(causes), discrepancy, state)
            for cause in causes:
                yield self._announce(cause, discrepancy.seq)
        mark = state.mark()
        for inquiry in self.inquiries:
            for cause, seq in inquiry(discrepancy):
                yield self._announce(cause, seq)
        if state.mark() > mark:
            # What has been inferred or withdrawn may break any step, and not only the next.
            for goal in self._core.agenda.started:
                goal.sound_at = None

    def _announce(self, cause: Cause, seq: int) -> Finding:
        explained = Explained(cause.name, [to_json(arg) for arg in cause.args])
        return cause, self._core.out.emit(explained, seq)
