"""Running a subunit study on the site's verified calls, in a worker."""

from collections import defaultdict
from dataclasses import asdict
from functools import partial
from typing import Any

from analysis.audio.errors import UnreadableAudio
from analysis.parts import within
from analysis.subunits.corpus import Key, StudyCall
from analysis.subunits.results import LeftOut
from analysis.subunits.segmentation import Subunit
from analysis.subunits.study import TooFewExemplars, run_study
from analysis.voices.voices import Voices
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Refused, Unavailable
from annotations.jobs.models import Checkpoint, Job
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.contours import CallContour, contours_of
from annotations.studies.contours.boundaries import subunits_of
from annotations.studies.days import day_of, exemplar_groups
from annotations.studies.models import Study, StudyInput
from annotations.studies.subunits.forms import chosen_calls

CALLS_AT_ONCE = 50
TRACING_SHARE = 0.6
"""The share of the progress bar that tracing the calls takes."""


def run_site_study(study: Study, job: Job) -> None:
    def report(share: float) -> None:
        job.report(TRACING_SHARE + (1 - TRACING_SHARE) * share)

    original = study.original
    if original.passed_over is None:
        _take_inputs(original, job)
    passed_over = original.passed_over or []
    calls: dict[bool, list[StudyCall]] = {False: [], True: []}
    for each in original.inputs.iterator(CALLS_AT_ONCE):
        voices, subunits = Voices.from_points(each.low, each.high), [Subunit(**part) for part in each.subunits]
        calls[each.is_other].append(StudyCall(each.box_id, each.label, voices, subunits, each.day))
    try:
        # If a call is erased during a pause, the parts that were worked out with it are of no use.
        once = within(job.once, f"{len(calls[False])} calls")
        found = run_study(calls[False], calls[True], study.settings, report, once).to_json()
    except TooFewExemplars as error:
        causes = "".join(f" Left out for {each['reason']}: {len(each['keys'])}." for each in passed_over)
        raise Refused(f"{error}{causes}") from error
    errors = {each["model"]: each["error"] for each in found["models"]}
    model = found.pop("model") | {"error": errors["shared"]}
    found["left_out"] = [*passed_over, *found["left_out"]]
    Study.objects.filter(pk=study.pk).update(result=found, model=model)


def _take_inputs(study: Study, job: Job) -> None:
    """Copy the contours as they stand, so that no later change to a call can change the study."""
    chosen = chosen_calls(study, list(study.collections.all()))

    def begin() -> list[int]:
        study.inputs.all().delete()
        return list(chosen.order_by("recording", "start_s").values_list("pk", flat=True))

    ids, groups, passed = job.once("calls", begin), exemplar_groups(), defaultdict(list)
    for first in range(0, len(ids), CALLS_AT_ONCE):
        batch = chosen.with_sound().filter(pk__in=ids[first : first + CALLS_AT_ONCE])
        take = partial(_take_batch, study, batch, groups, job.checkpoint)
        for each in job.once(f"calls from {first}", take, TRACING_SHARE * first / len(ids)):
            passed[each["reason"]].append(each)
    kept = set(study.inputs.values_list("label", flat=True))
    study.passed_over = []
    for reason, dropped in passed.items():
        keys: list[Key] = [each["box"] for each in dropped]
        lost = {each["label"] for each in dropped if not each["is_other"]} - kept
        study.passed_over.append(asdict(LeftOut(reason, keys, sorted(lost))))
    study.save(update_fields=["passed_over"])


def _take_batch(
    study: Study, batch: CallQuerySet, groups: dict[int, str], checkpoint: Checkpoint
) -> list[dict[str, Any]]:
    """Store some calls as the study's inputs, and return those that were passed over, each with the reason."""
    calls = list(batch.select_related("label__parent", "label__catalog", "lead"))
    known, inputs, passed = contours_of(calls), [], []
    for call in calls:
        contour, naming = _contour(study, call, known.get(call.pk)), _naming(study, call)
        if isinstance(contour, str):
            passed.append({"reason": contour, "box": call.lead.pk, **naming})
            continue
        if call.pk not in known:
            checkpoint()
        contour = contour.corrected()
        day = groups.get(call.pk) or day_of(call.recording, call.start_s)
        taken = StudyInput(study=study, box=call.lead, day=day, low=contour.low, high=contour.high, **naming)
        taken.subunits = [asdict(part) for part in subunits_of(contour.voices, contour.cuts)]
        inputs.append(taken)
    # A run that was killed may have stored them.
    study.inputs.filter(box__in=[call.lead for call in calls]).delete()
    StudyInput.objects.bulk_create(inputs)
    return passed


def _naming(study: Study, call: Call) -> dict[str, Any]:
    label = call.label
    assert label, "calls are chosen by their label"
    if label.catalog_id == study.catalog_id:
        return {"label": (label.parent or label).name, "is_other": False}
    return {"label": label.catalog.name if label.catalog else "Variable calls", "is_other": True}


def _contour(study: Study, call: Call, known: CallContour | None) -> CallContour | str:
    """The call's contour, or why the study cannot have it."""
    if call.why_not_analysable:
        return "a box too short or too long to trace"
    if known and known.checked:
        return known
    if study.only_checked:
        return "a contour that nobody has checked"
    try:
        CallAnalysis(call).trace()
    except (Unavailable, UnreadableAudio):
        return "audio that could not be read"
    return contours_of([call])[call.pk]
