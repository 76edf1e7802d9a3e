"""Keeping comments with their encounter.

Each stores the sound that it is about, and goes to the encounter with that.
"""

from typing import Any

from django.db.models import Q

from annotations.core.errors import Refused
from annotations.presence.models import TICK_S, Encounter
from annotations.presence.off_timeline import place_of
from annotations.recordings.models import Recording, RecordingQuerySet, segments_prefetch
from annotations.threads.models import Comment

ANCHOR_FIELDS = ("recording_id", "channel", "start_s", "end_s")


def anchor_of(encounter: Encounter) -> dict[str, Any]:
    """The `ANCHOR_FIELDS` of a comment on an encounter: its first recording and channel, and its span from there."""
    start, end = encounter.span
    if not (sounds := place_of(encounter).sounds(start, end + TICK_S)):
        raise Refused("This encounter's recordings have been moved or deleted.")
    first = sounds[0]
    span_s = first.clock.time_s(max(start, first.start)), first.clock.time_s(end)
    return dict(zip(ANCHOR_FIELDS, (first.recording, first.channels[0], *span_s), strict=True))


def move_comments(recordings: RecordingQuerySet) -> None:
    """Give each comment in these recordings' collections to the encounter that now has its sound, if one does."""
    comments = Comment.objects.filter(encounter__isnull=False)
    collections = recordings.values("collection")
    concerned = comments.filter(Q(recording__collection__in=collections) | Q(encounter__collection__in=collections))
    for comment in concerned.select_related("encounter", "recording").prefetch_related(
        segments_prefetch("recording__")
    ):
        held_by, recording = comment.encounter, comment.recording
        if not (held_by and recording):
            continue
        if not _holds(held_by, recording, comment):
            found = Encounter.objects.present().on_sound(recording, comment.channel, comment.start_s, comment.end_s)
            if found and found != held_by:
                Comment.objects.filter(pk=comment.pk).update(encounter=found)


def _holds(encounter: Encounter, recording: Recording, comment: Comment) -> bool:
    """Whether an encounter on a timeline still has all of a comment's sound, which needs no query to tell."""
    segment = recording.segment_at(comment.start_s)
    link, clock = segment.links.get(comment.channel), segment.clock
    if not (link and clock and encounter.calls and (place := encounter.stored_place)):
        return False
    is_there = (place.station, place.collection) == (link.station_id, recording.collection_id)
    return (
        is_there and place.start - TICK_S <= clock.at(comment.start_s) and clock.at(comment.end_s) <= place.end + TICK_S
    )
