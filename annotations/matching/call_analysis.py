"""What a worker derives from one call. Each part is computed only if what is stored no longer fits."""

import base64
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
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
from annotations.calls.counter import touch
from annotations.calls.models import Call
from annotations.core.digests import digest
from annotations.core.errors import Unavailable
from annotations.matching import sounds
from annotations.matching.excerpts import box_in_context, read_with_context
from annotations.matching.indexes import load_features, site_references
from annotations.matching.listing import relist
from annotations.matching.models import Cleaning, Comparison, Derived, Features, Prediction, Trace
from annotations.matching.scope import Scope, scope_for

LARGEST_COST_SIDE = 96
METHODS: dict[type[Derived], str] = {
    Features: str(MATCHER),
    Prediction: str(MATCHER),
    Comparison: str(MATCHER),
    Trace: f"voices {tracker.VERSION}",
    Cleaning: f"tonal {denoiser.VERSION}",
}

Part = TypeVar("Part", bound=Derived)


def edition_of(scope: Scope) -> str:
    """Changes when a type gets its first reference or the references double: seldom enough to predict all anew."""
    references = Features.objects.filter(reference_type__in=scope.types, collection_number__in=scope.collections)
    references = references.filter(method=METHODS[Features])
    types = list(references.order_by("reference_type_id").values_list("reference_type", flat=True).distinct())
    return digest(METHODS[Prediction], types, references.count().bit_length())


class CallAnalysis:
    """Select the call with `with_sound()`."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.box = box_in_context(call)
        self.offset_s = call.start_s - self.box[0]

    @cached_property
    def clip(self) -> Clip:
        """The box with its context."""
        return read_with_context(self.call)

    def labelled(self, label: str, group: Hashable | None = None) -> LabelledCall:
        return LabelledCall(self.clip, label, group, self.box, self.call.band)

    @cached_property
    def features(self) -> CallFeatures:
        stored = self._stored(Features)
        if stored is None:
            described = MATCHER.describe(self.clip, self.box, self.call.band)
            vector = described.vector.astype(np.float32).tobytes()
            stored = self._store(Features, {"vector": vector, "frames": described.to_bytes(), "sequence": 0})
        if not stored.sequence:
            relist(Call.objects.filter(pk=self.call.pk))
        return MATCHER.from_bytes(bytes(stored.frames))

    def trace(self) -> Trace:
        if stored := self._stored(Trace):
            return stored
        voices = tracker.trace_voices(self.clip, self.box, self.call.band)
        measured = measure_sound(self.clip, self.box, self.call.band)
        sound = asdict(measured) if measured else {}
        sound |= {name: round(value + self.offset_s, 4) for name, value in sound.items() if name.endswith("_s")}
        points = {"low": voices.low.points(self.offset_s), "high": voices.high.points(self.offset_s)}
        return self._store(Trace, {**points, "sound": sound})

    def clean(self) -> None:
        if self._stored(Cleaning):
            return
        denoised = denoiser.denoise(self.clip, self.box, self.call.band)
        gain, flac = sounds.encode(self.clip.between(*self.box), denoised.cleaned.between(*self.box))
        self._store(Cleaning, {"gain": gain, "flac": flac, "snap": self._snap(denoised)})

    def predict(self, scope: Scope, edition: str) -> Prediction:
        """Store a new prediction. The caller then touches the call, so that its readers follow."""
        match, suggestions = self._rank(scope)
        best = {"call_type_id": suggestions[0]["label"], "confidence": suggestions[0]["confidence"]} if match else {}
        Comparison.objects.filter(call=self.call, pod="").exclude(key=self.call.key, scope=scope.stamp).delete()
        ranked = {"scope": scope.stamp, "edition": edition, "suggestions": suggestions}
        return self._store(Prediction, {"call_type_id": None, "confidence": 0, **best, **ranked})

    def prediction(self, scope: Scope) -> Prediction:
        """Against the references as they are now."""
        if stored := self._stored(Prediction, scope=scope.stamp):
            return stored
        prediction = self.predict(scope, edition_of(scope))
        touch(self.call.recording_id, [self.call.pk])
        return prediction

    def compare(self, pod: str) -> Comparison:
        scope = scope_for(self.call.recording.collection, pod)
        if stored := self._stored(Comparison, pod=pod, scope=scope.stamp):
            return stored
        if pod:
            match, suggestions = self._rank(scope)
        else:
            prediction = self.prediction(scope)
            match, suggestions = prediction.call_type_id is not None, prediction.suggestions
        ids = [suggestion["reference"] for suggestion in suggestions[:SUGGESTIONS]]
        references, described = Call.objects.in_bulk(ids), load_features(ids)
        shown = [
            {**suggestion, **self._alignment(references[pk], described[pk])}
            for pk, suggestion in zip(ids, suggestions, strict=False)
            if pk in references and pk in described
        ]
        return self._store(Comparison, {"scope": scope.stamp, "match": match, "suggestions": shown}, pod=pod)

    def _rank(self, scope: Scope) -> tuple[bool, list[dict[str, Any]]]:
        call = self.call
        same_time = call.recording.calls.references().overlapping(call.start_s, call.end_s).values_list("pk", flat=True)
        ranking = site_references().rank(self.features, scope, [call.pk, *same_time], count=CANDIDATES)
        return ranking.match and bool(ranking.suggestions), [
            {
                "label": suggestion.type,
                "reference": suggestion.key,
                "confidence": round(suggestion.confidence, 3),
                "span": [round(call.start_s + time_s, 3) for time_s in suggestion.span],
            }
            for suggestion in ranking.suggestions
        ]

    def _alignment(self, reference: Call, features: CallFeatures) -> dict[str, Any]:
        picture = _picture(MATCHER.align(self.features, features), self.call.start_s, reference.start_s)
        return {"reference_key": reference.key, "alignment": picture}

    def _stored(self, model: type[Part], **more: Any) -> Part | None:
        return model._default_manager.filter(call=self.call, key=self.call.key, method=METHODS[model], **more).first()

    def _store(self, model: type[Part], values: dict[str, Any], **identity: Any) -> Part:
        values = {"key": self.call.key, "method": METHODS[model], "made_at": timezone.now(), **values}
        return model._default_manager.update_or_create(call=self.call, **identity, defaults=values)[0]

    def _snap(self, denoised: denoiser.Denoised) -> dict[str, float | None] | None:
        if denoised.span is None:
            return None
        recording = self.call.recording
        start_s, end_s = (min(round(self.offset_s + time_s, 4), recording.duration_s) for time_s in denoised.span)
        low_hz, high_hz = (
            (min(round(hz), recording.rate / 2) for hz in denoised.band) if denoised.band else (None, None)
        )
        return {"start_s": start_s, "end_s": end_s, "low_hz": low_hz, "high_hz": high_hz}


def trace_references(comparison: Comparison) -> None:
    """Their contours are shown beside the suggestions, but are not worth making anybody wait for those."""
    for reference in Call.objects.with_sound().filter(pk__in=[each["reference"] for each in comparison.suggestions]):
        # A reference whose audio is away still names a type; it is shown without a contour.
        with suppress(Unavailable):
            CallAnalysis(reference).trace()


def _picture(alignment: Alignment, query_start_s: float, reference_start_s: float) -> dict[str, Any]:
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
        "query_span": (query_start_s + alignment.query_times_s[[0, -1]]).round(3).tolist(),
        "reference_span": (reference_start_s + alignment.reference_times_s[[0, -1]]).round(3).tolist(),
    }
