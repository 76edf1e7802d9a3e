from typing import Any

from django.dispatch import receiver

from annotations.calls.choices import CallStatus
from annotations.calls.counter import follower
from annotations.calls.models import CallQuerySet
from annotations.detection.models import Scan, Stage
from annotations.jobs.models import Job, Priority
from annotations.jobs.running import job_task, tidying
from annotations.jobs.sending import enqueue
from annotations.presence import requests
from annotations.presence.assembly import usual_gap_s
from annotations.presence.models import Bout, Count, Encounter, Placement
from annotations.presence.places import Place
from annotations.presence.refreshing import guess_again, refresh
from annotations.presence.subscriptions import announce
from annotations.recordings.models import Collection, Recording, Station

AT_ONCE = 200


@follower
def follow_calls(recording: Recording, changed: CallQuerySet) -> None:
    """What a scan finds can wait until it has ended, and what a person did cannot."""
    scanning = Scan.objects.filter(recording=recording, stage=Stage.FINDING, channel__lte=recording.channels).exists()
    can_wait = scanning and not changed.exclude(status=CallStatus.PROPOSED).exists()
    requests.request_refreshes([recording.pk], Priority.BACKLOG if can_wait else Priority.NEW)


@job_task(requests.PLACE)
def place_recordings(job: Job, recordings: list[int]) -> None:
    requests.request_refreshes(recordings, Priority(job.priority))


@job_task(requests.REFRESH)
def refresh_span(job: Job, station: int, collection: int, start: float, end: float) -> None:
    found = Station.objects.filter(pk=station).first(), Collection.objects.filter(pk=collection).first()
    if found[0] and found[1]:
        refresh(Place(found[0], found[1]), (start, end))


@job_task(requests.MERGE)
def recount_type(job: Job, label: int) -> None:
    hours = Count.objects.filter(subject=f"type:{label}").values_list("station", "collection", "hour")
    for station, collection, day in sorted({(*place, hour // requests.DAY_S) for *place, hour in hours}):
        requests.request_refresh(station, collection, day * requests.DAY_S, (day + 1) * requests.DAY_S, Priority.LONG)


@job_task(requests.ANNOUNCE)
def announce_encounters(job: Job) -> None:
    announce()


@job_task("presence.check")
def check(job: Job) -> None:
    """Follow a new setting for the gap, and the catalogs' pods."""
    under_way = Job.objects.unfinished().filter(task__in=[requests.PLACE, requests.REFRESH])
    if Bout.objects.exclude(gap_s=usual_gap_s()).exists() and not under_way.exists():
        requests.follow_timeline(Placement.objects.order_by("start").values_list("recording", flat=True))
    ids = list(Encounter.objects.filter(calls__gt=0).values_list("pk", flat=True))
    for first in range(0, len(ids), AT_ONCE):
        guess_again(Encounter.objects.filter(pk__in=ids[first : first + AT_ONCE]))
        job.report(first / len(ids))
    announce()


@receiver(tidying)
def check_hourly(**kwargs: Any) -> None:
    if Encounter.objects.exists():
        enqueue("presence.check", Priority.BACKLOG, key="all")
