"""Evaluating the matcher on the site's verified calls, in a worker."""

import random
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any

from analysis.audio.errors import UnreadableAudio
from analysis.matching.evaluation import evaluate
from analysis.matching.methods import METHOD_NAMES
from annotations.calls.models import Call
from annotations.core.errors import Refused, Unavailable
from annotations.matching.call_analysis import CallAnalysis
from annotations.studies.days import exemplar_groups
from annotations.studies.evaluations.tables import scores_of
from annotations.studies.models import Evaluation

MOST_CALLS = 1000


def evaluate_site(evaluation: Evaluation, report: Callable[[float], None]) -> dict[str, Any]:
    verified = (
        Call.objects.with_sound()
        .references()
        .analysable()
        .filter(
            label__catalog=evaluation.catalog,
            recording__collection__in=evaluation.collections.all(),
            recording__deleted=False,
        )
    )
    ids = _evenly(list(verified.order_by("pk").values_list("pk", "label")))
    labelled = {}
    taken, groups = (
        verified.filter(pk__in=ids).select_related("label__parent", "lead").order_by("pk"),
        exemplar_groups(),
    )
    for call in taken:
        report(0)
        with suppress(Unavailable, UnreadableAudio):
            group = groups.get(call.pk, call.recording.sha256)
            labelled[call.lead.pk] = CallAnalysis(call).labelled(_type_name(call), group)
    calls, unreadable = list(labelled.values()), sorted({call.lead.pk for call in taken} - set(labelled))
    methods = METHOD_NAMES if evaluation.all_methods else ["default"]
    evaluations = evaluate(calls, None, methods, lambda done, steps: report(done / steps)) if calls else []
    if not evaluations or not evaluations[0].n:
        raise Refused(
            "No call type has verified calls in two different recordings, so there is nothing to score."
            + f" Left out for audio that could not be read: {len(unreadable)}." * bool(unreadable)
        )
    return {
        "verified": verified.count(),
        "unreadable": unreadable,
        "methods": list(map(scores_of, evaluations)),
        "calls": [
            {"id": pk, "label": outcome.label, "predicted": outcome.predicted or "", "scored": outcome.answerable}
            for pk, outcome in zip(labelled, evaluations[0].outcomes, strict=True)
        ],
    }


def _evenly(calls: list[tuple[int, int]]) -> list[int]:
    """A seeded sample that takes from each label in turn, so that rare types stay in."""
    random.Random(0).shuffle(calls)
    by_label = defaultdict(list)
    for pk, label in calls:
        by_label[label].append(pk)
    return list(filter(None, chain.from_iterable(zip_longest(*by_label.values()))))[:MOST_CALLS]


def _type_name(call: Call) -> str:
    return (call.label.parent or call.label).name if call.label else ""
