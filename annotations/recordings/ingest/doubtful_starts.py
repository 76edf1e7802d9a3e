"""Starts that a file states but that are unlikely to be true. They stay off the timeline until an expert settles them.

Such a recording has no `starts_at`. What its file states is its `offered_start`, and `start_doubt` says what is wrong.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import transaction

from annotations.core.errors import Refused
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.ingest.names import YEARS
from annotations.recordings.models import Recording, RecordingQuerySet, StartSource
from annotations.recordings.segments.parts import ANY_ZONE, is_in_the_future
from annotations.recordings.segments.starts import Precision
from annotations.recordings.usable.period_marks import cover_newly_dated

FUTURE, RESET = "it lies in the future", "it looks like a clock that was reset"
# Where clocks start when they lose power, and for how many days after that a start is suspect by itself: Unix time,
# FAT and GPS, and most clock chips. A recorder can run on for months, but tapes were made in those years too.
_RESETS = {
    datetime(1970, 1, 1, tzinfo=UTC): 365,
    datetime(1980, 1, 1, tzinfo=UTC): 31,
    datetime(2000, 1, 1, tzinfo=UTC): 31,
}
_LAST_YEAR_OF_A_RESET_CLOCK = 2002
_SAME_RUN = timedelta(days=2)


def doubt_about(start: datetime, recording: Recording) -> str:
    """Why a start that a recording's file states is doubtful, or nothing if it is not.

    A reset clock runs on, so a file is judged like those of its collection that came shortly before it.
    """
    if is_in_the_future(start):
        return FUTURE
    if start.year > _LAST_YEAR_OF_A_RESET_CLOCK:
        return ""
    others, since = recording.collection.recordings.exclude(pk=recording.pk), start - _SAME_RUN
    if others.filter(segments__starts_at__range=(since, start)).exists():
        return ""
    days = (f"{since:%F}", f"{start + ANY_ZONE:%F}")
    runs_on = others.filter(start_doubt=RESET, offered_start__range=days).exists()
    just_reset = any(-ANY_ZONE < start - reset < timedelta(days) for reset, days in _RESETS.items())
    return RESET if runs_on or just_reset else ""


def take_stated_start(recording: Recording, stated: datetime | None, zone: str) -> None:
    """Give a recording the start that its file states or, if that is doubtful, hold it back. Does not save."""
    year = recording.year
    recording.set_start(stated, zone)
    recording.offered_start = ""
    if stated and recording.starts_at and (doubt := doubt_about(recording.starts_at, recording)):
        for piece in recording.dated_by_start():
            piece.precision, piece.starts_at, piece.start_is_local = Precision.UNKNOWN, None, False
        recording.year = None if year == stated.year else year
        recording.offered_start, recording.start_doubt = stated.isoformat(), doubt


def start_note(recording: Recording, stated: datetime | None) -> str:
    """What whoever adds a file should know of its start: that it is doubtful, or lies where the clocks changed."""
    if recording.start_doubt:
        shown = recording.offered_start[:19].replace("T", " ")
        return (
            f"its start, {shown}, is doubtful, as {recording.start_doubt}; "
            "it stays off the timeline until an expert settles it on the collection's page"
        )
    if stated and stated.tzinfo is None and recording.assumed_zone:
        first, second = (stated.replace(tzinfo=ZoneInfo(recording.assumed_zone), fold=fold) for fold in (0, 1))
        if first.timestamp() > second.timestamp():
            return f"clocks in {first.tzinfo} skipped {stated:%H:%M} that day, so the recorder may ignore summer time"
        if first.timestamp() < second.timestamp():
            return f"clocks in {first.tzinfo} showed {stated:%H:%M} twice that day, and the first was taken"
    return ""


def doubted(recordings: RecordingQuerySet) -> RecordingQuerySet:
    """Those of the recordings whose start is in doubt and has not been typed in, in order of what they state."""
    undated = recordings.filter(deleted=False, segments__start_s=0, segments__precision=Precision.UNKNOWN)
    return undated.exclude(start_doubt="").order_by("offered_start", "pk").with_segments()


def doubted_start(recording: Recording) -> datetime:
    """The start that its file states, in UTC. One without a zone is read as it would have been if not doubted."""
    stated = datetime.fromisoformat(recording.offered_start)
    zone = recording.first_segment.start_zone or recording.zone_of(1)
    return stated.replace(tzinfo=stated.tzinfo or ZoneInfo(zone)).astimezone(UTC)


@transaction.atomic
def settle_doubts(recordings: Sequence[Recording], shift: timedelta | None) -> None:
    """Give recordings their doubted starts, moved by `shift`, or with None leave them without a start."""
    for recording in recordings:
        start = None
        if shift is not None:
            start = doubted_start(recording) + shift
            if is_in_the_future(start) or start.year not in YEARS:
                raise Refused(f"Nothing was changed, since {recording} cannot have started on {start:%Y-%m-%d}.")
        recording.set_start(start, source=StartSource.PERSON)
        recording.offered_start = ""
    Recording.objects.save_starts(recordings)
    update_timeline(recording.pk for recording in recordings)
    cover_newly_dated(recording.pk for recording in recordings)
