"""The agreement page's figures. Those of a large archive take a second to count, so a worker does it."""

from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from annotations.core.digests import digest
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import User
from annotations.recordings.models import Collection
from annotations.review.figures.agreement import Accuracy, between_people, with_experts
from annotations.review.models import LabelOutcome

TASK = "review.agreement"
MOST_COUNTED_AT_ONCE = 10_000
FRESH_FOR = timedelta(minutes=10)
MOST_CONFUSIONS = 15
ALPHAS = {"unaided": "No suggestion on show", "aided": "Suggestion on show", "all": "All labels"}


class AgreementReport(NamedTuple):
    figures: dict[str, Any] | None
    """None until a worker has counted them."""
    counted_at: datetime | None = None
    """None if they were counted just now."""


def report_for(reader: User) -> AgreementReport:
    counted = (LabelOutcome.objects.filter(judged=True), LabelOutcome.objects.filter(unit__isnull=False))
    if not any(outcomes[MOST_COUNTED_AT_ONCE:].exists() for outcomes in counted):
        return AgreementReport(figures_for(reader))
    key = audience_of(reader)
    jobs = Job.objects.of(TASK, key=key)
    last = jobs.done().filter(result__isnull=False).order_by("pk").last()
    fresh = last and last.finished_at and last.finished_at > timezone.now() - FRESH_FOR
    if not fresh and not jobs.unfinished().exists():
        enqueue(TASK, Priority.SHORT, key=key, reader=reader.pk)
    return AgreementReport(last.result, last.finished_at) if last else AgreementReport(None)


def audience_of(reader: User) -> str:
    """A digest of the collections that a reader sees. Only readers with the same one share stored figures."""
    return digest(*Collection.objects.visible_to(reader).order_by("pk").values_list("pk", flat=True))


def figures_for(reader: User) -> dict[str, Any]:
    """The agreement figures over what a reader may see, in a form that JSON can hold."""
    alphas, experts = between_people(reader), with_experts(reader)
    types = sorted(experts.by_type, key=lambda label: label.key)
    confusions = experts.confusions.most_common(MOST_CONFUSIONS)
    return {
        "alphas": [(heading, asdict(alphas[name])) for name, heading in ALPHAS.items()],
        "any_overlap": alphas["all"].calls,
        "overall": _shares(experts.overall),
        "types": [(label.name, _shares(experts.by_type[label])) for label in types],
        "confusions": [(given.name, truth and truth.name, count) for (given, truth), count in confusions],
    }


def _shares(accuracy: Accuracy) -> dict[str, Any]:
    return {
        name: {"judged": share.judged, "percent": share.percent, "interval": share.interval}
        for name, share in vars(accuracy).items()
        if share.judged
    }
