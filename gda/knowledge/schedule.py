"""When a goal recurs: times of day, dates and intervals, in a time zone."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from typing import TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from gda.errors import WordingError, suggest
from gda.knowledge.words import as_number, as_seconds

Moment: TypeAlias = time | datetime | float
"""A time of day, a date and time, or seconds after the start of the run."""

DAY = 86400.0
_HOUR = 3600.0
_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?\s*([ap]m)?", re.IGNORECASE | re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


def read_zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        zones = sorted(available_timezones())
        cities = [zone for zone in zones if zone.casefold().endswith(f"/{name.casefold()}")]
        hint = f"; did you mean '{cities[0]}'?" if cities else suggest(name, zones)
        raise WordingError(f"no time zone is called '{name}'{hint}") from None


def read_moment(text: str, zone: tzinfo | None) -> Moment:
    try:
        if clock := _TIME.fullmatch(text):
            hour = int(clock[1])
            if clock[4] and not 1 <= hour <= 12:
                raise ValueError("with am or pm the hour is 1 to 12")
            hour = hour % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else hour
            return time(hour, int(clock[2]), int(clock[3] or 0))
        if _DATE.match(text):
            moment = datetime.fromisoformat(re.sub(r"[ T]+(\d):", r" 0\1:", text))
            if not 1971 <= moment.year < 3000:
                raise ValueError("the year is out of range")
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    except ValueError as error:
        raise WordingError(f"'{text}' is not a time: {error}") from None
    seconds = as_seconds(text) if as_number(text) is None else None
    if seconds is None:
        forms = "06:30, 2027-03-28 06:30, or for a time after the start 90min"
        raise WordingError(f"'{text}' is not a time; write {forms}")
    return seconds


def read_day(text: str) -> int:
    for number, day in enumerate(_WEEK):
        if len(text) >= 2 and day.startswith(text.lower()):
            return number
    raise WordingError(f"no day is called '{text}'{suggest(text, _WEEK)}")


@dataclass(frozen=True)
class Schedule:
    """With `at`, intervals over an hour follow the clock on the wall, so 06:00 stays 06:00.

    A time that the clock skips comes an hour later, and one that it repeats comes once.
    """

    at: tuple[Moment, ...]
    every: float | None
    days: frozenset[int]
    within: float | None
    zone: tzinfo | None
    """`None` is the machine's own."""

    @property
    def recurs(self) -> bool:
        return self.every is not None or any(isinstance(moment, time) for moment in self.at)

    def after(self, instant: float, start: float) -> float:
        """The first occurrence later than `instant`, in a run that began at `start`."""
        for _ in range(64):
            instant = min(self._following(moment, instant, start) for moment in self.at or (0.0,))
            if instant == math.inf or not self.days or self._local(instant).weekday() in self.days:
                return instant
            tomorrow = self._local(instant).date() + timedelta(days=1)
            instant = datetime.combine(tomorrow, time(), self.zone).timestamp() - 1e-3
        return math.inf

    def label(self, instant: float) -> str:
        return self._local(instant).strftime("%Y-%m-%d %H:%M:%S").removesuffix(":00")

    def _local(self, instant: float) -> datetime:
        return datetime.fromtimestamp(instant, self.zone)

    def _following(self, moment: Moment, instant: float, start: float) -> float:
        every = self.every
        if isinstance(moment, time):
            # The series begins with the first such time that the run can still keep.
            earliest = start - (self.within or 0)
            first = datetime.combine(self._local(earliest).date(), moment, self.zone)
            every = every or DAY
            moment = first + timedelta(days=every >= DAY and first.timestamp() < earliest)
            while every >= DAY and self.days and moment.weekday() not in self.days:
                moment += timedelta(days=1)
        origin = moment.timestamp() if isinstance(moment, datetime) else start + moment
        if origin > instant or every is None:
            return origin if origin > instant else math.inf
        by_wall = isinstance(moment, datetime) and every > _HOUR
        count = max(int((instant - origin) / every) - 1, 0)
        while True:
            if by_wall and isinstance(moment, datetime):
                candidate = (moment + timedelta(seconds=count * every)).timestamp()
            else:
                candidate = origin + count * every
            if candidate > instant:
                return candidate
            count += 1
