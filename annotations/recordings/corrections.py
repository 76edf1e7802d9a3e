"""The corrections that experts make to collections and recordings."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Max, Min, QuerySet

from annotations.core.errors import Refused
from annotations.recordings.models import START_FIELDS, ChannelStation, Collection, Recording, StartSource, Station
from annotations.recordings.names import YEARS, NameFacts
from annotations.recordings.starts import TimeHints


def _station_named(name: str) -> Station:
    return Station.objects.filter(name__iexact=name).first() or Station.objects.get_or_create(name=name)[0]


@transaction.atomic
def name_stations(recording: Recording, names: Sequence[str]) -> None:
    """Set the station of each channel in turn. An empty name means that it is not known."""
    ChannelStation.objects.filter(recording=recording).delete()
    ChannelStation.objects.bulk_create(
        ChannelStation(recording=recording, channel=channel, station=_station_named(name))
        for channel, name in enumerate(names[: recording.channels], 1)
        if name
    )


@transaction.atomic
def follow_stations(collection: Collection, former: Sequence[str]) -> None:
    """Give the collection's stations to its recordings, except where one was given another station of its own."""
    old, new = dict(enumerate(former, 1)), dict(enumerate(collection.station_names, 1))
    for channel in sorted(old.keys() | new.keys()):
        if old.get(channel, "") == new.get(channel, ""):
            continue
        links = ChannelStation.objects.filter(recording__collection=collection, channel=channel)
        links.filter(station__name__iexact=old.get(channel, "")).delete()
        if name := new.get(channel):
            station = _station_named(name)
            bare = collection.recordings.filter(channels__gte=channel).exclude(pk__in=links.values("recording"))
            added = (
                ChannelStation(recording_id=pk, channel=channel, station=station)
                for pk in bare.values_list("pk", flat=True)
            )
            ChannelStation.objects.bulk_create(added, batch_size=1000)


@transaction.atomic
def follow_time_zone(collection: Collection, former: str) -> None:
    """Read again, in the collection's zone, the start times that stated no zone of their own."""
    local = list(collection.recordings.filter(start_is_local=True, start_zone=""))
    for recording in local:
        recording.reread_start(former)
    Recording.objects.bulk_update(local, ["starts_at"], batch_size=200)
    collection.recordings.filter(start_zone=collection.time_zone).update(start_zone="")
    _update_years(collection)


def settle_start(recording: Recording, origin: NameFacts, hints: TimeHints) -> str:
    """Apply what is now known to a file that was added before, and say what changed.

    A start that a person may have set is never replaced: the file's is offered instead.
    """
    before, note = recording.starts_at, ""
    if origin.start and (hints.pattern or origin.start.tzinfo or before is None):
        if recording.start_source == StartSource.FILE or (before is None and hints.pattern):
            recording.set_start(origin.start, hints.zone or recording.start_zone)
            recording.place, recording.offered_start = place_after_rereading(recording, origin), ""
        else:
            recording.offered_start = origin.start.isoformat()
    if hints.zone:
        recording.reread_start(recording.assumed_zone, hints.zone)
    if recording.offered_starts_at == recording.starts_at:
        recording.offered_start = ""
    if recording.offered_start:
        note = "its file states another start, which is offered on the collection's page"
    if origin.start or hints.zone:
        recording.save(update_fields=[*START_FIELDS, "place"])
    return "its start was corrected" if recording.starts_at != before else note


def place_after_rereading(recording: Recording, origin: NameFacts) -> str:
    """Its folders stay as they were, since an upload's are kept nowhere else."""
    folders, slash, _ = recording.place.rpartition("/")
    return (folders + slash + origin.place.rpartition("/")[2])[-500:]


@transaction.atomic
def shift_clock(collection: Collection, shift: timedelta, shifts_seen: int | None = None) -> int | None:
    """Move every known start time, for a recorder whose clock was wrong, and return how many were moved.

    Returns None, and moves nothing, if there has been a shift since the person saw `shifts_seen` of them.
    """
    unshifted = Collection.objects.filter(pk=collection.pk)
    if shifts_seen is not None:
        unshifted = unshifted.filter(clock_shifts=shifts_seen)
    if not unshifted.update(clock_shifts=F("clock_shifts") + 1):
        return None
    bounds = _dated(collection).aggregate(Min("starts_at"), Max("starts_at"))
    if any(start and (start + shift).year not in YEARS for start in bounds.values()):
        raise Refused(f"That shift would put a recording outside the years {YEARS[0]} to {YEARS[-1]}.")
    moved = _dated(collection).update(starts_at=F("starts_at") + shift, start_source=StartSource.PERSON)
    _update_years(collection)
    return moved


def _dated(collection: Collection) -> QuerySet[Recording]:
    return collection.recordings.exclude(starts_at=None)


def _update_years(collection: Collection) -> None:
    """By ranges of time, since Django misreads the name of a zone such as Etc/GMT+10 when it builds SQL."""
    first, last = _dated(collection).aggregate(Min("starts_at"), Max("starts_at")).values()
    for year in range(first.year - 1, last.year + 2) if first else ():
        start, end = (datetime(year + later, 1, 1, tzinfo=collection.zone) for later in (0, 1))
        collection.recordings.filter(starts_at__gte=start, starts_at__lt=end).exclude(year=year).update(year=year)
