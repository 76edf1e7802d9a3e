"""A comment on an encounter is held to the sound that it is about, and goes to whichever encounter has that."""

from typing import Any

from django.db.models import F

from annotations.core.errors import Refused
from annotations.presence.assembly import TICK_S
from annotations.presence.models import Encounter
from annotations.presence.places import Place
from annotations.threads.models import Comment

HELD = ("recording_id", "channel", "start_s", "end_s")


def sound_of(encounter: Encounter) -> dict[str, Any]:
    """The `HELD` fields for a comment on it."""
    start, end = encounter.span
    if not (sounds := Place(encounter.station, encounter.collection).sounds(start, end + TICK_S)):
        raise Refused("This encounter's recordings have been moved or deleted.")
    first = sounds[0]
    return dict(zip(HELD, (first.recording, first.channels[0], start - first.start, end - first.start), strict=True))


def follow_encounters(place: Place, start: float, end: float, **kwargs: Any) -> None:
    """A comment whose sound is in no encounter any more stays where it is."""
    here = Comment.objects.filter(
        encounter__isnull=False,
        recording__collection=place.collection,
        recording__stations__station=place.station,
        recording__stations__channel=F("channel"),
    )
    rows = here.values_list("pk", "encounter", "recording__starts_at", "start_s", "end_s")
    for pk, held_by, at, start_s, end_s in rows:
        if at and start - end_s <= at.timestamp() <= end - start_s:
            span = at.timestamp() + start_s - TICK_S, at.timestamp() + end_s + TICK_S
            found = Encounter.objects.present().filter(**place.where).fitting_best(*span)
            if found and found.pk != held_by:
                Comment.objects.filter(pk=pk).update(encounter=found)
