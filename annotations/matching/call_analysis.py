"""What a worker derives from one call. Each part is computed only if what is stored no longer fits."""

import base64
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from PIL import Image

from analysis.clip import Clip
from analysis.crowd.pairing import CANDIDATES
from analysis.denoising import denoiser
from analysis.matching.alignment import Alignment
from analysis.matching.features import CallFeatures
from analysis.matching.matcher import MATCHER
from analysis.matching.methods import SUGGESTIONS, LabelledCall
from analysis.measurements import measure_sound
from analysis.voices import tracker
from annotations.calls.models import Call
from annotations.calls.saving.lock import mark_changed
from annotations.core.digests import digest
from annotations.core.errors import Unavailable
from annotations.matching import sounds
from annotations.matching.excerpts import ContextScale, box_in_context, read_with_context
from annotations.matching.models import Cleaning, Comparison, Derived, Features, Prediction, Trace
from annotations.matching.neighbours import RankedCall, rank_calls, stored_chances
from annotations.matching.references.index_entries import update_index_entries
from annotations.matching.references.indexes import load_features
from annotations.matching.references.scope import RANKING_VERSION, Scope, scope_for
from annotations.recordings.media.unbroken import load_segments

LARGEST_COST_SIDE = 96
MOST_OUTDATED_SHARE = 0.05
"""A few references whose audio is lost for good must not hold up an upgrade."""
METHODS: dict[type[Derived], str] = {
    Features: str(MATCHER),
    Prediction: str(MATCHER),
    Comparison: str(MATCHER),
    Trace: f"voices {tracker.VERSION}",
    Cleaning: f"tonal {denoiser.VERSION}",
}

_PREDICTED = ["scope", "reference_version", "call_type_id", "confidence", "suggestions", "alone", "another_population"]

Part = TypeVar("Part", bound=Derived)


def reference_version_of(scope: Scope) -> str:
    """A digest that changes when a type gets its first reference or the references double, and so seldom.

    It is read from the calls and not from their features, so that a restored site keeps its predictions.
    """
    of_type = Q(label__in=scope.types) | Q(label__parent__in=scope.types)
    references = Call.objects.references().analysable().filter(of_type, recording__collection__in=scope.collections)
    counts = references.values_list(Coalesce("label__parent", "label")).annotate(Count("pk")).order_by()
    types, total = sorted(pk for pk, _ in counts), sum(count for _, count in counts)
    return digest(METHODS[Prediction], RANKING_VERSION, types, total.bit_length())


def _described_references(scope: Scope) -> QuerySet[Features]:
    return Features.objects.filter(reference_type__in=scope.types, collection_number__in=scope.collections)


def outdated_references(scope: Scope) -> QuerySet[Features]:
    """The features of references that an earlier matcher described. Until they are renewed, rankings lack them."""
    return _described_references(scope).exclude(method=METHODS[Features])


def is_renewing(scope: Scope) -> bool:
    """Whether so many references are outdated that an earlier matcher's suggestions are still the better ones."""
    outdated = outdated_references(scope).count()
    return outdated > 0 and outdated > MOST_OUTDATED_SHARE * _described_references(scope).count()


class CallAnalysis:
    """Computes and stores one call's features, contour, cleaned sound and ranking. Select it `with_sound()`."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.box = box_in_context(call)
        self.scale = ContextScale(call)

    @cached_property
    def clip(self) -> Clip:
        """The box with its context."""
        return read_with_context(self.call)

    def labelled(self, label: str, group: Hashable | None = None) -> LabelledCall:
        return LabelledCall(self.clip, label, group, self.box, self.call.true_band)

    @cached_property
    def features(self) -> CallFeatures:
        return features_of([self.call])[self.call.pk]

    def trace(self) -> Trace:
        if stored := self._stored(Trace):
            return stored
        voices = tracker.trace_voices(self.clip, self.box, self.call.true_band)
        measured = measure_sound(self.clip, self.box, self.call.true_band)
        sound = asdict(measured) if measured else {}
        offset_s = self.call.start_s - self.box[0]
        sound |= {name: round(value + offset_s, 4) for name, value in sound.items() if name.endswith("_s")}
        points = {"low": self.scale.file_points(voices.low), "high": self.scale.file_points(voices.high)}
        return self._store(Trace, {**points, "sound": sound})

    def clean(self) -> None:
        if self._stored(Cleaning):
            return
        denoised = denoiser.denoise(self.clip, self.box, self.call.true_band)
        gain, flac = sounds.encode(self.clip.between(*self.box), denoised.cleaned.between(*self.box))
        self._store(Cleaning, {"gain": gain, "flac": flac, "snap": self._snap(denoised)})

    def prediction(self, scope: Scope) -> Prediction:
        """The call's prediction against the references as they are now, made and stored if need be.

        While an upgrade renews the references, an earlier matcher's stands, and a new one is marked to be made again.
        """
        if stored := self._stored(Prediction, scope=scope.stamp):
            return stored
        renewing = is_renewing(scope)
        earlier = Prediction.objects.filter(call=self.call, key=self.call.key).exclude(method=METHODS[Prediction])
        if renewing and (stored := earlier.first()):
            _describe_suggested(stored)
            return stored
        (ranked_call,) = rank_calls([self.call], {self.call.pk: self.features}, scope)
        (prediction,) = store_predictions(
            {self.call: ranked_call}, scope, "" if renewing else reference_version_of(scope)
        )
        mark_changed(self.call.recording_id, [self.call.pk])
        return prediction

    def compare(self, pod: str) -> Comparison:
        scope = scope_for(self.call.recording.collection, pod)
        if stored := self._stored(Comparison, pod=pod, scope=scope.stamp):
            return stored
        if pod:
            # Calls fit one pod's types badly if they are another pod's, which says nothing of their population.
            (ranked_call,) = rank_calls([self.call], {self.call.pk: self.features}, scope)
            suggestions, verdict = _suggestions(self.call, ranked_call), {"match": ranked_call.ranking.match}
        else:
            prediction = self.prediction(scope)
            suggestions = prediction.suggestions
            verdict = {"match": bool(prediction.call_type_id), "another_population": prediction.another_population}
        ids = [suggestion["reference"] for suggestion in suggestions[:SUGGESTIONS]]
        references, described = Call.objects.select_related("recording").in_bulk(ids), load_features(ids)
        # Without the best reference, the next type would pass for the match.
        verdict["match"] &= bool(ids) and ids[0] in described
        shown = [
            {**suggestion, **self._alignment(references[pk], described[pk])}
            for pk, suggestion in zip(ids, suggestions, strict=False)
            if pk in references and pk in described
        ]
        return self._store(Comparison, {"scope": scope.stamp, **verdict, "suggestions": shown}, pod=pod)

    def _alignment(self, reference: Call, features: CallFeatures) -> dict[str, Any]:
        picture = _picture(MATCHER.align(self.features, features), self.call, reference)
        return {"reference_key": reference.key, "alignment": picture}

    def _stored(self, model: type[Part], **more: Any) -> Part | None:
        return model._default_manager.filter(call=self.call, key=self.call.key, method=METHODS[model], **more).first()

    def _store(self, model: type[Part], values: dict[str, Any], **identity: Any) -> Part:
        values = {"key": self.call.key, "method": METHODS[model], "made_at": timezone.now(), **values}
        return model._default_manager.update_or_create(call=self.call, **identity, defaults=values)[0]

    def _snap(self, denoised: denoiser.Denoised) -> dict[str, float | None] | None:
        if denoised.span is None:
            return None
        last_s = min(max(self.call.recording.duration_s, self.call.end_s), self.call.unbroken.end_s)
        start_s, end_s = (min(round(self.scale.file_s(time_s), 4), last_s) for time_s in denoised.span)
        low_hz, high_hz = map(self.scale.file_hz, denoised.band) if denoised.band else (None, None)
        return {"start_s": start_s, "end_s": end_s, "low_hz": low_hz, "high_hz": high_hz}


def features_of(calls: Sequence[Call]) -> dict[int, CallFeatures]:
    """The calls' features by id, computed and stored where missing, with the same few queries for any number."""
    ids = [call.pk for call in calls]
    stored = Features.objects.filter(pk__in=ids, method=METHODS[Features]).defer("vector").in_bulk()
    rows, new = [], []
    load_segments(call.recording for call in calls if call.pk not in stored or stored[call.pk].key != call.key)
    for call in calls:
        row = stored.get(call.pk)
        if row is None or row.key != call.key:
            described = MATCHER.describe(read_with_context(call), box_in_context(call), call.true_band)
            vector, frames = described.vector.astype(np.float32).tobytes(), described.to_bytes()
            row = Features(call_id=call.pk, key=call.key, method=METHODS[Features], vector=vector, frames=frames)
            new.append(row)
        rows.append(row)
    _store_all(Features, new, ["vector", "frames", "sequence"])
    if not all(row.sequence for row in rows):
        update_index_entries(Call.objects.filter(pk__in=ids))
    return {row.pk: MATCHER.from_bytes(bytes(row.frames)) for row in rows}


def _describe_suggested(prediction: Prediction) -> None:
    """Describe the references that a prediction suggests, where their audio is there."""
    ids = [suggestion["reference"] for suggestion in prediction.suggestions[:SUGGESTIONS]]
    for reference in Call.objects.with_sound().analysable().filter(pk__in=ids):
        with suppress(Unavailable):
            features_of([reference])


def store_predictions(ranked_calls: dict[Call, RankedCall], scope: Scope, reference_version: str) -> list[Prediction]:
    """Store a prediction for each ranked call. The caller then calls `mark_changed`, which queues the pipeline."""
    predictions = []
    for call, ranked_call in ranked_calls.items():
        suggestions, match = _suggestions(call, ranked_call), ranked_call.ranking.match
        predictions.append(
            Prediction(
                call_id=call.pk,
                key=call.key,
                method=METHODS[Prediction],
                scope=scope.stamp,
                reference_version=reference_version,
                call_type_id=suggestions[0]["label"] if match else None,
                confidence=suggestions[0]["confidence"] if match else 0,
                suggestions=suggestions,
                alone=stored_chances(ranked_call.alone) if suggestions else None,
                another_population=ranked_call.another_population,
            )
        )
    Comparison.objects.filter(call__in=list(ranked_calls), pod="").exclude(scope=scope.stamp).delete()
    _store_all(Prediction, predictions, _PREDICTED)
    return predictions


def copy_predictions(sources: dict[Call, Prediction]) -> None:
    """Give each call what was predicted for the same sound on another channel. The caller then calls `mark_changed`."""
    copies = [
        Prediction(call_id=call.pk, key=call.key, method=each.method, **{name: vars(each)[name] for name in _PREDICTED})
        for call, each in sources.items()
    ]
    Comparison.objects.filter(call__in=list(sources), pod="").delete()
    _store_all(Prediction, copies, _PREDICTED)


def _store_all(model: type[Part], rows: list[Part], fields: list[str]) -> None:
    """Replace the rows of those calls that have neither moved nor gone meanwhile."""
    if rows:
        keys = dict(Call.objects.filter(pk__in=[row.pk for row in rows]).values_list("pk", "key"))
        model._default_manager.bulk_create(
            [row for row in rows if keys.get(row.pk) == row.key],
            update_conflicts=True,
            unique_fields=["call"],
            update_fields=["key", "method", "made_at", *fields],
        )


def _suggestions(call: Call, ranked_call: RankedCall) -> list[dict[str, Any]]:
    return [
        {
            "label": suggestion.type,
            "reference": suggestion.key,
            "confidence": round(suggestion.confidence, 3),
            "span": [round(call.start_s + time_s / call.unbroken.speed, 3) for time_s in suggestion.span],
        }
        for suggestion in ranked_call.ranking.suggestions[:CANDIDATES]
    ]


def trace_references(comparison: Comparison) -> None:
    """Trace the references that a comparison suggests.

    Their contours are shown beside the suggestions, but are not worth making anybody wait for those.
    """
    for reference in Call.objects.with_sound().filter(pk__in=[each["reference"] for each in comparison.suggestions]):
        # A reference whose audio is away still names a type; it is shown without a contour.
        with suppress(Unavailable):
            CallAnalysis(reference).trace()


def _picture(alignment: Alignment, query: Call, reference: Call) -> dict[str, Any]:
    """The cost matrix as bytes from 0 to 255, small enough to send, with the warping path in its cells."""
    shape = np.array(alignment.cost.shape)
    rows, columns = np.minimum(shape, LARGEST_COST_SIDE).tolist()
    cost = alignment.cost - alignment.cost.min()
    grey = Image.fromarray((255 * cost / max(cost.max(), 1e-9)).astype(np.uint8))
    cells = alignment.path * (rows, columns) // shape
    return {
        "rows": rows,
        "columns": columns,
        "cost": base64.b64encode(grey.resize((columns, rows), Image.Resampling.BOX).tobytes()).decode(),
        "path": list(dict.fromkeys(map(tuple, cells.tolist()))),
        "query_span": (query.start_s + alignment.query_times_s[[0, -1]] / query.unbroken.speed).round(3).tolist(),
        "reference_span": (reference.start_s + alignment.reference_times_s[[0, -1]] / reference.unbroken.speed)
        .round(3)
        .tolist(),
    }
