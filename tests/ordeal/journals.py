"""The real journal, with the schedule's crashes and its full disk around each write."""

import resource
from contextlib import contextmanager, nullcontext

from gda.runtime.journal import Journal
from ordeal.faults import PHASES


@contextmanager
def full_disk():
    """The system refuses to write to any file, but for its first few bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


class Mortal(Journal):
    def __init__(self, stage, *place):
        super().__init__(*place)
        self._stage, self._life = stage, stage.life

    def write(self, rows):
        stage, life = self._stage, self._life
        if life.dead:
            return
        stage.writes += 1
        is_calm = stage.timeline.time >= stage.mission.span
        phase = None if is_calm else stage.faults.crashes.get(stage.writes)
        if not is_calm and stage.writes == stage.faults.full_at:
            life.disk_is_full = stage.record.was_stopped = True
            stage.fault("full disks")
        if phase == PHASES[0]:
            life.die(phase)
        with full_disk() if life.disk_is_full else nullcontext():
            super().write(rows)
        if phase == PHASES[1]:
            life.die(phase)
        elif phase == PHASES[2]:
            life.sends_left = 1 + (stage.faults.seed + stage.writes) % 2

    def after_sends(self):
        pass


class Late(Mortal):
    """Wrong on purpose: it commits a step after its messages have gone."""

    _waiting = ()

    def write(self, rows):
        self._waiting = (*self._waiting, rows)

    def after_sends(self):
        waiting, self._waiting = self._waiting, ()
        for rows in waiting:
            super().write(rows)


JOURNALS = {"sound": Mortal, "late": Late, "none": None}
"""The last two are there to show that the judge can fail."""
