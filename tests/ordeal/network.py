"""A broker and the wires around it, which lose, double, delay and reorder messages."""

from random import Random

LATENCY = 0.002


class Network:
    def __init__(self, faults, timeline, record, calm_from):
        self._faults, self._timeline, self._record = faults, timeline, record
        self._dice, self._calm_from = Random(f"network {faults.seed}"), calm_from
        self._last_in_order = 0.0
        self.outages = 0

    def carry(self, arrive, *message, in_order=False, once=False, latest=None):
        """`in_order` messages may be late, but do not overtake each other."""
        faults, timeline, counts = self._faults, self._timeline, self._record.faults
        if self.outages or self._happens(faults.lost):
            counts["messages lost"] += 1
            return
        copies = 2 if not once and self._happens(faults.doubled) else 1
        counts["messages doubled"] += copies - 1
        for _ in range(copies):
            time = timeline.time + LATENCY
            if self._happens(faults.late):
                counts["messages late"] += 1
                time += self._dice.uniform(0, min(faults.latest, latest or faults.latest))
            if in_order:
                time = self._last_in_order = max(time, self._last_in_order)
            timeline.at(time, self._arrive, arrive, message)

    def _arrive(self, arrive, message):
        if self.outages:
            self._record.faults["messages lost"] += 1
        else:
            arrive(*message)

    def _happens(self, chance):
        return self._timeline.time < self._calm_from and self._dice.random() < chance
