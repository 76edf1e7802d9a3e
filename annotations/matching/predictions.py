"""Keeping every call's features and prediction up to date, a recording at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, islice

import numpy as np
from django.db.models import Exists, F, Max, Min, OuterRef, Q, QuerySet

from analysis.audio.errors import UnreadableAudio
from annotations.calls.choices import CallStatus
from annotations.calls.models import Call, CallQuerySet
from annotations.calls.saving.bulk import slices
from annotations.calls.saving.lock import mark_changed
from annotations.core.errors import Unavailable
from annotations.core.prepared import prepared
from annotations.jobs.models import Checkpoint, Job, Priority, no_checkpoint
from annotations.matching.call_analysis import (
    METHODS,
    CallAnalysis,
    copy_predictions,
    features_of,
    is_renewing,
    outdated_references,
    reference_version_of,
    store_predictions,
)
from annotations.matching.models import Features, PredictedRecording, Prediction
from annotations.matching.neighbours import NEARBY_S, rank_calls
from annotations.matching.references.scope import Scope, scope_for
from annotations.matching.requests import PREDICT, request_check, request_predictions, request_references
from annotations.recordings.models import ChannelStation, Collection
from annotations.vocabulary.models import Catalog

# The calls of a batch are each other's neighbours. It is matched in all pairs, at about 5 ms a call for this many.
AT_ONCE = 50
_PROPOSED_TWIN = Q(twin_of__isnull=False, status=CallStatus.PROPOSED)


def _calls_to_type(calls: CallQuerySet) -> CallQuerySet:
    """The calls that are typed unasked: people's, and the detector's likely orcas. Others wait until somebody asks."""
    return (calls.annotated() | calls.of_orcas()).analysable()


def missing_features(calls: CallQuerySet) -> CallQuerySet:
    """The calls that should have features, and lack current ones.

    A proposal that is another's twin needs features only for a search at a station that has no other channel.
    """
    links = ChannelStation.objects.holding(OuterRef("recording"), OuterRef("channel"), OuterRef("start_s"))
    shared = ChannelStation.objects.filter(segment=OuterRef("segment"), station=OuterRef("station"))
    own_station = Exists(links.filter(~Exists(shared.exclude(channel=OuterRef("channel")))))
    described = Q(features__key=F("key"), features__method=METHODS[Features], features__sequence__gt=0)
    return _calls_to_type(calls).filter(~_PROPOSED_TWIN | Q(own_station)).exclude(described)


def missing_prediction(calls: CallQuerySet, **current: str) -> CallQuerySet:
    """The unverified calls that should have a prediction, and lack one for their bounds that matches `current`."""
    predicted = Prediction.objects.filter(key=F("call__key"), method=METHODS[Prediction], **current)
    return _calls_to_type(calls).exclude(status=CallStatus.VERIFIED).exclude(pk__in=predicted.filter(call__in=calls))


def request_analyses(changed: CallQuerySet) -> None:
    """Queue what changed calls lack: references' features first, then people's calls' types, then the detector's."""
    if changed.exclude(recording__collection__clips_of=None).exists():
        request_check()
    if not _calls_to_type(changed).exists():
        return
    for pk in sorted(_recordings_of(missing_features(changed.references()))):
        request_references(pk)
    by_people = _recordings_of(missing_features(changed.annotated()))
    lacking = (
        _recordings_of(missing_prediction(changed))
        | _recordings_of(missing_features(changed))
        | _outdate_neighbours(changed)
    )
    request_predictions(lacking & by_people, Priority.BACKLOG)
    request_predictions(lacking - by_people, Priority.LAST)


def recordings_to_type(calls: CallQuerySet) -> set[int]:
    """The ids of the recordings in which any of some calls should have features and a suggested type."""
    return _recordings_of(_calls_to_type(calls))


def _recordings_of(calls: CallQuerySet) -> set[int]:
    return set(calls.order_by().values_list("recording", flat=True).distinct())


def _outdate_neighbours(changed: CallQuerySet) -> set[int]:
    """Mark the predictions that were made before a nearby call became a reference, and return their recordings."""
    spans = changed.references().order_by().values_list("recording")
    outdated = set()
    for pk, first_s, last_s, since in spans.annotate(Min("start_s"), Max("start_s"), Max("lead__updated_at")):
        nearby = Call.objects.filter(recording=pk).overlapping(first_s - NEARBY_S, last_s + NEARBY_S)
        older = Prediction.objects.filter(call__in=_calls_to_type(nearby).exclude(status=CallStatus.VERIFIED))
        if older.filter(made_at__lt=since).update(reference_version=""):
            outdated.add(pk)
    return outdated


def describe_calls(calls: Iterable[Call], checkpoint: Checkpoint = no_checkpoint) -> set[int]:
    """Make calls ready to be matched, and a catalog's ready to be shown. Returns the recordings whose audio is away."""
    away = set()
    for call in calls:
        try:
            analysis = CallAnalysis(call)
            _ = analysis.features
            if call.recording.collection.clips_of_id:
                analysis.trace()
        except (Unavailable, UnreadableAudio):
            away.add(call.recording_id)
        else:
            checkpoint()
    return away


def complete_catalogs(
    catalogs: Iterable[Catalog],
    track: Callable[[list[Call]], Iterable[Call]] = iter,
    checkpoint: Checkpoint = no_checkpoint,
) -> None:
    """Describe the exemplars that lack it. A ranking against half a catalog would name the wrong type confidently."""
    describe_calls(track(list(missing_features(Call.objects.exemplars(catalogs)).with_sound())), checkpoint)


def _renew_references(scope: Scope, checkpoint: Checkpoint) -> None:
    """Describe the references that an earlier matcher described."""
    for batch in slices(list(outdated_references(scope).values_list("pk", flat=True))):
        describe_calls(Call.objects.with_sound().analysable().filter(pk__in=batch), checkpoint)


def predict_calls(collection: Collection, calls: CallQuerySet) -> None:
    """Type those of some calls that lack a current suggestion, ahead of the backlog, except during an upgrade."""
    reference_version = reference_version_of(scope_for(collection))
    waiting = missing_prediction(calls, reference_version=reference_version)
    if waiting.exists():
        complete_catalogs(collection.applicable_catalogs())
        if not is_renewing(scope := scope_for(collection)):
            _predict(waiting.with_sound(), scope, reference_version, no_checkpoint)


def predict_recordings(collection: Collection, ids: Sequence[int], checkpoint: Checkpoint = no_checkpoint) -> None:
    """Give the calls of some of a collection's recordings features and suggested types.

    Run again, it goes on from what is stored.
    """
    calls = Call.objects.filter(recording__in=ids).with_sound().order_by("recording", "start_s")
    complete_catalogs(collection.applicable_catalogs(), checkpoint=checkpoint)
    _renew_references(scope_for(collection), checkpoint)
    away = describe_calls(list(missing_features(calls.verified())), checkpoint)
    scope = scope_for(collection)
    reference_version = reference_version_of(scope)
    if is_renewing(scope):
        # The references' audio is away. What was suggested stays.
        away = set(ids)
    else:
        waiting = missing_prediction(calls, reference_version=reference_version)
        away |= _predict(waiting.exclude(_PROPOSED_TWIN), scope, reference_version, checkpoint)
        if twins := list(waiting.filter(_PROPOSED_TWIN).exclude(recording__in=away)):
            _copy_predictions_to_twins(twins, reference_version)
            away |= _predict(waiting.exclude(recording__in=away), scope, reference_version, checkpoint)
        away |= describe_calls(list(missing_features(calls.exclude(recording__in=away))), checkpoint)
    # Without its row, the hourly check asks for a recording again.
    PredictedRecording.objects.filter(recording__in=away).delete()
    done = [PredictedRecording(recording_id=pk, reference_version=reference_version) for pk in set(ids) - away]
    PredictedRecording.objects.bulk_create(
        done, update_conflicts=True, unique_fields=["recording"], update_fields=["reference_version"]
    )


def _predict(calls: CallQuerySet, scope: Scope, reference_version: str, checkpoint: Checkpoint) -> set[int]:
    """Type some calls, in batches of one recording's. Returns the recordings whose audio is away."""
    by_recording, away = defaultdict(list), set()
    for pk, recording in calls.order_by("recording", "start_s").values_list("pk", "recording"):
        by_recording[recording].append(pk)
    for recording, ids in by_recording.items():
        try:
            for batch in np.array_split(ids, -(-len(ids) // AT_ONCE)):
                _predict_batch(batch.tolist(), scope, reference_version)
                mark_changed(recording, batch.tolist())
                checkpoint()
        except (Unavailable, UnreadableAudio):
            away.add(recording)
    return away


def _copy_predictions_to_twins(twins: list[Call], reference_version: str) -> None:
    """Copy to each twin the prediction of the call that counts for it.

    One sound has one type, and the channel that hears it best knows best.
    """
    current = Prediction.objects.filter(
        key=F("call__key"), method=METHODS[Prediction], reference_version=reference_version
    )
    for recording, own in groupby(twins, lambda twin: twin.recording_id):
        while batch := list(islice(own, AT_ONCE)):
            originals = current.filter(call__recording=recording, call__lead__in=[twin.twin_of for twin in batch])
            by_address = {each.call.lead_id: each for each in originals.select_related("call")}
            if sources := {twin: by_address[twin.twin_of] for twin in batch if twin.twin_of in by_address}:
                copy_predictions(sources)
                mark_changed(recording, [twin.pk for twin in sources])


def _predict_batch(ids: list[int], scope: Scope, reference_version: str) -> None:
    if not (calls := list(Call.objects.filter(pk__in=ids).with_sound().analysable().order_by("start_s"))):
        return
    ranked_calls = rank_calls(calls, features_of(calls), scope)
    # Somebody may have opened one of them meanwhile, and what they were shown stands.
    waiting = set(_still_waiting(ids, reference_version))
    store_predictions(
        {call: each for call, each in zip(calls, ranked_calls, strict=True) if call.pk in waiting},
        scope,
        reference_version,
    )


@prepared
def _still_waiting(ids: list[int], reference_version: str) -> QuerySet[Call, int]:
    calls = Call.objects.filter(pk__in=ids)
    return missing_prediction(calls, reference_version=reference_version).values_list("pk", flat=True)


def request_outdated(checkpoint: Checkpoint = no_checkpoint) -> None:
    """Queue the typing of the recordings whose calls were not ranked against the references' present version."""
    for collection in Collection.objects.all():
        worked_on = collection.recordings.filter(Exists(_calls_to_type(Call.objects.filter(recording=OuterRef("pk")))))
        outdated = worked_on.exclude(predicted__reference_version=reference_version_of(scope_for(collection)))
        if collection.clips_of_id:
            outdated = worked_on.filter(Exists(missing_features(Call.objects.filter(recording=OuterRef("pk")))))
        queued = Job.objects.of(PREDICT).waiting().values_list("arguments", flat=True)
        waiting = {pk for each in queued for pk in (each["recording"], *each.get("more", ()))}
        for some in slices(sorted(set(outdated.filter(deleted=False).values_list("pk", flat=True)) - waiting)):
            request_predictions(some, Priority.LAST)
            checkpoint()
