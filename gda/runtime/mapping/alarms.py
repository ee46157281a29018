"""Things to do at given times, with no clock of their own."""

import math
from collections.abc import Callable


class Alarms:
    def __init__(self) -> None:
        self._set: dict[object, tuple[float, Callable[[], None]]] = {}
        self.due = math.inf
        """It may be early, but is never late."""

    def set(self, key: object, time: float, ring: Callable[[], None]) -> None:
        """It replaces the one with the same key."""
        self._set[key] = time, ring
        self.due = min(self.due, time)

    def clear(self, key: object) -> None:
        self._set.pop(key, None)

    def ring(self, now: float) -> None:
        for key, alarm in list(self._set.items()) if self.due <= now else ():
            if alarm[0] <= now and self._set.get(key) is alarm:
                del self._set[key]
                alarm[1]()
        self.due = min([time for time, _ in self._set.values()], default=math.inf)
