"""What to leave out of a backlog: first what is of no use, and then what is least missed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from gda.knowledge.values import Json
from gda.runtime.link.thinning import Waiting
from gda.runtime.transport import Delivery, Message

MOST, MOST_BYTES = 5000, 32 * 2**20
_REPEATS = 16
_REPEATING = ("result", "control", "robot")


def without_repeats(backlog: Iterable[Waiting], asked: Iterable[Json]) -> list[Waiting]:
    """Less what the agent would ignore, and all but the latest few of what sets a state."""
    awaited, useful = set(asked), []
    for waiting in backlog:
        if isinstance(message := waiting.delivery, Message) and message.leaf == "result":
            id_ = _field(message, "id")
            if not isinstance(id_, str) or id_ not in awaited:
                continue
            if _field(message, "status") != "running":
                awaited.remove(id_)
        useful.append(waiting)
    seen: Counter[object] = Counter()

    def is_recent(message: Delivery) -> bool:
        if not isinstance(message, Message) or message.leaf not in _REPEATING:
            return True
        kind: object = message.leaf, _field(message, "request") == "pause"
        if message.leaf == "result":
            if not message.payload.keys() <= {"id", "status", "seq", "time", "boot"}:
                return True
            kind = message.payload["id"]
        seen[kind] += 1
        return seen[kind] <= _REPEATS

    return [waiting for waiting in reversed(useful) if is_recent(waiting.delivery)][::-1]


def _field(message: Message, key: str) -> Json:
    return message.payload.get(key) if isinstance(message.payload, dict) else None


def within_bounds(backlog: list[Waiting]) -> list[Waiting]:
    """Down to half of each bound, oldest first among what is least missed."""
    count, size = len(backlog), sum(waiting.size for waiting in backlog)
    if count <= MOST / 2 and size <= MOST_BYTES * 0.75:
        return backlog
    worths = [(_worth(waiting.delivery), place) for place, waiting in enumerate(backlog)]
    dropped = set()
    for _, place in sorted(pair for pair in worths if pair[0]):
        if count <= MOST / 2 and size <= MOST_BYTES / 2:
            break
        dropped.add(place)
        count, size = count - 1, size - backlog[place].size
    return [waiting for place, waiting in enumerate(backlog) if place not in dropped]


def _worth(delivery: Delivery) -> int:
    """0 for what is never dropped. A survey brings back all but a `forget`."""
    if not isinstance(delivery, Message) or delivery.leaf == "goal":
        return 0
    if delivery.leaf == "observe":
        plain = _field(delivery, "facts") and not _field(delivery, "objects")
        return 3 if _field(delivery, "forget") else 2 if plain else 1
    return 1 if _field(delivery, "status") == "running" else 4
