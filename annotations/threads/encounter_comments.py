"""Keeping comments with their encounter.

Each stores the sound that it is about, and goes to the encounter with that.
"""

from typing import Any

from django.db.models import Q

from annotations.core.errors import Refused
from annotations.presence.encounters.assembly import TICK_S
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Encounter
from annotations.recordings.models import RecordingQuerySet
from annotations.threads.models import Comment

ANCHOR_FIELDS = ("recording_id", "channel", "start_s", "end_s")


def anchor_of(encounter: Encounter) -> dict[str, Any]:
    """The `ANCHOR_FIELDS` of a comment on an encounter: its first recording and channel, and its span from there."""
    start, end = encounter.span
    if not (sounds := StationInCollection(encounter.station, encounter.collection).sounds(start, end + TICK_S)):
        raise Refused("This encounter's recordings have been moved or deleted.")
    first = sounds[0]
    return dict(
        zip(ANCHOR_FIELDS, (first.recording, first.channels[0], start - first.start, end - first.start), strict=True)
    )


def move_comments(recordings: RecordingQuerySet) -> None:
    """Give each comment in these recordings' collections to the encounter that now has its sound, if one does."""
    comments = Comment.objects.filter(encounter__isnull=False)
    collections = recordings.values("collection")
    concerned = comments.filter(Q(recording__collection__in=collections) | Q(encounter__collection__in=collections))
    for comment in concerned.select_related("encounter", "recording").prefetch_related("recording__stations"):
        held_by, recording = comment.encounter, comment.recording
        if not (held_by and recording and recording.starts_at):
            continue
        start, end = (recording.starts_at.timestamp() + edge_s for edge_s in (comment.start_s, comment.end_s))
        stations = {link.channel: link.station_id for link in recording.stations.all()}
        place = {"station_id": stations.get(comment.channel), "collection_id": recording.collection_id}
        holds_it = held_by.span[0] - TICK_S <= start and end <= held_by.span[1] + TICK_S
        if not (held_by.calls and holds_it and place.items() <= vars(held_by).items()):
            found = Encounter.objects.present().filter(**place).fitting_best(start - TICK_S, end + TICK_S)
            if found and found != held_by:
                Comment.objects.filter(pk=comment.pk).update(encounter=found)
