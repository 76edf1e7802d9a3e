"""Experts' marks on a deployment: that a period is unusable, or is usable whatever was measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotations.core.errors import Refused
from annotations.people.models import User
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.deployments.timeline import LONGEST_FILE
from annotations.recordings.models import ChannelStation, Deployment, MarkedSpan, PeriodMark, Recording


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime


def period_of(mark: PeriodMark) -> Period | None:
    """A mark's period by the clock as it now is, counted from its first segment's start. None if that has none."""
    first = mark.spans.select_related("recording").order_by("pk").first()
    start = first.recording.segment_at(first.start_s).moment_at(mark.offset_s) if first else None
    if start is None:
        return None
    return Period(start, start + timedelta(seconds=mark.length_s))


def marks_on(deployment: Deployment) -> QuerySet[PeriodMark]:
    """The marks that cover any of a deployment's sound, the latest first."""
    return PeriodMark.objects.filter(pk__in=_spans_in(deployment).values("mark")).order_by("-pk")


def _spans_in(deployment: Deployment) -> QuerySet[MarkedSpan]:
    links = deployment.channels.holding(OuterRef("recording"), OuterRef("channel"), OuterRef("start_s"))
    return MarkedSpan.objects.filter(Exists(links))


@transaction.atomic
def mark_period(
    deployment: Deployment, period: Period, *, usable: bool, channel: int | None, reason: str, author: User
) -> PeriodMark:
    """Mark the deployment's sound in a period, on one channel or all. The same mark twice running is made once."""
    Deployment.objects.select_for_update().get(pk=deployment.pk)
    said = {"usable": usable, "channel": channel, "reason": reason}
    latest = marks_on(deployment).first()
    if latest and period_of(latest) == period and all(getattr(latest, name) == said[name] for name in said):
        return latest
    mark = PeriodMark(deployment=deployment, author=author, **said)
    links = deployment.channels.filter(segment__starts_at__range=(period.start - LONGEST_FILE, period.end))
    spans = _spans(mark, period, links.order_by("recording__deleted", "segment__starts_at", "channel"))
    if not spans:
        raise Refused("This deployment has no sound in that period.")
    clock = spans[0].recording.segment_at(spans[0].start_s).clock
    assert clock, "only timed segments are marked"
    mark.offset_s = clock.time_s(period.start.timestamp())
    mark.length_s = period.end.timestamp() - period.start.timestamp()
    mark.save()
    MarkedSpan.objects.bulk_create(spans, 500)
    update_timeline({span.recording_id for span in spans})
    return mark


@transaction.atomic
def remove_mark(deployment: Deployment, mark_id: int) -> None:
    """Remove a mark from the deployment's sound. Files that have since left the deployment keep their part of it."""
    spans = _spans_in(deployment).filter(mark=mark_id)
    recordings = set(spans.values_list("recording", flat=True))
    spans.delete()
    PeriodMark.objects.filter(pk=mark_id, deployment=deployment).update(deployment=None)
    PeriodMark.objects.filter(pk=mark_id, spans=None).delete()
    update_timeline(recordings)


def extend_marks_to(recording: Recording) -> None:
    """Let its deployments' marks cover a file that has arrived, or has grown, since they were made."""
    for mark in PeriodMark.objects.filter(deployment__in=recording.stations.values("deployment")):
        if period := period_of(mark):
            for span in _spans(mark, period, recording.stations.filter(deployment=mark.deployment_id)):
                first_s, last_s = recording.bounds_at(span.start_s)
                own = mark.spans.filter(recording=recording, channel=span.channel)
                if not own.filter(start_s__gte=first_s, start_s__lt=last_s).update(end_s=span.end_s):
                    span.save()


@transaction.atomic
def cover_newly_dated(recording_ids: Iterable[int]) -> None:
    """Let marks cover files that had no start until now. Call it once they are placed in their deployments."""
    marked = ChannelStation.objects.filter(deployment__in=PeriodMark.objects.values("deployment"))
    if ids := set(recording_ids):
        ids.intersection_update(marked.values_list("recording", flat=True))
        for pk in ids:
            extend_marks_to(Recording.objects.get(pk=pk))
        update_timeline(ids)


def _spans(mark: PeriodMark, period: Period, links: QuerySet[ChannelStation]) -> list[MarkedSpan]:
    """Unsaved spans for the part of each channel that lies in the period."""
    spans = []
    for link in links.select_related("recording", "segment"):
        recording, segment = link.recording, link.segment
        if (clock := segment.clock) and mark.channel in (None, link.channel):
            start_s, end_s = (clock.time_s(edge.timestamp()) for edge in (period.start, period.end))
            start_s, end_s = max(start_s, segment.start_s), min(end_s, segment.end_s)
            if start_s < end_s:
                spans.append(
                    MarkedSpan(mark=mark, recording=recording, channel=link.channel, start_s=start_s, end_s=end_s)
                )
    return spans
