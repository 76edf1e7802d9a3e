"""Telling a watched deployment's experts when its hydrophone fails, once for each outage, and when it is back."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotations.jobs.models import Job
from annotations.people.models import Level, people_with_levels
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.deployments.live_state import LiveState, live_state
from annotations.recordings.models import Deployment, WatchedPath
from annotations.threads.models import Notice, Outage, Reason
from annotations.threads.notices import tell


def check_hydrophones() -> None:
    """Open or close an outage for each watched deployment whose state has changed."""
    now = timezone.now()
    listening = Deployment.objects.filter(Q(ends_at=None) | Q(ends_at__gt=now), watched=True)
    ongoing = Outage.objects.filter(ended_at=None)
    if (ended := ongoing.exclude(deployment__in=listening)).exists():
        ended.update(ended_at=now)
    out = set(ongoing.values_list("deployment", flat=True))
    for deployment in listening:
        if (state := live_state(deployment, now)) is None:
            continue
        has_failed = state.is_silent or bool(state.cause)
        if not has_failed and deployment.pk in out:
            _close(deployment, now)
        elif has_failed and deployment.pk not in out and not (state.is_silent and _has_files_waiting(deployment)):
            _open(deployment, state)


def _has_files_waiting(deployment: Deployment) -> bool:
    """Whether the site may be behind with its folder, as after a restart. That is no silence of the hydrophone's."""
    growing = deployment.watched_paths.filter(status=WatchedPath.Status.GROWING)
    return growing.exists() or Job.objects.under_way("recordings.watch", key=f"deployment {deployment.pk}")


@transaction.atomic
def _open(deployment: Deployment, state: LiveState) -> None:
    facts = {"began_at": state.since, "cause": state.cause}
    outage, is_new = Outage.objects.get_or_create(deployment=deployment, ended_at=None, defaults=facts)
    if is_new:
        _tell_experts(outage, Reason.SILENT if state.is_silent else Reason.UNUSABLE)


@transaction.atomic
def _close(deployment: Deployment, now: datetime) -> None:
    for outage in Outage.objects.select_for_update().filter(deployment=deployment, ended_at=None):
        outage.ended_at = now
        outage.save()
        _tell_experts(outage, Reason.BACK)


def _tell_experts(outage: Outage, reason: Reason) -> None:
    for expert in people_with_levels().filter(stored_level__gte=Level.EXPERT):
        if visible_deployments(expert).filter(pk=outage.deployment_id).exists():
            tell(Notice(person=expert, outage=outage, reason=reason))
