"""Running a subunit study on the site's verified calls, in a worker."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from analysis.audio.errors import UnreadableAudio
from analysis.subunits.corpus import Key, StudyCall
from analysis.subunits.results import LeftOut
from analysis.subunits.segmentation import Subunit
from analysis.subunits.study import TooFewExemplars, run_study
from analysis.voices.voices import Voices
from annotations.calls.models import Call
from annotations.core.errors import Refused, Unavailable
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.contours import CallContour, contours_of
from annotations.studies.contours.boundaries import subunits_of
from annotations.studies.days import day_of, exemplar_groups
from annotations.studies.models import Study, StudyInput
from annotations.studies.subunits.forms import chosen_calls

CALLS_AT_ONCE = 50
TRACING_SHARE = 0.6
"""Of the progress bar."""


def run_site_study(study: Study, report: Callable[[float], None]) -> None:
    original = study.original
    if original.passed_over is None:
        _take_inputs(original, lambda done: report(TRACING_SHARE * done))
    passed_over = original.passed_over or []
    calls: dict[bool, list[StudyCall]] = {False: [], True: []}
    for each in original.inputs.iterator(CALLS_AT_ONCE):
        voices, subunits = Voices.from_points(each.low, each.high), [Subunit(**part) for part in each.subunits]
        calls[each.is_other].append(StudyCall(each.box_id, each.label, voices, subunits, each.day))
    try:
        found = run_study(
            calls[False], calls[True], study.settings, lambda done: report(TRACING_SHARE + (1 - TRACING_SHARE) * done)
        ).to_json()
    except TooFewExemplars as error:
        causes = "".join(f" Left out for {each['reason']}: {len(each['keys'])}." for each in passed_over)
        raise Refused(f"{error}{causes}") from error
    errors = {each["model"]: each["error"] for each in found["models"]}
    model = found.pop("model") | {"error": errors["shared"]}
    found["left_out"] = [*passed_over, *found["left_out"]]
    Study.objects.filter(pk=study.pk).update(result=found, model=model)


def _take_inputs(study: Study, report: Callable[[float], None]) -> None:
    """Copy the contours as they stand, so that no later change to a call can change the study."""
    study.inputs.all().delete()
    chosen = chosen_calls(study, list(study.collections.all()))
    ids = list(chosen.order_by("recording", "start_s").values_list("pk", flat=True))
    passed: dict[str, list[StudyInput]] = defaultdict(list)
    groups = exemplar_groups()
    for first in range(0, len(ids), CALLS_AT_ONCE):
        batch = chosen.with_sound().filter(pk__in=ids[first : first + CALLS_AT_ONCE])
        calls = list(batch.select_related("label__parent", "label__catalog", "lead"))
        known, inputs = contours_of(calls), []
        for done, call in enumerate(calls, first):
            report(done / len(ids))
            day = groups.get(call.pk) or day_of(call.recording, call.start_s)
            taken = StudyInput(study=study, box=call.lead, day=day, **_naming(study, call))
            contour = _contour(study, call, known.get(call.pk))
            if isinstance(contour, str):
                passed[contour].append(taken)
                continue
            taken.low, taken.high = contour.low, contour.high
            taken.subunits = [asdict(part) for part in subunits_of(contour.voices, contour.cuts)]
            inputs.append(taken)
        StudyInput.objects.bulk_create(inputs)
    kept = set(study.inputs.values_list("label", flat=True))
    study.passed_over = []
    for reason, dropped in passed.items():
        keys: list[Key] = [each.box_id for each in dropped]
        lost = {each.label for each in dropped if not each.is_other} - kept
        study.passed_over.append(asdict(LeftOut(reason, keys, sorted(lost))))
    study.save(update_fields=["passed_over"])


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
