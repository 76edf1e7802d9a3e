from datetime import date, timedelta

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from annotations.core.errors import UnusableFilter

PERIOD = ("first", "last")
"""The names of a period's days in an address."""
DAY_LIMITS = [MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(2199, 12, 31))]


def day_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, validators=DAY_LIMITS, widget=forms.DateInput({"type": "date"}))


def backwards(first: date | None, last: date | None) -> str:
    """What to say of a period that ends before it starts, or nothing of any other.

    >>> backwards(date(2024, 7, 5), date(2024, 7, 1))
    'A period cannot end (1 Jul 2024) before it starts (5 Jul 2024).'
    """
    if first and last and last < first:
        return f"A period cannot end ({last.day} {last:%b %Y}) before it starts ({first.day} {first:%b %Y})."
    return ""


def check_period(first: date | None, last: date | None) -> None:
    """Refuse an address's period if it ends before it starts."""
    if fault := backwards(first, last):
        raise UnusableFilter(fault, PERIOD)


def date_ticks(first: date, last: date, most: int) -> dict[date, str]:
    """Up to `most` round dates in a period, with their labels: days if it is short, or else first days of months.

    >>> list(date_ticks(date(2023, 11, 20), date(2024, 6, 1), 4).values())
    ['Jan 2024', 'Mar', 'May']
    >>> list(date_ticks(date(1987, 7, 14), date(2024, 7, 1), 4).values())
    ['1990', '2000', '2010', '2020']
    >>> list(date_ticks(date(2024, 6, 27), date(2024, 7, 16), 4).values())
    ['1 Jul 2024', '8 Jul', '15 Jul']
    """
    length = (last - first).days + 1
    days = [first + timedelta(n) for n in range(length)] if length <= 70 else []
    for of_month in (range(1, 32), range(1, 30, 2), (1, 8, 15, 22), (1, 15)):
        if 0 < len(ticks := [day for day in days if day.day in of_month]) <= most:
            return _labelled(ticks, "{0.day} {0:%b}")
    return month_ticks(first, last, most)


def month_ticks(first: date, last: date, most: int) -> dict[date, str]:
    """Up to `most` first days of months or of years in a period, with their labels."""
    months = range(12 * first.year + first.month - (first.day == 1), 12 * last.year + last.month)
    for step in (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12_000, 120_000):
        if len(steps := months[-months.start % step :: step]) <= most:
            break
    ticks = [date(month // 12, month % 12 + 1, 1) for month in steps] or [first]
    return _labelled(ticks, "{0:%b}") if step < 12 else {day: str(day.year) for day in ticks}


def _labelled(days: list[date], form: str) -> dict[date, str]:
    """Labels for some days, with the year on the first of each year."""
    firsts = {day.year: day for day in reversed(days)}
    return {day: form.format(day) + f" {day.year}" * (firsts[day.year] == day) for day in days}
