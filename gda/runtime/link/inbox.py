"""What waits for the agent: in the order of arrival, and within bounds however much arrives."""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Callable

from gda.cycle.events import MessageIgnored, RequestId, StopRequested
from gda.knowledge.values import Json
from gda.runtime.link.shedding import Shedding
from gda.runtime.link.thinning import Waiting, thin
from gda.runtime.transport import Delivery, Message

FLOOD = 1000
"""So many waiting messages are a flood,"""
BACKLOG, LAG = 100, 0.25
"""and so are this many, once the agent has been behind for this many seconds."""
MOST, MOST_BYTES = 5000, 32 * 2**20
MOST_GOALS, MOST_GOAL_BYTES = 2000, 16 * 2**20
_REPEATS = 16
_REMEMBERED = 12_000
_GOALS_TURN = Waiting(Message("goal", None), 0)


class Inbox:
    """Behind a backlog, goals wait apart and take turns, so that they hold up no alarm."""

    def __init__(self, refuse: Callable[[str, RequestId], None], wake: Callable[[], None]) -> None:
        self.shedding, self._refuse, self._wake = Shedding(self._put_first), refuse, wake
        self._waiting: deque[Waiting] = deque()
        self._goals: deque[Waiting] = deque()
        self._bytes = self._goal_bytes = 0
        self._left = 0
        """After the last thinning. The next waits for twice as much, which bounds their cost."""
        self._behind_since = 0.0
        self._ids: dict[str | int, None] = {}
        self.asked: deque[Json] = deque(maxlen=256)
        """The ids of the latest requests to the robot."""

    def __len__(self) -> int:
        return len(self._waiting)

    def append(self, delivery: Delivery, size: int = 0) -> None:
        waiting = self._waiting
        if type(delivery) is Message:
            if delivery.leaf == "goal" and self._divert(delivery, size):
                return
        elif isinstance(delivery, MessageIgnored) and not self.shedding.may_tell():
            return
        elif isinstance(delivery, StopRequested) and len(waiting) >= BACKLOG:
            self._put_first(delivery)
            return
        waiting.append(Waiting(delivery, size))
        self._bytes += size
        count = len(waiting)
        if count == BACKLOG and not self._left:
            self._behind_since = time.monotonic()
        if (count >= FLOOD and count >= 2 * self._left) or self._bytes > MOST_BYTES:
            self._shed()

    def popleft(self) -> Delivery:
        first = self._waiting.popleft()
        self._bytes -= first.size
        if first is _GOALS_TURN:
            first = self._goals.popleft()
            self._goal_bytes -= first.size
            if self._goals:
                self._waiting.append(_GOALS_TURN)
        if self._left:
            self._left = min(self._left, len(self._waiting))
        return first.delivery

    def review(self) -> None:
        """Call it now and then while there is a backlog: slow decisions make a flood of less."""
        behind = len(self._waiting) >= max(BACKLOG, 2 * self._left)
        if behind and time.monotonic() - self._behind_since > LAG:
            self._shed()

    def _put_first(self, delivery: Delivery) -> None:
        self._waiting.appendleft(Waiting(delivery, 0))
        self._wake()

    def _divert(self, goal: Message, size: int) -> bool:
        payload = goal.payload if isinstance(goal.payload, dict) else {}
        id_ = payload.get("id")
        if not ((type(id_) is int and abs(id_) < 2**63) or (type(id_) is str and len(id_) <= 200)):
            id_ = None
        # What has no size comes from the agent's own program, and not from the broker.
        if size and (len(self._goals) >= MOST_GOALS or self._goal_bytes + size > MOST_GOAL_BYTES):
            name = payload.get("name", payload.get("drop"))
            # What was let in once has its answer coming, and must not get another as well.
            if id_ in self._ids or not isinstance(name, str):
                self.shedding.count("ignored")
            else:
                self.shedding.count("refused")
                self._refuse(name[:200], id_)
            return True
        if id_ is not None:
            self._ids[id_] = None
            if len(self._ids) > 2 * _REMEMBERED:
                self._ids = dict.fromkeys(list(self._ids)[-_REMEMBERED:])
        if not self._goals and len(self._waiting) < BACKLOG and self._bytes + size < MOST_BYTES / 4:
            return False
        if not self._goals:
            self._waiting.append(_GOALS_TURN)
        self._goals.append(Waiting(goal, size))
        self._goal_bytes += size
        return True

    def _shed(self) -> None:
        before = len(self._waiting)
        useful = self._without_repeats()
        kept = thin(useful)
        spared = _within_bounds(kept)
        self._waiting = deque(spared)
        self._left, self._bytes = len(spared), sum(waiting.size for waiting in spared)
        self.shedding.count("ignored", before - len(useful))
        self.shedding.count("coalesced", len(useful) - len(kept))
        self.shedding.count("lost", len(kept) - len(spared))

    def _without_repeats(self) -> list[Waiting]:
        """Less what the agent would ignore, and all but the latest few of what sets a state."""
        awaited, useful = set(self.asked), []
        for waiting in self._waiting:
            if isinstance(message := waiting.delivery, Message) and message.leaf == "result":
                id_ = _field(message, "id")
                if not isinstance(id_, str) or id_ not in awaited:
                    continue
                if _field(message, "status") != "running":
                    awaited.remove(id_)
            useful.append(waiting)
        seen: Counter[object] = Counter()

        def is_recent(message: Delivery) -> bool:
            if not isinstance(message, Message) or message.leaf not in (
                "result",
                "control",
                "robot",
            ):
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


def _within_bounds(backlog: list[Waiting]) -> list[Waiting]:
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
