"""Picking recordings and calls by year, where one tape may hold several."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, reduce
from operator import or_

from django.db.models import Q

from annotations.recordings.models import RecordingQuerySet, Segment
from annotations.recordings.models.segments import filed_apart


def calls_in(segments: Iterable[Segment]) -> Q:
    """The condition for the calls or boxes that start in any of some segments. With none, it is no condition."""
    return reduce(
        or_, (Q(recording=x.recording_id, start_s__gte=x.start_s, start_s__lt=x.end_s) for x in segments), Q()
    )


def other_years(recordings: RecordingQuerySet) -> Counter[int | None]:
    """For each year, how many of some recordings have sound of it but are filed under another."""
    apart = {(each.recording_id, each.year) for each in filed_apart()}
    if not apart:
        return Counter()
    among = set(recordings.filter(pk__in={pk for pk, _ in apart}).values_list("pk", flat=True))
    return Counter(year for pk, year in apart if pk in among)


class YearFilter:
    """Sound is of its segment's year or, if that is undated, of the year that its recording is filed under."""

    def __init__(self, year: int, last_year: int | None = None) -> None:
        self._first, self._last = year, year if last_year is None else last_year

    def _holds(self, year: int | None) -> bool:
        return year is not None and self._first <= year <= self._last

    @cached_property
    def _apart(self) -> list[Segment]:
        return [x for x in filed_apart() if self._holds(x.year) != self._holds(x.recording.year)]

    @property
    def mixed_recordings(self) -> set[int]:
        """The ids of those whose filed year does not settle which of their calls are wanted."""
        return {each.recording_id for each in self._apart}

    @property
    def recordings(self) -> Q:
        """The condition for the recordings that have sound of the years."""
        return Q(year__gte=self._first, year__lte=self._last) | Q(pk__in=self.mixed_recordings)

    @property
    def calls(self) -> Q:
        """The condition for calls or boxes."""
        joining, leaving = ([x for x in self._apart if self._holds(x.year) == wanted] for wanted in (True, False))
        filed = Q(recording__year__gte=self._first, recording__year__lte=self._last)
        return (filed & ~calls_in(leaving)) | calls_in(joining)
