"""What is set to happen, in order."""

import heapq
import math
from itertools import count


class Timeline:
    """`time` is in seconds since the mission began, which was at the Unix time `origin`."""

    def __init__(self, origin):
        self.origin, self.time = origin, 0.0
        self._queue, self._numbers = [], count()

    def now(self):
        return self.origin + self.time

    wall_time = now

    def at(self, time, function, *arguments):
        heapq.heappush(self._queue, (time, next(self._numbers), function, arguments))

    def after(self, seconds, function, *arguments):
        self.at(self.time + seconds, function, *arguments)

    def due(self):
        return self._queue[0][0] if self._queue else math.inf

    def step(self):
        time, _, function, arguments = heapq.heappop(self._queue)
        self.time = max(self.time, time)
        function(*arguments)
