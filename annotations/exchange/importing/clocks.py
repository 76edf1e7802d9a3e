"""Rows that give a date and a time of day: reading those, and finding the recording that holds each."""

import re
from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.utils.dateparse import parse_datetime

from annotations.core.errors import Refused
from annotations.recordings.deployments.timeline import PLACE_FIELDS, SEAM_S, TimelineFile
from annotations.recordings.models import RecordingQuerySet, Segment

DATED = re.compile(r"(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?:[T ]+(.+))?")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
NAMED_MONTH = re.compile(rf"(\d\d?)?[- ]?({'|'.join(MONTHS)})[a-z]*\.?(?: (\d\d?))?[-, ]+(\d{{4}}),?", re.IGNORECASE)
TIME_OF_DAY = re.compile(r"(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(.*)", re.IGNORECASE)


def in_figures(text: str) -> str:
    """
    >>> in_figures("14-Jul-2021 9:15"), in_figures("July 14, 2021"), in_figures("9:15")
    ('2021-7-14 9:15', '2021-7-14', '9:15')
    """
    if found := NAMED_MONTH.match(text):
        return f"{found[4]}-{MONTHS.index(found[2].lower()) + 1}-{found[1] or found[3]}{text[found.end() :]}"
    return text


class Calendar:
    """How one file writes its dates, which settles whether 03/07/2021 is in March or in July."""

    def __init__(self) -> None:
        self._day_first: set[bool] = set()

    def learn(self, text: str) -> None:
        if (found := DATED.fullmatch(text)) and int(found[1]) <= 31:
            self._day_first |= {first for first, number in ((True, found[1]), (False, found[3])) if int(number) > 12}

    def read(self, text: str, *, utc: bool) -> datetime:
        """The date and time in a text. It has no zone unless the text states one, or `utc` does.

        >>> str(Calendar().read("3.7.2021 9:15:30 PM", utc=False)), str(Calendar().read("2021/7/3 9:15 UTC", utc=False))
        ('2021-07-03 21:15:30', '2021-07-03 09:15:00+00:00')
        """
        found = DATED.fullmatch(text)
        if found and (time := TIME_OF_DAY.fullmatch(found[5] or "")):
            hour = int(time[1]) % 12 + 12 * (time[3].lower() == "pm") if time[3] else int(time[1])
            zone = "Z" if time[4].upper() in ("UTC", "GMT") or (utc and not time[4]) else time[4]
            with suppress(ValueError):
                if (at := parse_datetime(f"{self._day(found)} {hour}{time[2]}{zone}")) and 1900 <= at.year < 2200:
                    return at
        raise Refused(f"“{text}” is not a date and time such as 2021-07-14 09:15:30, or that with Z or -07:00")

    def _day(self, found: re.Match[str]) -> str:
        first, _, second, last = found.groups()[:4]
        if len(first) == 4 or len(last) < 4:
            return f"{first}-{second}-{last}"
        return f"{last}-{second}-{first}" if self.is_day_first(found) else f"{last}-{first}-{second}"

    def is_day_first(self, found: re.Match[str]) -> bool:
        """Whether a `DATED` that ends with its year starts with its day. It is refused if the file does not tell."""
        first, mark, second = found.groups()[:3]
        orders = {True} if mark == "." or int(first) == int(second) else self._day_first
        if len(orders) != 1:
            raise Refused(f"“{found[0]}” could have its day or its month first; write it as year-month-day")
        return True in orders


class Heard(NamedTuple):
    recording: int
    channel: int
    start_s: float
    speed: float


class _Source(NamedTuple):
    station: str
    collection: str
    zone: str

    def __str__(self) -> str:
        return f"{self.station or 'no station'} in {self.collection}"


class ClockFinder:
    """Finds the recording at a clock time.

    It reads every station's timeline at once, since a table may ask very often.
    """

    def __init__(self, recordings: RecordingQuerySet) -> None:
        timed = Segment.objects.timed().filter(recording__in=recordings)
        of_station = ("stations__channel", "stations__station__name", "stations__station__time_zone")
        rows = timed.order_by("starts_at", "recording_id", "-stations__channel").values_list(
            "recording", *of_station, "recording__collection__name", "recording__collection__time_zone", *PLACE_FIELDS
        )
        self._pieces: dict[_Source, list[TimelineFile]] = defaultdict(list)
        for pk, channel, station, zone, collection, usual_zone, *place in rows.iterator():
            piece = TimelineFile.of(pk, channel or 1, *place)
            self._pieces[_Source(station or "", collection, zone or usual_zone)].append(piece)
        self._reach = {source: list(accumulate((x.end for x in each), max)) for source, each in self._pieces.items()}

    def find(self, at: datetime, station: str = "", recording: int | None = None, channel: int | None = None) -> Heard:
        """The recording and offset at a clock time. A time with no zone is read on each station's own clock."""
        sources = [each for each in self._pieces if station.casefold() in ("", each.station.casefold())]
        if not sources:
            raise Refused(f"no recording {f'at a station named {station} ' * bool(station)}has a start time")
        found = {each: heard for each in sources if (heard := self._at(each, at, recording))}
        found = {each: heard for each, heard in found.items() if heard.channel == channel} or found
        when = at.isoformat(" ", "seconds")
        if not found:
            where = f" at {sources[0].station}" if len(sources) == 1 and sources[0].station else ""
            gap = "is outside the recording" if recording else f"falls in a gap: nothing was recorded{where} then"
            raise Refused(f"{when} {gap}")
        if len(found) > 1:
            places = " and ".join(map(str, list(found)[:5]))
            raise Refused(f"{when} was recorded at {places}; choose the station or the collection")
        return next(iter(found.values()))

    def _at(self, source: _Source, at: datetime, recording: int | None) -> Heard | None:
        local = at if at.tzinfo else at.replace(tzinfo=ZoneInfo(source.zone))
        times = {local.replace(fold=fold).astimezone(UTC).timestamp() for fold in (0, 1)}
        found = [heard for time in times if (heard := self._holding(source, time, recording))]
        if len(found) > 1:
            raise Refused(f"the clocks of {source.zone} changed at {at}; give its offset, or the time in UTC")
        return found[0] if found else None

    def _holding(self, source: _Source, time: float, recording: int | None) -> Heard | None:
        pieces, reach = self._pieces[source], self._reach[source]
        later = place = bisect_right(pieces, time, key=lambda piece: piece.start)
        while place and reach[place - 1] > time:
            place -= 1
            if (piece := pieces[place]).end > time and recording in (None, piece.recording):
                return Heard(piece.recording, piece.channel, round(piece.clock.time_s(time), 6), piece.speed)
        # Names round to the second, so a time can fall between two files that follow each other.
        if 0 < later < len(pieces) and pieces[later].start - reach[later - 1] <= SEAM_S and not recording:
            piece = pieces[later]
            return (
                Heard(piece.recording, piece.channel, piece.start_s, piece.speed) if reach[later - 1] <= time else None
            )
        return None
