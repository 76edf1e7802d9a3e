"""Recordings and collections, over HTTP."""

from datetime import UTC, datetime
from typing import Any

import django_filters as filters
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from rest_framework import generics, serializers

from annotations.recordings.models import ChannelStation, Collection, Recording, RecordingQuerySet

# A time in the first or last year of the calendar may have no UTC equivalent.
STORABLE_MOMENT = [
    MinValueValidator(datetime(2, 1, 1, tzinfo=UTC)),
    MaxValueValidator(datetime(9999, 1, 1, tzinfo=UTC)),
]


class CollectionSummarySerializer(serializers.ModelSerializer[Collection]):
    class Meta:
        model = Collection
        fields = ["id", "name", "private", "simulated", "credit", "licence", "time_zone"]


class CollectionSerializer(CollectionSummarySerializer):
    class Meta(CollectionSummarySerializer.Meta):
        fields = [*CollectionSummarySerializer.Meta.fields, "description"]


class RecordingSerializer(serializers.ModelSerializer[Recording]):
    collection = CollectionSummarySerializer()
    stations = serializers.ListField(child=serializers.CharField(allow_blank=True), source="station_names")
    default_high_hz = serializers.FloatField(help_text="The top of the default view.")
    default_window_s = serializers.FloatField()

    class Meta:
        model = Recording
        fields = [
            *("id", "name", "collection", "duration_s", "rate", "channels", "stations", "starts_at", "year", "tape"),
            *("side", "damage", "default_high_hz", "default_window_s"),
        ]


class RecordingInSeriesSerializer(RecordingSerializer):
    previous = serializers.IntegerField(source="previous_id", allow_null=True, help_text="The file before this one.")
    next = serializers.IntegerField(source="next_id", allow_null=True, help_text="The file after this one.")

    class Meta(RecordingSerializer.Meta):
        fields = [*RecordingSerializer.Meta.fields, "previous", "next"]


class RecordingFilter(filters.FilterSet):  # type: ignore[misc]
    collection = filters.NumberFilter(min_value=0, max_value=2**63 - 1)
    name = filters.CharFilter(lookup_expr="icontains", help_text="Any part of it.")
    station = filters.CharFilter(method="at_station", help_text="Its name, on any channel.")
    side = filters.CharFilter(lookup_expr="iexact")
    starts_after = filters.IsoDateTimeFilter("starts_at", "gte", validators=STORABLE_MOMENT)
    starts_before = filters.IsoDateTimeFilter("starts_at", "lt", validators=STORABLE_MOMENT)
    damaged = filters.BooleanFilter(method="with_damage")

    class Meta:
        model = Recording
        fields = ["year", "tape"]

    def at_station(self, recordings: RecordingQuerySet, name: str, station: str) -> RecordingQuerySet:
        return recordings.filter(
            pk__in=ChannelStation.objects.filter(station__name__iexact=station).values("recording")
        )

    def with_damage(self, recordings: RecordingQuerySet, name: str, damaged: bool) -> RecordingQuerySet:
        return recordings.exclude(damage="") if damaged else recordings.filter(damage="")


class RecordingView(generics.GenericAPIView[Recording]):
    queryset = Recording.objects.none()
    serializer_class: type[serializers.BaseSerializer[Any]] = RecordingSerializer

    def get_queryset(self) -> RecordingQuerySet:
        visible = Recording.objects.visible_to(self.request.user)
        return visible.select_related("collection").prefetch_related("stations__station")


class RecordingList(RecordingView, generics.ListAPIView[Recording]):
    """The archive's recordings, in the order in which they were added."""

    filterset_class = RecordingFilter

    def get_queryset(self) -> RecordingQuerySet:
        return super().get_queryset().in_archive()


class RecordingDetail(RecordingView, generics.RetrieveAPIView[Recording]):
    """A recording or a catalog's clip, with its neighbours in its collection."""

    serializer_class = RecordingInSeriesSerializer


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
