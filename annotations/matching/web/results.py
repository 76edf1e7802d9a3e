"""What is known about a call, put together for whoever is asking."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from annotations.calls.models import Box, Call
from annotations.core.prepared import first, prepared
from annotations.jobs.models import Job, Priority, Worker
from annotations.matching.contours import contours_of
from annotations.matching.models import Cleaning, Comparison, Trace
from annotations.matching.references.scope import scope_for
from annotations.matching.requests import job_key, request_analysis
from annotations.matching.sounds import SOUNDS
from annotations.people.models import Visitor

NO_WORKER_AFTER = timedelta(seconds=10)
NO_WORKER = "The call is saved, but no worker is running to analyse it. It will be analysed when one starts."


def reopen(call: Call, pod: str) -> None:
    """Forget a comparison whose references have changed, and give a failed analysis another go."""
    if comparisons := _comparisons(call, pod):
        stamp = scope_for(call.recording.collection, pod).stamp
        if any(each.scope != stamp for each in comparisons):
            call.comparisons.filter(pod=pod).exclude(scope=stamp).delete()
    if any(job.has_failed for job in _jobs_not_done(job_key(call, pod))):
        Job.objects.failed().filter(key=job_key(call, pod)).delete()


@prepared
def _comparisons(call: Call, pod: str) -> QuerySet[Comparison]:
    return Comparison.objects.filter(call=call, pod=pod).order_by("pk")


@prepared
def _jobs_not_done(key: str) -> QuerySet[Job]:
    return Job.objects.not_done().filter(key=key).order_by("-pk")


@prepared
def _cleaning(call: Call) -> QuerySet[Cleaning]:
    return Cleaning.objects.filter(call=call, key=call.key).defer("flac")


@prepared
def _references(visitor: Visitor, ids: list[int]) -> QuerySet[Call]:
    return Call.objects.visible_to(visitor).for_display().select_related("label__parent").filter(pk__in=ids)


def results(box: Box, pod: str, visitor: Visitor, priority: Priority) -> dict[str, Any]:
    """The analysis of a box's call, as far as it fits the present bounds. If any part is missing, it is queued."""
    call = box.call
    answer: dict[str, Any] = {"bounds": box, "call_bounds": call, "contour": None, "ranking": None, "cleaning": None}
    if call.why_not_analysable:
        return {**answer, "state": "unsuitable", "message": call.why_not_analysable}

    # The job is read first, so that one which ends during this request is not taken for lost.
    job = first(_jobs_not_done(job_key(call, pod)))
    contour = contours_of([call]).get(call.pk)
    comparison = next((each for each in _comparisons(call, pod) if each.key == call.key), None)
    cleaning = first(_cleaning(call))
    answer |= {
        "contour": contour,
        "ranking": comparison and _shown_ranking(comparison, visitor),
        "cleaning": cleaning and _shown_cleaning(box, cleaning),
    }
    if contour and comparison and cleaning and not (job and job.is_running):
        return {**answer, "state": "ready", "message": "" if comparison.suggestions else _why_nothing(call, pod)}
    if job is None or (job.is_waiting and priority < job.priority):
        job = request_analysis(call, pod, priority)
    if job.has_failed:
        return {**answer, "state": "failed", "message": f"The call is saved, but its analysis failed. {job.error}"}
    if timezone.now() - job.created_at > NO_WORKER_AFTER and not Worker.objects.alive().filter(queue=job.queue):
        return {**answer, "state": "failed", "message": NO_WORKER}
    return {**answer, "state": "pending", "message": ""}


def _shown_ranking(ranking: Comparison, visitor: Visitor) -> dict[str, Any]:
    """The suggestions whose references the visitor may see, and which still stand as they were ranked."""
    ids = [suggestion["reference"] for suggestion in ranking.suggestions]
    references = {call.pk: call for call in _references(visitor, ids)}
    contours = contours_of(list(references.values()))
    shown = []
    for suggestion in ranking.suggestions:
        reference = references.get(suggestion["reference"])
        if not (reference and reference.label and reference.reference_type_id == suggestion["label"]):
            continue
        if reference.key == suggestion["reference_key"]:
            contour = contours.get(reference.pk) or Trace()
            name = (reference.label.parent or reference.label).name
            shown.append({**suggestion, "name": name, "reference": reference, "contour": contour})
    best_stands = bool(shown) and shown[0]["label"] == ranking.suggestions[0]["label"]
    return {
        "match": ranking.match and best_stands,
        "another_population": ranking.another_population,
        "suggestions": shown,
    }


def _shown_cleaning(box: Box, cleaning: Cleaning) -> dict[str, Any]:
    urls = {name: f"{reverse('annotation-sound', args=[box.uuid, name])}?v={cleaning.key}" for name in SOUNDS}
    return {**urls, "snap": cleaning.snap}


def _why_nothing(call: Call, pod: str) -> str:
    if scope_for(call.recording.collection, pod).types:
        return "Nothing in this box could be compared with the catalog."
    if pod:
        return f"The catalog has no call types of pod {pod}."
    return "There is no catalog to compare this call with yet. An expert can add one."
