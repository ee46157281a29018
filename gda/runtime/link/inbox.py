"""What waits for the agent: in the order of arrival, and within bounds however much arrives."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable

from gda.cycle.events import MessageIgnored, RequestId, StopRequested
from gda.knowledge.values import Json
from gda.runtime.link.culling import MOST_BYTES, within_bounds, without_repeats
from gda.runtime.link.shedding import Shedding
from gda.runtime.link.thinning import Waiting, thin
from gda.runtime.transport import Delivery, Message

FLOOD = 1000
"""So many waiting messages are a flood,"""
BACKLOG, LAG = 100, 0.25
"""and so are this many, once the agent has been behind for this many seconds."""
MOST_GOALS, MOST_GOAL_BYTES = 2000, 16 * 2**20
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
        useful = without_repeats(self._waiting, self.asked)
        kept = thin(useful)
        spared = within_bounds(kept)
        self._waiting = deque(spared)
        self._left, self._bytes = len(spared), sum(waiting.size for waiting in spared)
        self.shedding.count("ignored", before - len(useful))
        self.shedding.count("coalesced", len(useful) - len(kept))
        self.shedding.count("lost", len(kept) - len(spared))
