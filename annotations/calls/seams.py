"""Calls that run on into the next file, when that file comes or goes."""

from typing import Any

from django.db import transaction
from django.db.models import F

from annotations.calls.bounded import sound_key
from annotations.calls.counter import touch
from annotations.calls.models import Call
from annotations.recordings.models import Recording
from annotations.recordings.timeline import ending_at


def rekey_crossing_calls(recordings: list[int], **signal: Any) -> None:
    """Their boxes and labels stay. The new key outdates all that was made of sound which is no longer theirs."""
    crossing = Call.objects.filter(end_s__gt=F("recording__duration_s")).select_related("recording")
    for call in crossing.filter(recording__in={*recordings, *ending_at(recordings)}):
        if (key := sound_key(call, call.recording.sha256)) != call.key:
            with transaction.atomic():
                touch(call.recording_id, [call.pk])
                Call.objects.filter(pk=call.pk, key=call.key).update(key=key)


def follow_new(recording: Recording, **signal: Any) -> None:
    if recording.starts_at:
        rekey_crossing_calls([recording.pk])
