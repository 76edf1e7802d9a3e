"""Stations and deployments, over HTTP."""

from typing import Any

import django_filters as filters
from django.db.models import QuerySet
from rest_framework import generics, serializers

from annotations.recordings.api import CollectionSummarySerializer
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.models import Deployment, Station


class StationSerializer(serializers.ModelSerializer[Station]):
    position_exact = serializers.BooleanField(read_only=True, help_text="Otherwise it is to a tenth of a degree.")

    class Meta:
        model = Station
        fields = ["id", "name", "latitude", "longitude", "position_exact", "depth_m", "time_zone"]

    def to_representation(self, station: Station) -> dict[str, Any]:
        """With as much of its position and depth as the visitor may see."""
        user = self.context["request"].user
        position = station.position_for(user)
        return super().to_representation(station) | {
            "latitude": position and position[0],
            "longitude": position and position[1],
            "position_exact": bool(position) and station.shows_exact_position_to(user),
            "depth_m": station.depth_m if station.is_open_to(user) else None,
        }


class StationFilter(filters.FilterSet):  # type: ignore[misc]
    name = filters.CharFilter(lookup_expr="iexact")
    collection = filters.NumberFilter(method="in_collection", min_value=0, max_value=2**63 - 1)

    def in_collection(self, stations: QuerySet[Station], name: str, pk: int) -> QuerySet[Station]:
        return stations.filter(pk__in=visible_deployments(self.request.user).filter(collection=pk).values("station"))


class StationList(generics.ListAPIView[Station]):
    """The stations of the collections that you may see."""

    serializer_class = StationSerializer
    filterset_class = StationFilter
    queryset = Station.objects.none()

    def get_queryset(self) -> QuerySet[Station]:
        return Station.objects.visible_to(self.request.user)


class DeploymentSerializer(serializers.ModelSerializer[Deployment]):
    station_name = serializers.CharField(source="station.name")
    collection = CollectionSummarySerializer()
    time_zone = serializers.CharField(source="zone.key", help_text="Of the station's clock.")

    class Meta:
        model = Deployment
        fields = [
            *("id", "station", "station_name", "collection", "starts_at", "ends_at", "time_zone"),
            *("hydrophone", "sensitivity_db"),
        ]


class DeploymentFilter(filters.FilterSet):  # type: ignore[misc]
    station = filters.NumberFilter(min_value=0, max_value=2**63 - 1)
    collection = filters.NumberFilter(min_value=0, max_value=2**63 - 1)


class DeploymentList(generics.ListAPIView[Deployment]):
    """The deployments of the collections that you may see."""

    serializer_class = DeploymentSerializer
    filterset_class = DeploymentFilter
    queryset = Deployment.objects.none()

    def get_queryset(self) -> QuerySet[Deployment]:
        return visible_deployments(self.request.user)
