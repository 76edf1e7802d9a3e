"""Asking the workers for scans. Safe in the web process."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotations.calls.choices import OWN_DETECTOR
from annotations.calls.models import Box
from annotations.detection.models import CHANNELS_AT_ONCE, Scan, Stage
from annotations.jobs.models import Job, Priority, State
from annotations.jobs.sending import enqueue
from annotations.matching.requests import PREDICT
from annotations.recordings.deployments.timeline import stream_order
from annotations.recordings.models import Collection, Recording, RecordingQuerySet
from annotations.recordings.storage.derived_files import is_short

SCAN = "detection.scan"
MOST_IN_A_JOB, MOST_SOUND_IN_A_JOB_S = 400, 3600
"""That is a few seconds' work, and lets an hour of presence be counted once for all its pieces."""


def request_scans(recording_ids: Iterable[int], priority: Priority, *, together: bool = True, **reset: Any) -> None:
    """Queue scans of some recordings, with one job for many short ones. It takes a scan over from any that had it."""
    queued = {"stage": Stage.FINDING, "error": "", "audio_away": False, **reset}
    ids = iter(recording_ids)
    while some := list(islice(ids, 5 * MOST_IN_A_JOB)):
        recordings = sorted(Recording.objects.filter(pk__in=some).with_segments(), key=stream_order)
        for group in _groups(recordings) if together else ([each] for each in recordings):
            with transaction.atomic():
                job = enqueue(SCAN, priority, key=f"recording {group[0].pk}", recording=group[0].pk)
                scans = [Scan(recording=each, job=job, **queued) for each in group]
                Scan.objects.bulk_create(
                    scans, update_conflicts=True, unique_fields=["recording"], update_fields=["job", *queued]
                )


def _groups(recordings: Iterable[Recording]) -> Iterator[list[Recording]]:
    """The recordings of each job. Those of one job lie in one folder, since not every worker can reach every one."""
    group, sound_s = list[Recording](), 0.0
    for recording in recordings:
        if not is_short(recording.frames, recording.rate, recording.channels) or recording.channels > CHANNELS_AT_ONCE:
            yield [recording]
            continue
        is_full = len(group) == MOST_IN_A_JOB or sound_s >= MOST_SOUND_IN_A_JOB_S
        if group and (is_full or group[0].storage_id != recording.storage_id):
            yield group
            group, sound_s = [], 0
        group.append(recording)
        sound_s += recording.duration_s * recording.channels
    if group:
        yield group


def request_first_scans(recordings: RecordingQuerySet) -> None:
    """Queue a scan of new or lengthened recordings. Live sound, and a file that comes alone, go before a crowd."""
    queued = Q(scan__stage=Stage.FINDING, scan__frames=0, scan__job__state=State.QUEUED)
    unscanned = recordings.in_archive().exclude(scan__frames=F("frames")).exclude(queued).order_by("pk")
    by_collection = defaultdict(list)
    live = set(unscanned.live().values_list("pk", flat=True))
    for pk, collection in unscanned.exclude(pk__in=live).values_list("pk", "collection"):
        by_collection[collection].append(pk)
    request_scans(sorted(live), Priority.NEW)
    for collection, ids in by_collection.items():
        waiting = Scan.objects.filter(stage=Stage.FINDING, recording__collection=collection).exclude(recording__in=ids)
        request_scans(ids, Priority.NEW if len(ids) == 1 and not waiting.exists() else Priority.BACKLOG)


def grown_scans() -> QuerySet[Scan]:
    """The scans of files that have grown since they were scanned."""
    return Scan.objects.exclude(frames=0).exclude(frames=F("recording__frames"))


def resume_scans(recordings: RecordingQuerySet | None = None) -> None:
    """Queue again the scans, of these recordings or of all, whose audio was away and those that lost their job.

    A scan loses its job when, say, its recording is deleted for a while. One whose job failed is marked as failed.
    """
    scans = Scan.objects.filter(Q() if recordings is None else Q(recording__in=recordings), recording__deleted=False)
    for scan in scans.filter(stage=Stage.FINDING, job__in=Job.objects.failed()).select_related("job"):
        scans.filter(pk=scan.pk).update(stage=Stage.FAILED, error=scan.job and scan.job.error)
    lost = scans.filter(stage=Stage.FINDING).exclude(job__in=Job.objects.unfinished())
    if not Job.objects.under_way(PREDICT):
        lost |= scans.filter(stage=Stage.TYPING)
    away = scans.filter(stage=Stage.FAILED, audio_away=True)
    request_scans(list((lost | away).values_list("pk", flat=True)), Priority.LAST)


def renew_scans() -> None:
    """Queue the outdated scans that presence cannot rest on: the obsolete ones, and those that found an orca.

    A later detector only takes less for an orca, so a scan that found none stands.
    """
    found_orcas = Exists(Box.objects.likely_orcas().filter(recording=OuterRef("pk"), source=OWN_DETECTOR))
    doubted = outdated_scans().filter(Q(obsolete=True) | Q(found_orcas), recording__deleted=False)
    request_scans(list(doubted.values_list("pk", flat=True)), Priority.LAST)


def outdated_scans() -> QuerySet[Scan]:
    """The scans that an earlier detector finished, whose scores may mean something else."""
    from analysis.detection.detector import DETECTOR  # It brings SciPy, which the web process starts without.

    return Scan.objects.filter(stage__in=[Stage.TYPING, Stage.DONE]).exclude(detector__in=["", str(DETECTOR)])


def recordings_to_scan(collection: Collection, *, again: bool) -> QuerySet[Recording]:
    """A collection's recordings whose scan is missing, failed or outdated or, with `again`, all of them."""
    recordings = collection.recordings.in_archive().filter(deleted=False)
    scanned = Q(scan__stage__in=[Stage.FINDING, Stage.TYPING, Stage.DONE])
    return recordings if again else recordings.filter(~scanned | Q(scan__in=outdated_scans()))


def scan_collection(collection: Collection, *, again: bool) -> int:
    """Queue the scans that a collection needs, and return how many there are."""
    key = f"collection {collection.pk} {again}"
    enqueue("detection.scan_collection", Priority.SHORT, key=key, collection=collection.pk, again=again)
    return recordings_to_scan(collection, again=again).count()
