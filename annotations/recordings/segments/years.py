"""Picking recordings and calls by year, where one tape may hold several."""

from functools import cached_property, reduce
from operator import or_

from django.db.models import Q

from annotations.recordings.models import Segment


class YearFilter:
    """Sound is of its segment's year or, if that is undated, of the year that its recording is filed under."""

    def __init__(self, year: int) -> None:
        self._year = year

    @cached_property
    def _apart(self) -> list[Segment]:
        return Segment.objects.filed_apart_from(self._year)

    @property
    def recordings(self) -> Q:
        """The condition for the recordings that have sound of the year."""
        return Q(year=self._year) | Q(pk__in={each.recording_id for each in self._apart})

    @property
    def calls(self) -> Q:
        """The condition for calls or boxes."""

        def inside(segments: list[Segment]) -> Q:
            spans = (Q(recording=x.recording_id, start_s__gte=x.start_s, start_s__lt=x.end_s) for x in segments)
            return reduce(or_, spans, Q())

        joining, leaving = ([x for x in self._apart if (x.year == self._year) == wanted] for wanted in (True, False))
        return (Q(recording__year=self._year) & ~inside(leaving)) | inside(joining)
