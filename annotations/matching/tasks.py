from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import F
from django.dispatch import receiver
from django.utils import timezone

from analysis.clip import Clip
from analysis.denoising.denoiser import denoise
from analysis.matching.ranking import warm_up
from analysis.voices.tracker import trace_voices
from annotations.calls.models import Annotation, AnnotationQuerySet, Exemplar
from annotations.core.errors import Unavailable
from annotations.jobs.models import Job, Queue
from annotations.jobs.running import job_task, tidying, worker_starting
from annotations.matching.analysing import VERSIONS, CallAnalysis, loaded
from annotations.matching.models import Cleaning, Description, Ranking, suitable, unsuitable
from annotations.matching.references import site_references
from annotations.matching.requests import request_descriptions
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog

KEEP_BULKY_RESULTS = timedelta(days=30)


@job_task("matching.analyse")
def analyse(job: Job, annotation: int, pod: str) -> None:
    """Everything that the annotator shows, in the order in which a person wants it."""
    call = loaded().filter(pk=annotation).first()
    if call and not unsuitable(call):
        analysis = CallAnalysis(call)
        _complete_catalogs(call.recording.collection)
        analysis.rank(pod)
        analysis.trace()
        analysis.clean()
        analysis.trace_references(pod)


def _complete_catalogs(collection: Collection) -> None:
    """After a restore or an upgrade, a ranking against half a catalog would name the wrong type with confidence."""
    lacking = Exemplar.objects.exclude(annotation__description__version=VERSIONS[Description])
    if ids := list(lacking.values_list("pk", flat=True)):
        for exemplar in suitable(loaded().exemplars(collection.applicable_catalogs())).filter(pk__in=ids):
            with suppress(Unavailable):
                CallAnalysis(exemplar).describe()


@job_task("matching.describe")
def describe(job: Job, annotations: list[int]) -> None:
    describe_calls(loaded().filter(pk__in=annotations).order_by("recording", "start_s"))


@job_task("matching.trace")
def trace(job: Job, annotations: list[int]) -> None:
    for call in suitable(loaded()).filter(pk__in=annotations).order_by("recording", "start_s"):
        CallAnalysis(call).trace()


def undescribed(calls: AnnotationQuerySet) -> AnnotationQuerySet:
    return suitable(calls).exclude(description__version=VERSIONS[Description])


def describe_catalog(catalog: Catalog, track: Callable[[list[Annotation]], Iterable[Annotation]] = iter) -> None:
    """Make a catalog ready for suggestions now, without waiting for the bulk queue."""
    describe_calls(track(list(undescribed(loaded().filter(recording__collection__clips_of=catalog)))))


def describe_calls(calls: Iterable[Annotation]) -> None:
    """Make calls ready to be matched, and references ready to be shown. Missing audio holds up only its own."""
    missing = None
    for call in calls:
        if unsuitable(call):
            continue
        analysis = CallAnalysis(call)
        try:
            analysis.describe()
            if call.recording.collection.clips_of_id:
                analysis.trace()
        except Unavailable as error:
            missing = error
    if missing:
        raise missing


@receiver(worker_starting)
def prepare(queue: Queue, **kwargs: Any) -> None:
    if queue == Queue.INTERACTIVE:
        warm_up()
        tone = Clip(np.sin(np.arange(8000, dtype=np.float32) / 4), 16_000)
        trace_voices(tone)
        denoise(tone)
        site_references().catch_up()


@receiver(tidying)
def refresh(**kwargs: Any) -> None:
    """Drop what is old or from another algorithm, and describe every call that lacks a current description."""
    for model, version in VERSIONS.items():
        if model is not Description:
            model._default_manager.exclude(version=version).delete()
    for model in (Ranking, Cleaning):
        model._default_manager.filter(made_at__lt=timezone.now() - KEEP_BULKY_RESULTS).delete()
    if Job.objects.unfinished().filter(task="matching.describe").exists():
        return
    lacking = undescribed(Annotation.objects.present().filter(recording__deleted=False))
    exemplars_then_references = (F("exemplar").asc(nulls_last=True), "-status", "recording")
    request_descriptions(list(lacking.order_by(*exemplars_then_references).values_list("pk", flat=True)))
