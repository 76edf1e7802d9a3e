"""A start that is shown and exported as no more exact than it is known."""

import datetime as dt
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from django.db import models

from annotations.core.errors import Refused

_DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", re.ASCII)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*", re.ASCII)

SLOWEST, FASTEST = 0.25, 4.0
"""The limits of a segment's speed."""


class Precision(models.TextChoices):
    SECOND = "second"
    DAY = "day"
    MONTH = "month"
    YEAR = "year"
    UNKNOWN = "", "Not known"


class StartSource(models.TextChoices):
    FILE = "file", "as the file states it"
    PERSON = "person", "set or shifted by a person"
    TYPED = "typed", "typed in for one segment, or read from a logbook"
    UNCHECKED = "unchecked", "stored by a release that read fewer names and headers"


class FileClock(NamedTuple):
    """Converts between a segment's times in its file and on the clock, which is in seconds since 1970.

    >>> clock = FileClock(start=1000, start_s=60, speed=1.5)
    >>> clock.at(70), clock.time_s(1015)
    (1015.0, 70.0)
    """

    start: float
    start_s: float = 0
    speed: float = 1

    def at(self, time_s: float) -> float:
        return self.start + (time_s - self.start_s) * self.speed

    def time_s(self, at: float) -> float:
        return self.start_s + (at - self.start) / self.speed


@dataclass(frozen=True)
class StartOrigin:
    """How a stored start was arrived at. These are the `Segment` fields of the same names."""

    start_is_local: bool
    start_zone: str
    start_source: str
    drift_s: float | None
    piece_offset_s: float | None


@dataclass(frozen=True)
class Start:
    """When some sound began: a moment, a day, a month, a year or nothing.

    >>> [str(Start.parse(text)) for text in ("1987-08-12T14:05Z", "1987-08-15", "1987-09", "1987", "")]
    ['12 Aug 1987, 14:05:00 UTC', '15 Aug 1987', 'Sep 1987', '1987', 'Undated']
    """

    precision: str = Precision.UNKNOWN
    moment: dt.datetime | None = None
    """Only where it is known to the second. One without a zone is on the station's clock."""
    date: dt.date | None = None
    """At the station. For a month or a year, its first day."""
    origin: StartOrigin | None = field(default=None, compare=False)
    """A stored start has this, so that it stays as it is while the rest of its segment changes."""

    @classmethod
    def at(cls, moment: dt.datetime) -> Self:
        return cls(Precision.SECOND, moment, moment.date())

    @classmethod
    def on(cls, date: dt.date, precision: str = Precision.DAY) -> Self:
        month, day = 1 if precision == Precision.YEAR else date.month, date.day if precision == Precision.DAY else 1
        return cls(precision, None, dt.date(date.year, month, day))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read ISO 8601 as far as it goes, or raise `Refused`."""
        if not (text := text.strip()):
            return cls()
        with suppress(ValueError):
            if found := _DATE.fullmatch(text):
                precision = Precision.DAY if found[3] else Precision.MONTH if found[2] else Precision.YEAR
                return cls.on(dt.date(*map(int, found.groups("1"))), precision)
            if _MOMENT.fullmatch(text):
                return cls.at(dt.datetime.fromisoformat(text))
        raise Refused(f"“{text[:50]}” is no start. Give it as 1987-08-12 14:05, 1987-08-12, 1987-08 or 1987.")

    def __bool__(self) -> bool:
        return self.date is not None

    def __str__(self) -> str:
        if self.date is None:
            return "Undated"
        if self.precision == Precision.YEAR:
            return str(self.date.year)
        if self.precision == Precision.MONTH:
            return f"{self.date:%b %Y}"
        return f"{self.date.day} {self.date:%b %Y}" + (f", {self.moment:%H:%M:%S %Z}".rstrip() if self.moment else "")

    @property
    def iso_date(self) -> str:
        """The date as far as it is known, such as 1987-09."""
        length = 4 if self.precision == Precision.YEAR else 7 if self.precision == Precision.MONTH else 10
        return self.date.isoformat()[:length] if self.date else ""

    @property
    def iso_utc(self) -> str:
        """The moment in UTC to the millisecond, or nothing where only a date is known."""
        if self.moment is None:
            return ""
        return self.moment.astimezone(dt.UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def isoformat(self) -> str:
        """The form that `parse` reads."""
        return self.moment.isoformat() if self.moment else self.iso_date

    @property
    def last_date(self) -> dt.date | None:
        """The last day on which it may have been."""
        if self.date is None or self.precision in (Precision.SECOND, Precision.DAY):
            return self.date
        later = self.date + dt.timedelta(366 if self.precision == Precision.YEAR else 31)
        return later.replace(day=1) - dt.timedelta(1)
