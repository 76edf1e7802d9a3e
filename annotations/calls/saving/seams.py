"""Calls whose sound changes while their boxes stay: an adjoining file comes or goes, or a tape is cut or corrected."""

from itertools import chain

from django.db import transaction
from django.db.models import F, Q

from annotations.calls.bounded import sound_key
from annotations.calls.models import Call, CallQuerySet
from annotations.calls.saving.lock import lock_recording, mark_changed
from annotations.recordings.deployments.timeline import ending_at
from annotations.recordings.models import Recording, RecordingQuerySet

BATCH = 500


def rekey_calls(recordings: RecordingQuerySet) -> None:
    """Give a new key to each call whose sound is no longer the same, which outdates all that was made of it.

    These are calls that run into or out of the files, and any call of a file whose cuts or speeds have been changed.
    """
    ids = list(recordings.values_list("pk", flat=True))
    edited = list(recordings.filter(segments_version__gt=0).values_list("pk", flat=True))
    before = chain.from_iterable(ending_at(ids).values())
    crossing = Q(end_s__gt=F("recording__duration_s"), recording__in={*ids, *before})
    doubtful = Call.objects.filter(crossing | Q(recording__in=edited) if edited else crossing)
    for pk in list(doubtful.order_by().values_list("recording", flat=True).distinct()):
        if _outdated(doubtful, pk):
            with transaction.atomic():
                lock_recording(pk)
                calls = _outdated(doubtful, pk)
                Call.objects.bulk_update(calls, ["key"], BATCH)
                mark_changed(pk, [call.pk for call in calls])


def _outdated(calls: CallQuerySet, recording_id: int) -> list[Call]:
    """Those of a recording's calls whose key no longer fits, each with its new key, unsaved."""
    if (recording := Recording.objects.filter(pk=recording_id).first()) is None:
        return []
    outdated = []
    for call in calls.filter(recording=recording):
        call.recording = recording
        if (key := sound_key(call, call.recording.sha256)) != call.key:
            call.key = key
            outdated.append(call)
    return outdated
