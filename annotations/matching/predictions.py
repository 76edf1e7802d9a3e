"""Keeping every call's features and prediction up to date, a recording at a time."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from django.db.models import F, Q

from analysis.audio.errors import UnreadableAudio
from annotations.calls.choices import CallStatus
from annotations.calls.counter import touch
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Unavailable
from annotations.jobs.models import Priority
from annotations.jobs.running import give_way
from annotations.matching.call_analysis import METHODS, CallAnalysis, edition_of
from annotations.matching.models import Features, PredictedRecording, Prediction
from annotations.matching.requests import request_predictions
from annotations.matching.scope import scope_for
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog

AT_ONCE = 25
_UNDECIDED = [CallStatus.PROPOSED, CallStatus.UNVERIFIED, CallStatus.UNCERTAIN]


def undescribed(calls: CallQuerySet) -> CallQuerySet:
    described = Q(features__key=F("key"), features__method=METHODS[Features], features__sequence__gt=0)
    return calls.analysable().filter(status__in=[*_UNDECIDED, CallStatus.VERIFIED]).exclude(described)


def unpredicted(calls: CallQuerySet, **current: str) -> CallQuerySet:
    predicted = Prediction.objects.filter(key=F("call__key"), method=METHODS[Prediction], **current)
    return calls.analysable().filter(status__in=_UNDECIDED).exclude(pk__in=predicted.filter(call__in=calls))


def describe_calls(calls: Iterable[Call]) -> bool:
    """Make calls ready to be matched, and a catalog's ready to be shown. Says whether all their audio was there."""
    whole = True
    for call in calls:
        give_way()
        try:
            analysis = CallAnalysis(call)
            _ = analysis.features
            if call.recording.collection.clips_of_id:
                analysis.trace()
        except (Unavailable, UnreadableAudio):
            whole = False
    return whole


def complete_catalogs(catalogs: Iterable[Catalog], track: Callable[[list[Call]], Iterable[Call]] = iter) -> None:
    """A ranking against half a catalog, as after an upgrade, would name the wrong type with confidence."""
    describe_calls(track(list(undescribed(Call.objects.exemplars(catalogs)).with_sound())))


def predict_recording(recording: Recording) -> None:
    """What is stored is the checkpoint, so a job that is run again goes on from where it was."""
    collection, calls = recording.collection, recording.calls.with_sound().order_by("start_s")
    complete_catalogs(collection.applicable_catalogs())
    whole = describe_calls(list(undescribed(calls.verified())))
    scope = scope_for(collection)
    edition = edition_of(scope)
    ids = list(unpredicted(calls, edition=edition).values_list("pk", flat=True))
    with suppress(Unavailable, UnreadableAudio):
        for first in range(0, len(ids), AT_ONCE):
            for call in calls.filter(pk__in=ids[first : first + AT_ONCE]).analysable():
                give_way()
                CallAnalysis(call).predict(scope, edition)
            touch(recording.pk, ids[first : first + AT_ONCE])
        # Without this row, as when audio is away, the hourly check asks again.
        if describe_calls(list(undescribed(calls))) and whole:
            PredictedRecording.objects.update_or_create(recording=recording, defaults={"edition": edition})
            return
    PredictedRecording.objects.filter(recording=recording).delete()


def request_outdated() -> None:
    """Ask for the recordings that have not been gone through with their references' present edition."""
    for collection in Collection.objects.all():
        worked_on = collection.recordings.filter(deleted=False, change_counter__isnull=False)
        outdated = worked_on.exclude(predicted__edition=edition_of(scope_for(collection)))
        if collection.clips_of_id:
            outdated = worked_on.filter(
                pk__in=undescribed(Call.objects.filter(recording__in=worked_on)).values("recording")
            )
        for pk in list(outdated.values_list("pk", flat=True)):
            request_predictions(pk, Priority.LAST)
            give_way()
