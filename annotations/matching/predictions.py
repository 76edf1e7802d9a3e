"""Keeping every call's features and prediction up to date, a recording at a time."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
from django.db.models import F, Max, Min, Q

from analysis.audio.errors import UnreadableAudio
from annotations.calls.choices import CallStatus
from annotations.calls.counter import touch
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Unavailable
from annotations.jobs.models import Priority
from annotations.jobs.running import give_way
from annotations.matching.call_analysis import METHODS, CallAnalysis, edition_of, features_of, store_predictions
from annotations.matching.models import Features, PredictedRecording, Prediction
from annotations.matching.neighbours import NEARBY_S, judge_calls
from annotations.matching.requests import request_predictions
from annotations.matching.scope import Scope, scope_for
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog

# The calls of a batch are each other's neighbours. It is matched in all pairs, at about 5 ms a call for this many.
AT_ONCE = 50


def _wanted(calls: CallQuerySet) -> CallQuerySet:
    """People's calls, and the detector's likely orcas. Any other sound is analysed when somebody asks."""
    return (calls.annotated() | calls.heard().of_orcas()).analysable()


def undescribed(calls: CallQuerySet) -> CallQuerySet:
    described = Q(features__key=F("key"), features__method=METHODS[Features], features__sequence__gt=0)
    return _wanted(calls).exclude(described)


def unpredicted(calls: CallQuerySet, **current: str) -> CallQuerySet:
    predicted = Prediction.objects.filter(key=F("call__key"), method=METHODS[Prediction], **current)
    return _wanted(calls).exclude(status=CallStatus.VERIFIED).exclude(pk__in=predicted.filter(call__in=calls))


def outdate_neighbours(recording: Recording, changed: CallQuerySet) -> bool:
    """Mark the predictions that were made before a nearby call became a reference. Says whether there are any."""
    times = changed.references().aggregate(first=Min("start_s"), last=Max("start_s"))
    if times["first"] is None:
        return False
    nearby = recording.calls.overlapping(times["first"] - NEARBY_S, times["last"] + NEARBY_S)
    predictions = Prediction.objects.filter(call__in=_wanted(nearby).exclude(status=CallStatus.VERIFIED))
    # A reference changes the stamp only once it is described.
    if not undescribed(changed.references()).exists():
        predictions = predictions.exclude(scope=scope_for(recording.collection).stamp)
    return bool(predictions.update(edition=""))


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
        for batch in np.array_split(ids, -(-len(ids) // AT_ONCE)) if ids else ():
            _predict_batch(calls.filter(pk__in=batch.tolist()), scope, edition)
            touch(recording.pk, batch.tolist())
        # Without this row, as when audio is away, the hourly check asks again.
        if describe_calls(list(undescribed(calls))) and whole:
            PredictedRecording.objects.update_or_create(recording=recording, defaults={"edition": edition})
            return
    PredictedRecording.objects.filter(recording=recording).delete()


def _predict_batch(batch: CallQuerySet, scope: Scope, edition: str) -> None:
    if not (calls := list(batch.analysable())):
        return
    judgements = judge_calls(calls, features_of(calls, give_way), scope, give_way)
    # Somebody may have opened one of them meanwhile, and what they were shown stands.
    waiting = set(unpredicted(batch, edition=edition).values_list("pk", flat=True))
    store_predictions(
        {call: each for call, each in zip(calls, judgements, strict=True) if call.pk in waiting}, scope, edition
    )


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
