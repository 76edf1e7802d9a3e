"""Recordings and collections, over HTTP."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any

import django_filters as filters
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.core.prepared import first_or_404, prepared
from annotations.core.serializers import FieldsBuiltOnce, QuickModelSerializer
from annotations.core.validation import validated
from annotations.recordings.deployments.timeline import Timeline, following, preceding
from annotations.recordings.deployments.timeline_views import read_time
from annotations.recordings.media.unbroken import cuts_of
from annotations.recordings.models import (
    ChannelStation,
    Collection,
    Recording,
    RecordingQuerySet,
    Segment,
    load_stations,
    visible_recording,
)
from annotations.recordings.segments.years import YearFilter

# A time in the first or last year of the calendar may have no UTC equivalent.
STORABLE_MOMENT = [
    MinValueValidator(datetime(2, 1, 1, tzinfo=UTC)),
    MaxValueValidator(datetime(9999, 1, 1, tzinfo=UTC)),
]


class CollectionSummarySerializer(QuickModelSerializer[Collection]):
    class Meta:
        model = Collection
        fields = ["id", "name", "private", "simulated", "credit", "licence", "time_zone"]

    @cached_property
    def to_representation(self) -> Callable[[Collection], Any]:
        """A page of recordings repeats a few collections, so each is described once."""
        return cache(super().to_representation)


class CollectionSerializer(CollectionSummarySerializer):
    class Meta(CollectionSummarySerializer.Meta):
        fields = [*CollectionSummarySerializer.Meta.fields, "description"]


class RecordingSerializer(QuickModelSerializer[Recording]):
    collection = CollectionSummarySerializer()
    stations = serializers.ListField(
        child=serializers.CharField(allow_blank=True), source="station_names", help_text="Where the file starts."
    )
    starts_at = serializers.DateTimeField(allow_null=True, help_text="Its first segment's, if known to the second.")
    date = serializers.CharField(source="first_date.iso_date", help_text="Its first, as far as it is known: 1987-09.")
    default_high_hz = serializers.FloatField(help_text="The top of the default view.")
    default_window_s = serializers.FloatField()

    class Meta:
        model = Recording
        fields = [
            *("id", "name", "collection", "duration_s", "rate", "channels", "stations", "starts_at", "year", "tape"),
            *("side", "date", "segments_version", "damage", "start_doubt", "default_high_hz", "default_window_s"),
        ]


@extend_schema_field({"type": "array", "items": {"type": "array", "items": {"type": "number"}}})
class CutsField(serializers.ReadOnlyField):
    def __init__(self) -> None:
        super().__init__(source="*", help_text="Each segment's start and speed. Empty for an ordinary file.")

    def to_representation(self, recording: Recording) -> list[list[float]]:
        return cuts_of(recording)


class RecordingInSeriesSerializer(RecordingSerializer):
    cuts = CutsField()
    previous = serializers.IntegerField(source="previous_id", allow_null=True, help_text="The file before this one.")
    next = serializers.IntegerField(source="next_id", allow_null=True, help_text="The file after this one.")

    class Meta(RecordingSerializer.Meta):
        fields = [*RecordingSerializer.Meta.fields, "previous", "next", "cuts"]


class ChannelQuery(serializers.Serializer[None]):
    channel = serializers.IntegerField(min_value=1, max_value=2**15 - 1, default=1)


class MomentQuery(ChannelQuery):
    from_s = serializers.FloatField(default=0, help_text="A time in the segment whose station is meant.")
    at = serializers.CharField(help_text="An ISO time. One without an offset is on the channel's clock.")


class MomentSerializer(serializers.Serializer[Any]):
    recording = serializers.IntegerField(allow_null=True, help_text="Null, like the rest, if no file has a time.")
    channel = serializers.IntegerField(allow_null=True)
    time_s = serializers.FloatField(allow_null=True)
    away_s = serializers.FloatField(allow_null=True, help_text="In a gap, how much later the nearest sound is.")


class NeighboursSerializer(FieldsBuiltOnce[Any]):
    channel = serializers.IntegerField()
    before = RecordingInSeriesSerializer(allow_null=True, help_text="The file that this one follows without a gap.")
    after = RecordingInSeriesSerializer(allow_null=True, help_text="The file that follows without a gap.")
    time_zone = serializers.CharField(help_text="Of the channel's clock.")


def neighbours_of(recording: Recording, channel: int) -> Any:
    files = {"before": preceding(recording, channel), "after": following(recording, channel)}
    for file in (found := [file for file in files.values() if file]):
        file.collection = recording.collection
    load_stations(found)
    return NeighboursSerializer({"channel": channel, **files, "time_zone": recording.zone_of(channel)}).data


class RecordingFilter(filters.FilterSet):  # type: ignore[misc]
    collection = filters.NumberFilter(min_value=0, max_value=2**63 - 1)
    name = filters.CharFilter(lookup_expr="icontains", help_text="Any part of it.")
    station = filters.CharFilter(method="at_station", help_text="Its name, on any channel.")
    side = filters.CharFilter(lookup_expr="iexact")
    starts_after = filters.IsoDateTimeFilter(method="by_start", validators=STORABLE_MOMENT)
    starts_before = filters.IsoDateTimeFilter(method="by_start", validators=STORABLE_MOMENT)
    year = filters.NumberFilter(method="by_year", min_value=0, max_value=2**63 - 1)
    damaged = filters.BooleanFilter(method="with_damage")

    class Meta:
        model = Recording
        fields = ["year", "tape"]

    def by_start(self, recordings: RecordingQuerySet, name: str, moment: datetime) -> RecordingQuerySet:
        """Those with a segment that starts within both bounds."""
        given = self.form.cleaned_data
        bounds = {"starts_at__gte": given.get("starts_after"), "starts_at__lt": given.get("starts_before")}
        starting = Segment.objects.filter(**{lookup: at for lookup, at in bounds.items() if at})
        return recordings.filter(pk__in=starting.values("recording"))

    def by_year(self, recordings: RecordingQuerySet, name: str, year: int) -> RecordingQuerySet:
        return recordings.filter(YearFilter(int(year)).recordings)

    def at_station(self, recordings: RecordingQuerySet, name: str, station: str) -> RecordingQuerySet:
        return recordings.filter(
            pk__in=ChannelStation.objects.filter(station__name__iexact=station).values("recording")
        )

    def with_damage(self, recordings: RecordingQuerySet, name: str, damaged: bool) -> RecordingQuerySet:
        return recordings.exclude(damage="") if damaged else recordings.filter(damage="")


@prepared
def _collections(ids: list[int]) -> QuerySet[Collection]:
    return Collection.objects.filter(pk__in=ids)


class RecordingView(generics.GenericAPIView[Recording]):
    queryset = Recording.objects.none()
    serializer_class: type[serializers.BaseSerializer[Any]] = RecordingSerializer

    def get_queryset(self) -> RecordingQuerySet:
        return Recording.objects.visible_to(self.request.user)

    def get_object(self) -> Recording:
        load_stations(found := visible_recording(self.request.user, self.kwargs["pk"]))
        return first_or_404(found)


class RecordingList(RecordingView, generics.ListAPIView[Recording]):
    """The archive's recordings, in the order in which they were added."""

    filterset_class = RecordingFilter

    def get_queryset(self) -> RecordingQuerySet:
        return super().get_queryset().in_archive()

    def filter_queryset(self, recordings: Any) -> Any:
        """Build the filters' form, which is slow, only if a filter is given."""
        is_filtered = self.request.query_params.keys() & RecordingFilter.base_filters.keys()
        return super().filter_queryset(recordings) if is_filtered else recordings

    def paginate_queryset(self, recordings: Any) -> list[Any]:
        page: list[Recording] = super().paginate_queryset(recordings) or []
        collections = {each.pk: each for each in _collections(list({each.collection_id for each in page}))}
        for recording in page:
            recording.collection = collections[recording.collection_id]
        load_stations(page)
        return page


class RecordingDetail(RecordingView, generics.RetrieveAPIView[Recording]):
    """A recording or a catalog's clip, with its neighbours in its collection."""

    serializer_class = RecordingInSeriesSerializer


class Neighbours(RecordingView):
    @extend_schema(parameters=[ChannelQuery], responses=NeighboursSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The files into which a channel's sound runs on, and the clock that they share."""
        recording = self.get_object()
        return Response(neighbours_of(recording, validated(ChannelQuery(data=request.query_params))["channel"]))


class Moment(RecordingView):
    @extend_schema(parameters=[MomentQuery], responses=MomentSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Where a clock time lies among the files of this one's station or, without a station, its collection."""
        recording, asked = self.get_object(), validated(MomentQuery(data=request.query_params))
        segment, channel = recording.segment_at(asked["from_s"]), asked["channel"]
        time = read_time(request._request, "at", segment.zone(channel))
        timeline = Timeline.through(segment, channel, Recording.objects.visible_to(request.user))
        holding = timeline.at(time)
        near = [holding] if holding else filter(None, [timeline.before(time), timeline.after(time)])
        piece = min(near, key=lambda piece: max(piece.start - time, time - piece.end), default=None)
        if piece is None:
            return Response(dict.fromkeys(MomentSerializer().fields))
        nearest = min(max(time, piece.start), piece.end)
        place = {
            "recording": piece.recording,
            "channel": piece.channel,
            "time_s": round(piece.clock.time_s(nearest), 3),
        }
        return Response(place | {"away_s": 0 if holding else round(nearest - time, 3)})


class CollectionView(generics.GenericAPIView[Collection]):
    queryset = Collection.objects.none()
    serializer_class = CollectionSerializer

    def get_queryset(self) -> QuerySet[Collection]:
        return Collection.objects.visible_to(self.request.user).in_archive()


class CollectionList(CollectionView, generics.ListAPIView[Collection]):
    """The collections that you may see."""

    filterset_fields = ["name", "private", "simulated"]


class CollectionDetail(CollectionView, generics.RetrieveAPIView[Collection]):
    """A collection that you may see."""
