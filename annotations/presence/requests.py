"""Asking the workers to count again, wherever a recording is and wherever it was. Safe in the web process."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction

from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.presence.models import Placement
from annotations.recordings.models import ChannelStation, Recording

PLACE, REFRESH, ANNOUNCE = "presence.place", "presence.refresh", "presence.announce"
MERGE = "presence.merge"
DAY_S = 86_400
FEW_RECORDINGS = 20
RECORDINGS_PER_JOB = 2000


def request_refreshes(recordings: Sequence[int], priority: Priority) -> None:
    """By the hour for a few recordings, and by the day for many."""
    dated = ChannelStation.objects.filter(recording__in=recordings, recording__deleted=False)
    dated = dated.filter(recording__starts_at__isnull=False, recording__collection__clips_of=None)
    rows = dated.values_list(
        "recording", "station", "recording__collection", "recording__starts_at", "recording__duration_s"
    )
    now = {(*ids, at.timestamp(), at.timestamp() + duration_s) for *ids, at, duration_s in rows if at}
    placed, fields = (
        Placement.objects.filter(recording__in=recordings),
        ("recording_id", "station_id", "collection_id", "start", "end"),
    )
    before = set(placed.values_list(*fields))
    step = 3600 if len(recordings) <= FEW_RECORDINGS else DAY_S
    with transaction.atomic():
        if now != before:
            placed.delete()
            Placement.objects.bulk_create([Placement(**dict(zip(fields, row, strict=True))) for row in now], 500)
        for span in sorted(set(_steps(now | before, step))):
            request_refresh(*span, priority)


def request_refresh(station: int, collection: int, start: float, end: float, priority: Priority) -> None:
    key = f"{station} {collection} {start} {end}"
    enqueue(REFRESH, priority, key=key, station=station, collection=collection, start=start, end=end)


def _steps(placements: Iterable[tuple[Any, ...]], step: int) -> Iterable[tuple[int, int, int, int]]:
    for _, station, collection, start, end in placements:
        for first in range(int(start // step * step), int(end - 1e-3) + 1, step):
            yield station, collection, first, first + step


def follow_timeline(recordings: Iterable[int], **kwargs: Any) -> None:
    ids = list(recordings)
    for first in range(0, len(ids), RECORDINGS_PER_JOB):
        some = ids[first : first + RECORDINGS_PER_JOB]
        enqueue(PLACE, Priority.FOLLOW_UP if len(ids) <= FEW_RECORDINGS else Priority.LONG, recordings=some)


def follow_new(recording: Recording, **kwargs: Any) -> None:
    """Its hours are shown as not examined until the backlog has come to it."""
    if recording.starts_at:
        request_refreshes([recording.pk], Priority.BACKLOG)


def follow_merge(label: int, **kwargs: Any) -> None:
    """Suggestions, groups and whole files have labels too, which a merge changes without a change to any call."""
    enqueue(MERGE, Priority.LONG, label=label)


def request_announcement() -> None:
    enqueue(ANNOUNCE, Priority.LONG, key="all")
