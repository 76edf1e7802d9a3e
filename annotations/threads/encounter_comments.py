"""Keeping comments with their encounter.

Each stores the sound that it is about, and goes to the encounter with that.
"""

from typing import Any

from django.db.models import Q

from annotations.core.errors import Refused
from annotations.presence.encounters.assembly import TICK_S
from annotations.presence.models import Encounter
from annotations.presence.off_timeline import place_of
from annotations.recordings.models import RecordingQuerySet, segments_prefetch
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
        segment = recording.segment_at(comment.start_s)
        link, start, end = segment.links.get(comment.channel), comment.start_s, comment.end_s
        place: dict[str, int | None] = {
            "station_id": link and link.station_id,
            "collection_id": recording.collection_id,
        }
        if clock := link and segment.clock:
            start, end = clock.at(start), clock.at(end)
        else:
            place["anchor_id"], end = recording.pk, min(end, segment.end_s - 2 * TICK_S)
        holds_it = (
            held_by.is_on_timeline == bool(clock)
            and held_by.span[0] - TICK_S <= start <= end <= held_by.span[1] + TICK_S
        )
        if not (held_by.calls and holds_it and all(getattr(held_by, name) == pk for name, pk in place.items())):
            there = Encounter.objects.present().filter(**place)
            found = there.fitting_best(start - TICK_S, end + TICK_S, in_file=not clock)
            if found and found != held_by:
                Comment.objects.filter(pk=comment.pk).update(encounter=found)
