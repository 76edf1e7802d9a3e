"""Keeping every call's features and prediction up to date, a recording at a time."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
from django.db.models import Exists, F, Max, Min, OuterRef, Q

from analysis.audio.errors import UnreadableAudio
from annotations.calls.choices import CallStatus
from annotations.calls.counter import touch
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Unavailable
from annotations.jobs.models import Priority
from annotations.jobs.running import give_way
from annotations.matching.call_analysis import (
    METHODS,
    CallAnalysis,
    copy_predictions,
    edition_of,
    features_of,
    store_predictions,
)
from annotations.matching.models import Features, PredictedRecording, Prediction
from annotations.matching.neighbours import NEARBY_S, judge_calls
from annotations.matching.requests import request_predictions
from annotations.matching.scope import Scope, scope_for
from annotations.recordings.models import ChannelStation, Collection, Recording
from annotations.vocabulary.models import Catalog

# The calls of a batch are each other's neighbours. It is matched in all pairs, at about 5 ms a call for this many.
AT_ONCE = 50
_PROPOSED_TWIN = Q(twin_of__isnull=False, status=CallStatus.PROPOSED)


def _wanted(calls: CallQuerySet) -> CallQuerySet:
    """People's calls, and the detector's likely orcas. Any other sound is analysed when somebody asks."""
    return (calls.annotated() | calls.of_orcas()).analysable()


def undescribed(calls: CallQuerySet) -> CallQuerySet:
    """A proposal that is another's twin needs features only for a search at a station that has no other channel."""
    links = ChannelStation.objects.filter(recording=OuterRef("recording"))
    shared = links.filter(station=OuterRef("station")).exclude(channel=OuterRef("channel"))
    own_station = Exists(links.filter(~Exists(shared), channel=OuterRef("channel")))
    described = Q(features__key=F("key"), features__method=METHODS[Features], features__sequence__gt=0)
    return _wanted(calls).filter(~_PROPOSED_TWIN | Q(own_station)).exclude(described)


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
    waiting = unpredicted(calls, edition=edition)
    with suppress(Unavailable, UnreadableAudio):
        _predict(recording, waiting.exclude(_PROPOSED_TWIN), scope, edition)
        _lend_to_twins(recording, list(waiting.filter(_PROPOSED_TWIN)), edition)
        _predict(recording, waiting, scope, edition)
        # Without this row, as when audio is away, the hourly check asks again.
        if describe_calls(list(undescribed(calls))) and whole:
            PredictedRecording.objects.update_or_create(recording=recording, defaults={"edition": edition})
            return
    PredictedRecording.objects.filter(recording=recording).delete()


def _predict(recording: Recording, calls: CallQuerySet, scope: Scope, edition: str) -> None:
    ids = list(calls.values_list("pk", flat=True))
    for batch in np.array_split(ids, -(-len(ids) // AT_ONCE)) if ids else ():
        _predict_batch(recording.calls.with_sound().order_by("start_s").filter(pk__in=batch.tolist()), scope, edition)
        touch(recording.pk, batch.tolist())


def _lend_to_twins(recording: Recording, twins: list[Call], edition: str) -> None:
    """One sound has one type, and the channel that hears it best knows best."""
    current = Prediction.objects.filter(key=F("call__key"), method=METHODS[Prediction], edition=edition)
    for first in range(0, len(twins), AT_ONCE):
        batch = twins[first : first + AT_ONCE]
        lenders = current.filter(call__recording=recording, call__lead__in=[twin.twin_of for twin in batch])
        by_address = {each.call.lead_id: each for each in lenders.select_related("call")}
        if lent := {twin: by_address[twin.twin_of] for twin in batch if twin.twin_of in by_address}:
            copy_predictions(lent)
            touch(recording.pk, [twin.pk for twin in lent])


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
