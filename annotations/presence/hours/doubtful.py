"""The hours that wait for an expert to say whether orcas were there."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from annotations.calls.models import blinded_recordings
from annotations.presence.hours.places import HOUR_S
from annotations.presence.models import Count, Hour, Placement
from annotations.presence.records import ORCAS
from annotations.recordings.models import Collection, Station


def doubtful_hours(collections: Iterable[Collection], *, lowered: bool = False) -> QuerySet[Any]:
    """Rows with the station, collection and hour of each hour that has orca calls, of which none is verified.

    With `lowered`, those that have no orca call, but a lowered proposal. The collections at one station are read
    together, but real and simulated apart. An hour that a blind campaign touches cannot be settled, and is left out.
    """
    orcas = Count.objects.filter(collection__in=collections, subject=ORCAS.key, calls__gt=0)
    same_hour = orcas.filter(
        station=OuterRef("station"), hour=OuterRef("hour"), collection__simulated=OuterRef("collection__simulated")
    )
    rows: QuerySet[Any] = (
        Hour.objects.filter(~Exists(same_hour), collection__in=collections, lowered=True)
        if lowered
        else orcas.filter(~Exists(same_hour.filter(verified__gt=0)), verified=0)
    )
    blinded = Placement.objects.filter(
        recording__in=blinded_recordings(),
        station=OuterRef("station"),
        collection__in=collections,
        start__lt=OuterRef("hour") + HOUR_S,
        end__gt=OuterRef("hour"),
    )
    # The indexes begin with the station.
    return rows.filter(~Exists(blinded), station__in=Station.objects.all(), hour__isnull=False)
