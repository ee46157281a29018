"""An answer as lines for a terminal, and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from gda.inspector import wording
from gda.inspector.chains import Link
from gda.knowledge.values import Json
from gda.runtime.story import printable

_LONGEST = 600


@dataclass
class Answer:
    """`str()` gives what `gda why` prints."""

    headline: str
    links: list[Link] = field(default_factory=list)
    clock: Callable[[float], str] = field(default=str, repr=False, compare=False)
    notes: list[str] = field(default_factory=list)
    """What the trace lacks."""

    def __str__(self) -> str:
        return "\n".join(map(plain, [self.headline, *self._lines()]))

    def as_json(self) -> dict[str, Json]:
        chain = []
        for link in self.links:
            label, text, _ = wording.tell(link)
            told = {"label": label, "text": text, "details": list(wording.details(link))}
            event = {k: v for k, v in link.event.items() if k not in wording.BULKY}
            chain.append(told | {"event": event} | ({"trace": link.trace} if link.trace else {}))
        return {"answer": self.headline, "chain": chain, "notes": self.notes}

    def _lines(self) -> Iterator[str]:
        places = [(f"{link.event['seq']}", self.clock(link.event["time"])) for link in self.links]
        widths = [max(map(len, column)) for column in zip(*places, strict=True)]
        trace = None
        for link, (seq, time) in zip(self.links, places, strict=True):
            if link.trace != trace:
                yield f"  in {trace}:" if (trace := link.trace) else "  after the restart:"
            label, text, _ = wording.tell(link)
            margin = f"  {seq:>{widths[0]}}  {time:>{widths[1]}}  {label:<9} "
            yield (margin + text).rstrip()
            yield from (" " * len(margin) + f"  {detail}" for detail in wording.details(link))


def plain(line: str) -> str:
    """One line, of a length that can be read, that cannot steer a terminal."""
    return printable(line if len(line) <= _LONGEST else line[:_LONGEST] + "...")
