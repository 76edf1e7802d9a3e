from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone

from analysis.audio.errors import UnreadableAudio
from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.denoising.denoiser import denoise
from analysis.matching.matcher import MATCHER
from analysis.voices.tracker import trace_voices
from annotations.calls.choices import LONGEST_CALL_S
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Refused, Unavailable
from annotations.jobs.models import Job
from annotations.jobs.running import job_task
from annotations.matching import predictions
from annotations.matching.call_analysis import METHODS, CallAnalysis, trace_references
from annotations.matching.contours import unmeasured
from annotations.matching.models import Cleaning, Comparison, Trace
from annotations.matching.references.indexes import search_index, site_references
from annotations.matching.requests import DESCRIBE, MEASURE, PREDICT, request_check, request_measurements
from annotations.matching.web.search_api import SEARCH, uploaded_clip_path
from annotations.recordings.models import Recording

KEEP_BULKY_RESULTS = timedelta(days=30)


@job_task("matching.analyse")
def analyse(job: Job, call: int, pod: str) -> None:
    """Work out everything that the annotator shows of a call, in the order in which a person wants it."""
    for found in Call.objects.with_sound().analysable().filter(pk=call):
        analysis = CallAnalysis(found)
        predictions.complete_catalogs(found.recording.collection.applicable_catalogs())
        comparison = analysis.compare(pod)
        analysis.trace()
        analysis.clean()
        trace_references(comparison)


@job_task(DESCRIBE)
def describe_references(job: Job, recording: int) -> None:
    references = Call.objects.visible_to(None).references().filter(recording=recording)
    predictions.describe_calls(list(predictions.missing_features(references).with_sound()), job.checkpoint)


@job_task("matching.check_predictions")
def check_predictions(job: Job) -> None:
    """Queue the predictions that are out of date, and the measurements that verified calls lack."""
    predictions.request_outdated(job.checkpoint)
    request_missing_traces(Call.objects.visible_to(None))


def request_missing_traces(calls: CallQuerySet) -> None:
    """Queue the contours and measurements of those verified calls that have none, so that exports hold them."""
    for pk in list(unmeasured(calls.verified()).order_by().values_list("recording", flat=True).distinct()):
        request_measurements(pk)


@job_task(MEASURE)
def measure_verified(job: Job, recording: int) -> None:
    """Trace and measure a recording's verified calls. Where the audio is away, the hourly check asks again."""
    waiting = unmeasured(Call.objects.visible_to(None).verified().filter(recording=recording))
    with suppress(Unavailable):
        for pk in list(waiting.values_list("pk", flat=True)):
            with suppress(UnreadableAudio):
                for call in waiting.with_sound().filter(pk=pk):
                    CallAnalysis(call).trace()
                    job.checkpoint()


@job_task("matching.trace")
def trace(job: Job, calls: list[int]) -> None:
    for [call] in job.batches(Call.objects.with_sound().analysable().filter(pk__in=calls)):
        with suppress(Unavailable):
            CallAnalysis(call).trace()


@job_task(SEARCH)
def search(
    job: Job, source: int | None, channel: int, year: int | None, collection: int | None = None, **filters: str
) -> list[dict[str, Any]]:
    """Find the calls that sound most like the call `source` or, without one, like the job's uploaded clip."""
    call = None
    if source:
        call = Call.objects.with_sound().analysable().filter(pk=source).first()
        if call is None:
            raise Refused("The call to search from is no longer there.")
        query = CallAnalysis(call).features
    else:
        try:
            query = MATCHER.describe(
                read_clip(uploaded_clip_path(job.key), channel, longest_s=LONGEST_CALL_S), None, None
            )
        except UnreadableAudio as error:
            raise Refused(f"The clip cannot be used: {error}.") from error
        finally:
            uploaded_clip_path(job.key).unlink(missing_ok=True)
    recordings = Recording.objects.visible_to(job.owner or AnonymousUser()).in_archive()
    recordings = recordings.filter(collection__simulated=bool(call and call.recording.collection.simulated))
    recordings = recordings.filter(collection=collection) if collection else recordings
    return search_index().nearest(query, recordings, call, year, **filters)


def warm_up() -> None:
    """Compile the analysis and load the indexes, so that the first person to draw a box does not wait for that."""
    MATCHER.warm_up()
    tone = Clip(np.sin(np.arange(8000, dtype=np.float32) / 4), 16_000)
    trace_voices(tone)
    denoise(tone)
    site_references().load_changes()
    search_index().load_changes()


def renew_analyses() -> None:
    """Drop what is old or from another algorithm, and ask for the predictions that are out of date."""
    for model in (Comparison, Cleaning, Trace):
        model.objects.exclude(method=METHODS[model]).delete()
    for model in (Comparison, Cleaning):
        model.objects.filter(made_at__lt=timezone.now() - KEEP_BULKY_RESULTS).delete()
    if not Job.objects.under_way(PREDICT):
        request_check()
