"""What a link to a broker says of its own state."""

from __future__ import annotations

from gda.cycle.events.event import Line
from gda.cycle.events.inputs import Input


class LinkWarned(Input):
    """Something about the broker or its other clients needs a person's attention."""

    about: str
    """`delay`, `denied`, `flapping`, `rival` or `unheard`."""
    warning: str

    def tell(self) -> Line | None:
        return Line("warning", self.warning)


class MessagesShed(Input):
    """More arrived than the agent could take. The counts are since the last such event."""

    coalesced: int
    """Observations that later ones made up for."""
    ignored: int
    """Malformed, repeated or unawaited messages that were not traced one by one."""
    refused: int
    """Goals that were refused for want of room."""
    lost: int
    """Observations and results that were dropped, and that the agent now asks for again."""
    over: bool
    """The flood has ended."""

    def tell(self) -> Line | None:
        counts = [f"{n:,} {what}" for what, n in vars(self).items() if n and what != "over"]
        return Line("flood", ", ".join(counts + ["it is over"] * self.over))
