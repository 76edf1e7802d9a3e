"""Calls that run on into the next file, when that file comes or goes."""

from django.db import transaction
from django.db.models import F

from annotations.calls.bounded import sound_key
from annotations.calls.models import Call
from annotations.calls.saving.lock import mark_changed
from annotations.recordings.deployments.timeline import ending_at
from annotations.recordings.models import RecordingQuerySet


def rekey_crossing_calls(recordings: RecordingQuerySet) -> None:
    """Give a new key to the calls that run into or out of these files, if their sound is no longer the same.

    Their boxes and labels stay, and all that was made of the former sound is outdated.
    """
    ids = list(recordings.values_list("pk", flat=True))
    crossing = Call.objects.filter(end_s__gt=F("recording__duration_s")).select_related("recording")
    for call in crossing.filter(recording__in={*ids, *ending_at(ids)}):
        if (key := sound_key(call, call.recording.sha256)) != call.key:
            with transaction.atomic():
                mark_changed(call.recording_id, [call.pk])
                Call.objects.filter(pk=call.pk, key=call.key).update(key=key)
