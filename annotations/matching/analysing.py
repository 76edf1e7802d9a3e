"""What a worker derives from one call. Each part is computed only if what is stored no longer fits."""

import base64
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from django.db import transaction
from django.utils import timezone
from PIL import Image

from analysis.clip import Clip
from analysis.denoising import denoiser
from analysis.matching import features
from analysis.matching.alignment import Alignment, explain
from analysis.matching.methods import LabelledCall
from analysis.matching.ranking import Suggestion
from analysis.measurements import measure_sound
from analysis.voices import tracker
from annotations.calls.models import Annotation, AnnotationQuerySet
from annotations.core.errors import Unavailable
from annotations.matching import sounds
from annotations.matching.excerpts import box_in_context, read_with_context
from annotations.matching.models import (
    CHANGED,
    CHANGED_REFERENCE,
    Cleaning,
    Derived,
    Description,
    Ranking,
    Standing,
    Trace,
    sound_key,
)
from annotations.matching.references import load_features, site_references
from annotations.matching.scope import scope_for

LARGEST_COST_SIDE = 96

VERSIONS: dict[type[Derived], int] = {
    Description: features.VERSION,
    Ranking: features.VERSION,
    Trace: tracker.VERSION,
    Cleaning: denoiser.VERSION,
}

Part = TypeVar("Part", bound=Derived)


def loaded() -> AnnotationQuerySet:
    return Annotation.objects.select_related("recording__collection", "recording__storage", "label")


class CallAnalysis:
    def __init__(self, annotation: Annotation) -> None:
        self.annotation = annotation
        self.key = sound_key(annotation)
        self.box = box_in_context(annotation)
        self.offset_s = annotation.start_s - self.box[0]

    @cached_property
    def clip(self) -> Clip:
        """The box with its context."""
        return read_with_context(self.annotation)

    def labelled(self, label: str, group: Hashable | None = None) -> LabelledCall:
        return LabelledCall(self.clip, label, group, self.box, self.annotation.band)

    def describe(self) -> features.CallFeatures:
        stored = self._stored(Description)
        data = stored.features if stored else self._store_description()
        return features.CallFeatures.from_bytes(bytes(data))

    def trace(self) -> Trace:
        if stored := self._stored(Trace):
            return stored
        voices = tracker.trace_voices(self.clip, self.box, self.annotation.band)
        measured = measure_sound(self.clip, self.box, self.annotation.band)
        sound = asdict(measured) if measured else {}
        sound |= {name: round(value + self.offset_s, 4) for name, value in sound.items() if name.endswith("_s")}
        points = {"low": voices.low.points(self.offset_s), "high": voices.high.points(self.offset_s)}
        return self._store(Trace, {**points, "sound": sound})

    def clean(self) -> None:
        if self._stored(Cleaning):
            return
        denoised = denoiser.denoise(self.clip, self.box, self.annotation.band)
        gain, flac = sounds.encode(self.clip.between(*self.box), denoised.cleaned.between(*self.box))
        self._store(Cleaning, {"gain": gain, "flac": flac, "snap": self._snap(denoised)})

    def rank(self, pod: str) -> None:
        call = self.annotation
        scope = scope_for(call.recording.collection, pod)
        if self._stored(Ranking, pod=pod, scope=scope.stamp):
            return
        query = self.describe()
        same_sound = Annotation.objects.filter(recording=call.recording).overlapping(call.start_s, call.end_s)
        ranking = site_references().rank(query, scope, without=list(same_sound.values_list("pk", flat=True)))
        keys = [suggestion.key for suggestion in ranking.suggestions]
        references, described = loaded().in_bulk(keys), load_features(keys)
        suggestions = [
            self._suggestion(suggestion, references[suggestion.key], explain(query, described[suggestion.key]))
            for suggestion in ranking.suggestions
            if suggestion.key in references and suggestion.key in described
        ]
        self._store(Ranking, {"scope": scope.stamp, "match": ranking.match, "suggestions": suggestions}, pod=pod)

    def trace_references(self, pod: str) -> None:
        """Their contours are shown beside the suggestions, but are not worth making anybody wait for those."""
        ranking = self._stored(Ranking, pod=pod)
        for reference in loaded().filter(pk__in=[each["reference"] for each in ranking.suggestions] if ranking else []):
            # A reference whose audio is away still names a type; it is shown without a contour.
            with suppress(Unavailable):
                CallAnalysis(reference).trace()

    def _stored(self, model: type[Part], **more: Any) -> Part | None:
        current = {"annotation": self.annotation, "key": self.key, "version": VERSIONS[model], **more}
        return model._default_manager.filter(**current).first()

    def _store(self, model: type[Part], values: dict[str, Any], **identity: Any) -> Part:
        values = {"key": self.key, "version": VERSIONS[model], "made_at": timezone.now(), **values}
        return model._default_manager.update_or_create(annotation=self.annotation, **identity, defaults=values)[0]

    def _store_description(self) -> bytes:
        described = features.describe(self.clip, self.box, self.annotation.band)
        data = described.to_bytes()
        with transaction.atomic():
            # The lock makes this see a verdict given meanwhile, or makes that verdict see this description.
            now = loaded().select_for_update(of=["self"], no_key=True).get(pk=self.annotation.pk)
            if sound_key(now) == self.key:
                call_type = now.reference_type_id
                stored = {
                    "vector": described.vector.astype(np.float32).tobytes(),
                    "features": data,
                    "standing": Standing.of(now),
                }
                was_reference = Description.objects.filter(pk=now.pk, sequence=CHANGED_REFERENCE).exists()
                sequence = CHANGED_REFERENCE if call_type or was_reference else CHANGED
                self._store(Description, {**stored, "reference_type_id": call_type, "sequence": sequence})
        return data

    def _snap(self, denoised: denoiser.Denoised) -> dict[str, float | None] | None:
        if denoised.span is None:
            return None
        recording = self.annotation.recording
        start_s, end_s = (min(round(self.offset_s + time_s, 4), recording.duration_s) for time_s in denoised.span)
        low_hz, high_hz = (
            (min(round(hz), recording.rate / 2) for hz in denoised.band) if denoised.band else (None, None)
        )
        return {"start_s": start_s, "end_s": end_s, "low_hz": low_hz, "high_hz": high_hz}

    def _suggestion(self, suggestion: Suggestion, reference: Annotation, alignment: Alignment) -> dict[str, Any]:
        return {
            "label": suggestion.type,
            "reference": reference.pk,
            "reference_key": sound_key(reference),
            "confidence": round(suggestion.confidence, 3),
            "span": [round(self.annotation.start_s + time_s, 3) for time_s in suggestion.span],
            "alignment": _picture(alignment, self.annotation.start_s, reference.start_s),
        }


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
