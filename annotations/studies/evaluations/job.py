"""Evaluating the matcher on the site's verified calls, in a worker."""

import random
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache, partial
from itertools import chain, zip_longest
from typing import Any

from analysis.audio.errors import UnreadableAudio
from analysis.matching.evaluation import score_verdicts
from analysis.matching.methods import METHOD_NAMES, LabelledCall, Verdict, build_method
from annotations.calls.models import Call, CallQuerySet
from annotations.core.errors import Refused, Unavailable
from annotations.jobs.models import Job
from annotations.matching.call_analysis import CallAnalysis
from annotations.studies.days import exemplar_groups
from annotations.studies.evaluations.tables import scores_of
from annotations.studies.models import Evaluation

MOST_CALLS = 1000
QUERIES_AT_ONCE = 10
ANALYSING_SHARE = 0.3
"""The share of the progress bar that analysing the calls takes."""


def evaluate_site(evaluation: Evaluation, job: Job) -> dict[str, Any]:
    """The result to store for an evaluation. Its calls are chosen and heard once, however often the job pauses."""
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
    methods = METHOD_NAMES if evaluation.all_methods else ["default"]
    chosen, labelled, unreadable = job.once("calls", partial(_choose, verified)), {}, []
    for done, call in enumerate(chosen):
        analyse = partial(_analyse, call["id"], methods)
        if analyses := job.once(f"call {call['id']}", analyse, ANALYSING_SHARE * done / len(chosen)):
            labelled[call["box"]] = LabelledCall.from_analyses(analyses, call["label"], call["group"])
        else:
            unreadable.append(call["box"])
    calls = list(labelled.values())
    scored = [job.once(method, partial(_score, method, methods, calls, job)) for method in methods if calls]
    if not scored or not scored[0]["scores"]["n"]:
        raise Refused(
            "No call type has verified calls in two different recordings, so there is nothing to score."
            + f" Left out for audio that could not be read: {len(unreadable)}." * bool(unreadable)
        )
    return {
        "verified": verified.count(),
        "unreadable": sorted(unreadable),
        "methods": [each["scores"] for each in scored],
        "calls": [{"id": pk, **outcome} for pk, outcome in zip(labelled, scored[0]["outcomes"], strict=True)],
    }


def _choose(verified: CallQuerySet) -> list[dict[str, Any]]:
    """The calls to score, each with its box, its type, and the group within which it is never compared."""
    ids, groups = _evenly(list(verified.order_by("pk").values_list("pk", "label"))), exemplar_groups()
    taken = verified.filter(pk__in=ids).select_related("label__parent", "lead").order_by("pk")
    return [
        {"id": x.pk, "box": x.lead.pk, "label": _type_name(x), "group": groups.get(x.pk, x.recording.sha256)}
        for x in taken
    ]


def _analyse(pk: int, methods: Sequence[str]) -> dict[str, Any] | None:
    """What the methods need of a call's sound, or None if that cannot be read."""
    with suppress(Unavailable, UnreadableAudio, Call.DoesNotExist):
        return CallAnalysis(Call.objects.with_sound().analysable().get(pk=pk)).labelled("").analyses(methods)
    return None


def _score(method: str, methods: Sequence[str], calls: list[LabelledCall], job: Job) -> dict[str, Any]:
    """One method's figures, and what it made of each call."""
    matcher = cache(partial(build_method, method, calls))

    def judge(first: int) -> list[dict[str, Any]]:
        return [asdict(matcher().judge(call)) for call in calls[first : first + QUERIES_AT_ONCE]]

    verdicts: list[Verdict] = []
    for first in range(0, len(calls), QUERIES_AT_ONCE):
        share = (methods.index(method) + first / len(calls)) / len(methods)
        progress = ANALYSING_SHARE + (1 - ANALYSING_SHARE) * share
        verdicts += [Verdict(**each) for each in job.once(f"{method} from {first}", partial(judge, first), progress)]
    found = score_verdicts(method, calls, calls, verdicts)
    outcomes = [{"label": x.label, "predicted": x.predicted or "", "scored": x.answerable} for x in found.outcomes]
    return {"scores": scores_of(found), "outcomes": outcomes}


def _evenly(calls: list[tuple[int, int]]) -> list[int]:
    """A seeded sample that takes from each label in turn, so that rare types stay in."""
    random.Random(0).shuffle(calls)
    by_label = defaultdict(list)
    for pk, label in calls:
        by_label[label].append(pk)
    return list(filter(None, chain.from_iterable(zip_longest(*by_label.values()))))[:MOST_CALLS]


def _type_name(call: Call) -> str:
    return (call.label.parent or call.label).name if call.label else ""
