"""The calendar of a year's recordings, by the date at each recording's station."""

import calendar
import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from django.db.models import Case, DateField, When
from django.db.models.functions import TruncDate
from django.template.defaultfilters import pluralize

from annotations.recordings.models import Collection

SHADES = 3


class Day(NamedTuple):
    """One cell of the calendar. Its fields are text already, since a template is slow to format a year's numbers."""

    number: str
    recordings: int = 0
    shade: str = ""
    title: str = ""
    query: str = ""
    chosen: bool = False


class Month(NamedTuple):
    number: int
    name: str
    recordings: int
    days: list[Day]
    """Its cells, from the Monday of its first week, with blanks before the first day."""


def local_day(collections: Sequence[Collection]) -> Case:
    """The date of a segment of these collections. One that is known to the second is read in its collection's zone."""
    zones = {zone: [each for each in collections if each.zone == zone] for zone in {x.zone for x in collections}}
    timed = (
        When(recording__collection__in=there, then=TruncDate("starts_at", tzinfo=zone)) for zone, there in zones.items()
    )
    return Case(When(starts_at=None, then="date"), *timed, output_field=DateField())


def months_of(year: int, recordings: Mapping[date, int], chosen: tuple[int | None, int | None]) -> list[Month]:
    """The months that have recordings. `chosen` is a month and a day."""
    most = max(recordings.values(), default=0)
    months = []
    for month in sorted({day.month for day in recordings}):
        weekday, length = calendar.monthrange(year, month)
        name, days = calendar.month_name[month], [Day("")] * weekday
        for day in range(1, length + 1):
            count = recordings.get(date(year, month, day), 0)
            shade = str(math.ceil(SHADES * count / most))
            title = f"{day} {name} {year}: {count:,} recording{pluralize(count)}"
            query = f"year={year}&month={month}&day={day}"
            days.append(Day(str(day), count, shade, title, query, (month, day) == chosen))
        months.append(Month(month, name, sum(day.recordings for day in days), days))
    return months
