"""The corrections that experts make to collections and recordings."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import F, Max, Min, Q, QuerySet

from annotations.core.errors import Refused
from annotations.recordings.deployments import assignment
from annotations.recordings.ingest.doubtful_starts import doubt_about, take_stated_start
from annotations.recordings.ingest.names import YEARS, NameFacts
from annotations.recordings.ingest.starts import TimeHints
from annotations.recordings.models import (
    ChannelStation,
    Collection,
    NamedBy,
    Recording,
    Segment,
    StartSource,
    Station,
)
from annotations.recordings.segments.parts import is_in_the_future


@transaction.atomic
def name_stations(recording: Recording, names: Sequence[str | None]) -> None:
    """Set the station of each channel in turn, in every segment. An empty name means that it is not known."""
    recording.refresh_from_db()
    assignment.DeploymentAssigner(recording.collection).name(recording, names)
    assignment.update_timeline([recording.pk])
    recording.refresh_from_db()


@transaction.atomic
def apply_collection_stations(collection: Collection, former: Sequence[str]) -> None:
    """Give the collection's stations to its recordings, except where one was given another station of its own."""
    old, new = dict(enumerate(former, 1)), dict(enumerate(collection.station_names, 1))
    changed = [channel for channel in sorted(old.keys() | new.keys()) if old.get(channel, "") != new.get(channel, "")]
    assigner = assignment.DeploymentAssigner(collection)
    for channel in changed:
        links = ChannelStation.objects.filter(recording__collection=collection, channel=channel)
        links.filter(station__name__iexact=old.get(channel, "")).exclude(named_by=NamedBy.RULE).delete()
        if name := new.get(channel):
            wide = collection.recordings.filter(channels__gte=channel).prefetch_related("segments")
            linked = set(links.values_list("segment", flat=True))
            bare = (each for recording in wide for each in recording.all_segments() if each.pk not in linked)
            added = [assigner.relink(segment, channel, name, NamedBy.COLLECTION) for segment in bare]
            ChannelStation.objects.bulk_create(added, batch_size=1000)
    if changed:
        assignment.update_timeline(collection.recordings.values_list("pk", flat=True))


@transaction.atomic
def apply_collection_zone(collection: Collection, former: str) -> None:
    """Read again, in the collection's zone, the start times that stated no zone of their own."""
    following = _timed(collection).filter(start_is_local=True, start_zone="")
    following.filter(stations__station__time_zone=former).update(start_zone=former)
    local = list(following.select_related("recording"))
    for segment in local:
        segment.recording.collection = collection
        segment.reread_start(former)
    Segment.objects.bulk_update(local, ["starts_at", "drift_s"], batch_size=200)
    Segment.objects.filter(recording__collection=collection, start_zone=collection.time_zone).update(start_zone="")
    _update_years(collection)
    assignment.update_timeline(collection.recordings.values_list("pk", flat=True))


@transaction.atomic
def apply_station_zone(station: Station, former: str, which: Q | None = None) -> None:
    """Read again, in the station's zone, the start times that were read in its former one or the collection's."""
    there = Segment.objects.filter(which or Q(), pk__in=station.channels.values("segment"))
    local = [each for each in there.select_related("recording__collection") if each.follows_zone(former)]
    for segment in local:
        segment.reread_start(segment.assumed_zone, station.time_zone)
    Segment.objects.bulk_update(local, ["starts_at", "start_zone", "drift_s"], batch_size=200)
    for collection in {segment.recording.collection for segment in local}:
        _update_years(collection)
    assignment.update_timeline(set(there.values_list("recording", flat=True)))


@transaction.atomic
def settle_start(recording: Recording, origin: NameFacts, hints: TimeHints) -> str:
    """Apply what is now known to a file that was added before, and say what changed.

    A start that a person may have set is never replaced: the file's is offered instead.
    """
    first = recording.first_segment
    before, note = first.stated_start, ""
    if origin.start and (hints.pattern or origin.start.tzinfo or before is None):
        if first.start_source == StartSource.FILE or (before is None and hints.pattern):
            take_stated_start(recording, origin.start, hints.zone or first.start_zone)
            recording.place = place_after_rereading(recording, origin)
        elif not doubt_about(origin.start.replace(tzinfo=origin.start.tzinfo or UTC), recording):
            recording.offered_start = origin.start.isoformat()
    if hints.zone:
        recording.reread_starts(hints.zone)
    if recording.offered_starts_at == first.stated_start:
        recording.offered_start = ""
    if recording.offered_start and not recording.start_doubt:
        note = "its file states another start, which is offered on the collection's page"
    if origin.start or hints.zone:
        recording.save_start()
        recording.save(update_fields=["place"])
        assignment.update_timeline([recording.pk])
        recording.refresh_from_db()
    return "its start was corrected" if recording.first_segment.stated_start != before else note


def place_after_rereading(recording: Recording, origin: NameFacts) -> str:
    """A recording's `place`, with its name's part read afresh.

    Its folders stay as they were, since an upload's are kept nowhere else.
    """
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
    bounds = _timed(collection).aggregate(Min("starts_at"), Max("starts_at"))
    if any(start and (start + shift).year not in YEARS for start in bounds.values()):
        raise Refused(f"That shift would put a recording outside the years {YEARS[0]} to {YEARS[-1]}.")
    if (last := bounds["starts_at__max"]) and is_in_the_future(last + shift):
        raise Refused("That shift would put a recording in the future.")
    _timed(collection).update(starts_at=F("starts_at") + shift, start_source=StartSource.PERSON)
    _update_years(collection)
    moved = set(_timed(collection).values_list("recording", flat=True))
    assignment.update_timeline(sorted(moved))
    return len(moved)


def _timed(collection: Collection) -> QuerySet[Segment]:
    return Segment.objects.timed().filter(recording__collection=collection)


def _update_years(collection: Collection) -> None:
    """Set each dated recording's year, in its collection's zone.

    It goes by ranges of time, since Django misreads the name of a zone such as Etc/GMT+10 when it builds SQL.
    """
    first, last = _timed(collection).aggregate(Min("starts_at"), Max("starts_at")).values()
    for year in range(first.year - 1, last.year + 2) if first else ():
        start, end = (datetime(year + later, 1, 1, tzinfo=collection.zone) for later in (0, 1))
        starting = _timed(collection).filter(start_s=0, starts_at__gte=start, starts_at__lt=end)
        Recording.objects.filter(pk__in=starting.values("recording")).exclude(year=year).update(year=year)
