"""Presence and encounters for scripts: the commands' rows, with the pages' rights and filters."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any

from django import forms
from django.http import QueryDict
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.core.errors import Refused
from annotations.core.paging import Key, KeyPagination
from annotations.presence.encounters.counting import sorting_time
from annotations.presence.encounters.evidence import Repertoires
from annotations.presence.encounters.views import EncounterChoice
from annotations.presence.forms import PresenceChoice
from annotations.presence.hours.extents import Extent, extents
from annotations.presence.hours.places import HOUR_S, StationInCollection
from annotations.presence.hours.series import HourState, midnight
from annotations.presence.rows import Row, StationPresence, encounter_row
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Collection, Station

WHERE_AND_WHEN = [
    OpenApiParameter("station", description="Its id or its name."),
    OpenApiParameter("collection", description="Its id or its name."),
    OpenApiParameter("first", OpenApiTypes.DATE, description="The first day, on the station's calendar."),
    OpenApiParameter("last", OpenApiTypes.DATE, description="The last day."),
]


class PresenceRow(serializers.Serializer[Any]):
    station = serializers.CharField()
    start = serializers.DateTimeField()
    recorded_s = serializers.FloatField()
    usable_s = serializers.FloatField()
    examined_s = serializers.FloatField()
    calls = serializers.IntegerField()
    verified = serializers.IntegerField()
    state = serializers.CharField(help_text=f"One of {', '.join(HourState.values)}.")
    level_db = serializers.FloatField(allow_null=True, help_text="The median noise from 447 Hz to 8.9 kHz.")
    broadband_db = serializers.FloatField(allow_null=True, help_text="From 18 Hz.")
    level_unit = serializers.CharField(allow_null=True, help_text="dB re 1 µPa where it is calibrated, or else dBFS.")
    level_high_hz = serializers.IntegerField(allow_null=True, help_text="Nothing above this is in either level.")
    third_octaves_db = serializers.DictField(child=serializers.FloatField(), allow_null=True, required=False)
    detected_by = serializers.CharField()
    simulated = serializers.BooleanField()
    still_counting = serializers.BooleanField()


class PodEstimate(serializers.Serializer[Any]):
    pod = serializers.CharField()
    probability = serializers.FloatField()


class EncounterRow(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    station = serializers.CharField(allow_null=True)
    start = serializers.DateTimeField(allow_null=True)
    end = serializers.DateTimeField(allow_null=True)
    date = serializers.CharField(allow_null=True, help_text="As far as it is known: 1987-09.")
    recording = serializers.IntegerField(allow_null=True, help_text="That of its first call.")
    file = serializers.CharField(allow_null=True)
    start_s = serializers.FloatField()
    duration_s = serializers.FloatField()
    calls = serializers.IntegerField()
    verified = serializers.IntegerField()
    types = serializers.DictField(child=serializers.IntegerField())
    pods = PodEstimate(many=True)
    confirmed = serializers.BooleanField(help_text="An expert gave the pods.")
    ecotype = serializers.CharField(allow_null=True)
    likely_ecotype = serializers.CharField(allow_null=True)
    other_whales = serializers.FloatField(allow_null=True)
    evidence = serializers.ListField(child=serializers.CharField())
    notes = serializers.CharField(allow_blank=True)
    log_pods = serializers.CharField(allow_blank=True)
    simulated = serializers.BooleanField()


class RowList(generics.GenericAPIView[Any]):
    pagination_class = KeyPagination
    filter_backends = ()
    paginator: KeyPagination

    @cached_property
    def query(self) -> QueryDict:
        """The request's, with an id for the name of any station or collection that the visitor sees."""
        query, user = self.request.query_params.copy(), self.request.user
        stations = Station.objects.visible_to(user)
        for name, visible in (("station", stations), ("collection", Collection.objects.visible_to(user))):
            if given := self.request.query_params.get(name):
                ids = {each: str(pk) for each, pk in visible.values_list("name", "pk")}
                query[name] = given if given in ids.values() else ids.get(given, given)
        return query

    @cached_property
    def collections(self) -> set[int]:
        """As in the commands, simulated ones are left out unless they are asked for or there are no others."""
        visible = Collection.objects.visible_to(self.request.user).in_archive()
        is_asked = self.query.get("station") or self.query.get("collection")
        return set((visible if is_asked else visible.real_if_any()).values_list("pk", flat=True))


class PresenceQuery(PresenceChoice):
    by = forms.ChoiceField(required=False, choices=[("hour", "hour"), ("day", "day")])
    bands = forms.BooleanField(required=False)


@dataclass(frozen=True)
class Slots(Sequence[Key]):
    """Each station's hours or days, as its id with the hour's start or the day's ordinal."""

    ranges: list[tuple[int, range]]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(slots) for _, slots in self.ranges)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, at: Any) -> Any:
        number = bisect_right(self._starts, at) - 1
        return self.ranges[number][0], self.ranges[number][1][at - self._starts[number]]


class PresenceList(RowList):
    serializer_class = PresenceRow

    @extend_schema(
        parameters=[
            *WHERE_AND_WHEN,
            OpenApiParameter("of", description="Such as pod:J, species:humpback or type:ID. By default, orcas."),
            OpenApiParameter("by", enum=["hour", "day"]),
            OpenApiParameter("bands", bool, description="Add the third-octave levels."),
        ],
        responses=PresenceRow(many=True),
    )
    def get(self, request: Request) -> Response:
        """Each station's presence, effort and noise, by hour or day, from its first sound to its last."""
        choice = PresenceQuery(request.user, self.query)
        asked = choice.cleaned_data
        if (asked["first"] or date.min) > (asked["last"] or date.max):
            raise Refused("Choose a period that ends after it starts.")
        stations = {
            pk: places
            for pk, places in sorted(choice.stations.items())
            if asked["station"] in ("", pk) and places[0].collection.pk in self.collections
        }
        found = extents([place for places in stations.values() for place in places])
        slots = Slots([(pk, _slots(places[0], found[pk], asked)) for pk, places in stations.items()])
        page = groupby(self.paginator.paginate_keys(slots, request), lambda key: key[0])
        rows = [row for pk, keys in page for row in _rows(choice, stations[pk], [slot for _, slot in keys])]
        return self.get_paginated_response(rows)


def _slots(place: StationInCollection, extent: Extent, asked: dict[str, Any]) -> range:
    """A station's hours, or the ordinals of its days, from its first sound to its last within the period."""
    first, last = asked["first"] or date(1, 1, 2), asked["last"] or date(9999, 12, 29)
    if asked["by"] == "day":
        exact = {period: days for period, days in extent.periods.items() if days[0] == days[1]}
        days = Extent(extent.hours, exact).days(place.zone)
        return range(max(min(days), first).toordinal(), min(max(days), last).toordinal() + 1) if days else range(0)
    hours = range(min(extent.hours), max(extent.hours) + 1, HOUR_S) if extent.hours else range(0)
    start, end = (bisect_left(hours, midnight(day, place.zone)) for day in (first, last + timedelta(1)))
    return hours[start:end]


def _rows(choice: PresenceQuery, places: list[StationInCollection], slots: list[int]) -> Iterator[Row]:
    with_bands = choice.cleaned_data["bands"]
    if choice.cleaned_data["by"] == "day":
        days = list(map(date.fromordinal, slots))
        return StationPresence.stored(places, choice.subject, days[0], days[-1]).day_rows(days, with_bands=with_bands)
    first, last = (moment(hour, places[0].zone).date() for hour in (slots[0], slots[-1]))
    return StationPresence.stored(places, choice.subject, first, last).hour_rows(slots, with_bands=with_bands)


class EncounterList(RowList):
    serializer_class = EncounterRow

    @extend_schema(
        parameters=[
            *WHERE_AND_WHEN,
            OpenApiParameter("pod", description="Confirmed, or likely."),
            OpenApiParameter("least", int, description="The fewest calls."),
            OpenApiParameter("confirmed", enum=["true"], description="An expert verified a call or gave the pods."),
        ],
        responses=EncounterRow(many=True),
    )
    def get(self, request: Request) -> Response:
        """Encounters with orcas in order of time, and the undated last."""
        found = EncounterChoice(request.user, self.query).encounters().filter(collection__in=self.collections)
        times = found.values_list("starts_at", "date", "pk")
        keys = sorted((round(1000 * sorting_time(starts_at, day).timestamp()), pk) for starts_at, day, pk in times)
        ids = [pk for _, pk in self.paginator.paginate_keys(keys, request)]
        page, repertoires = found.prefetch_related("anchor__segments").in_bulk(ids), Repertoires()
        return self.get_paginated_response([encounter_row(page[pk], repertoires) for pk in ids if pk in page])
