import shutil
import time
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, Q
from django.utils import timezone

from annotations.core.errors import Refused
from annotations.jobs.models import Job, Priority
from annotations.jobs.running import argument, job_task
from annotations.jobs.sending import enqueue
from annotations.people.models import Level
from annotations.recordings.changes import record_change
from annotations.recordings.curation.bulk_edits import edit_recordings
from annotations.recordings.deployments import assignment
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.ingest import watched_folders
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.ingest.incoming import IngestResult
from annotations.recordings.ingest.names import NamePattern
from annotations.recordings.ingest.pieces import read_stored_pieces, with_unread_pieces
from annotations.recordings.ingest.start_offers import check_start, unchecked
from annotations.recordings.ingest.starts import TimeHints
from annotations.recordings.ingest.uploads import upload_folder
from annotations.recordings.media import long_term
from annotations.recordings.models import Change, Collection, Deployment, NoiseLevels, Recording, Upload
from annotations.recordings.noise_levels import measure_noise_levels, store_noise_levels, without_noise_levels
from annotations.recordings.storage.buckets import SCHEME
from annotations.recordings.storage.derived_files import DRAFTS
from annotations.recordings.storage.locations import site_folder
from annotations.recordings.storage.repairs import rebuild
from annotations.recordings.usable.measurement import measure_faults, store_faults, unmeasured

ABANDONED_AFTER_S = 24 * 3600
STARTS_AT_ONCE = 20
MEASURED_AT_ONCE = 200
WATCH_RETRIED_AFTER = timedelta(minutes=1)


@job_task("recordings.upload")
def add_upload(job: Job, collection_id: int, name: str, zone: str = "", pattern: str = "", logged: str = "") -> Any:
    waiting = upload_folder() / job.key
    if job.result is None:
        outcome = IngestResult("refused", "its collection was removed")
        if collection := Collection.objects.filter(pk=collection_id).first():
            hints = TimeHints(
                zone, NamePattern(pattern) if pattern else None, datetime.fromisoformat(logged) if logged else None
            )
            outcome = ingest_file(
                waiting, collection, keep_copy=True, name=name, by=job.owner, hints=hints, report=job.report
            )
        # Stored before the file goes, so that a second run gives the same answer.
        job.result = outcome.as_json()
        job.save(update_fields=["result"])
    result = job.result
    Upload.objects.filter(job=job).update(
        status=result["status"], reason=result["reason"] or "", recording=result["id"]
    )
    waiting.unlink(missing_ok=True)
    return job.result


@job_task("recordings.rebuild")
def remake_overview(job: Job, recording_id: int) -> None:
    """Make a recording's missing derived files. An overwritten file gets none, and its page says why."""
    recording = Recording.objects.filter(pk=recording_id).first()
    if recording and not recording.is_overwritten(patient=True):
        rebuild(recording, job.report)


@job_task("recordings.check_starts")
def check_starts(job: Job, after: int = 0) -> None:
    """Check the starts that have not been. Only a job that an earlier release queued has `after`."""
    for some in job.batches(unchecked().filter(pk__gt=after).select_related("collection", "storage"), STARTS_AT_ONCE):
        for recording in some:
            check_start(recording)


@job_task("recordings.read_pieces")
def read_pieces(job: Job) -> None:
    for some in job.batches(with_unread_pieces().select_related("collection", "storage"), 1):
        for recording in some:
            read_stored_pieces(recording)


@job_task("recordings.measure_usable")
def measure_usable(job: Job, after: int = 0) -> None:
    """Measure the recordings that lack it. One whose sound is away is tried again hourly."""
    lacking = unmeasured().select_related("storage").order_by("pk")
    while recordings := list(lacking.filter(pk__gt=job.saved.get("after", after))[:MEASURED_AT_ONCE]):
        measured = {}
        # Many are stored together, so that the pipeline follows them in one batch.
        for recording in recordings:
            last = recording.pk
            if (faults := measure_faults(recording)) is not None:
                measured[recording] = faults
            if job.should_pause():
                break
        with transaction.atomic():
            for recording, faults in measured.items():
                store_faults(recording, faults)
            update_timeline(recording.pk for recording in measured)
        job.checkpoint(after=last)


@job_task("recordings.measure_noise")
def measure_noise(job: Job) -> None:
    """Measure the noise of the recordings that lack levels. One whose sound is away is tried again hourly."""
    lacking = without_noise_levels().select_related("storage").order_by("pk")
    while recordings := list(lacking.filter(pk__gt=job.saved.get("after", 0))[:MEASURED_AT_ONCE]):
        measured: list[NoiseLevels] = []
        for recording in recordings:
            last = recording.pk
            measured += filter(None, [measure_noise_levels(recording)])
            if job.should_pause():
                break
        with transaction.atomic():
            # A file that was finished meanwhile has its levels already.
            still = set(lacking.filter(pk__in=[each.pk for each in measured]).values_list("pk", flat=True))
            store_noise_levels(each for each in measured if each.pk in still)
            record_change(Change.CLOCK, still)
        job.checkpoint(after=last)


@job_task("recordings.apply_rules")
def apply_rules(job: Job, collection_id: int) -> None:
    for some in job.batches(Recording.objects.filter(collection=collection_id).only("pk"), assignment.AT_ONCE):
        assignment.apply_rules_to([recording.pk for recording in some])


@job_task("recordings.edit_many")
def edit_many(job: Job, ids: list[int], changes: dict[str, Any]) -> list[str]:
    if job.owner is None or job.owner.level < Level.EXPERT:
        raise Refused("Whoever asked for this is no longer an expert.")
    return edit_recordings(ids, job.owner, changes, job)


@job_task(long_term.TASK)
def refresh_long_term(job: Job, deployment_id: int, day: int | None = None) -> None:
    if deployment := Deployment.objects.filter(pk=deployment_id).first():
        long_term.refresh(deployment, job.checkpoint, day)


def _watches_a_bucket() -> Q:
    return Q(Exists(Deployment.objects.filter(pk=argument("deployment_id"), folder__startswith=SCHEME)))


@job_task("recordings.watch", anywhere=_watches_a_bucket)
def add_watched_files(job: Job, deployment_id: int) -> int:
    deployment = Deployment.objects.filter(pk=deployment_id, watched=True).first()
    return watched_folders.add_new_files(deployment, job) if deployment else 0


def look_at_watched_folders() -> None:
    """Queue a look at each watched folder in which something has changed. That of a live hydrophone is urgent."""
    for deployment in Deployment.objects.filter(watched=True):
        key = f"deployment {deployment.pk}"
        if Job.objects.under_way("recordings.watch", key=key) or not watched_folders.has_changes(deployment):
            continue
        failed = Job.objects.of("recordings.watch").failed().filter(key=key)
        if not failed.filter(finished_at__gt=timezone.now() - WATCH_RETRIED_AFTER).exists():
            priority = Priority.NEW if watched_folders.is_live(deployment) else Priority.LONG
            enqueue("recordings.watch", priority, key=key, deployment_id=deployment.pk)


def request_missing_measurements() -> None:
    """Queue the long-term spectrograms, checks of starts and pieces, usable time and noise that recordings lack."""
    long_term.refresh_later(long_term.unmeasured_deployments())
    if unchecked().exists() and not Job.objects.under_way("recordings.check_starts"):
        enqueue("recordings.check_starts", Priority.BACKLOG, key="all")
    if with_unread_pieces().exists() and not Job.objects.under_way("recordings.read_pieces"):
        enqueue("recordings.read_pieces", Priority.BACKLOG, key="all")
    if unmeasured().exists() and not Job.objects.under_way("recordings.measure_usable"):
        enqueue("recordings.measure_usable", Priority.BACKLOG, key="all")
    if without_noise_levels().exists() and not Job.objects.under_way("recordings.measure_noise"):
        enqueue("recordings.measure_noise", Priority.BACKLOG, key="all")


def remove_abandoned_files() -> None:
    """Remove what killed processes left behind. An upload stays for as long as its job can be tried again."""
    long_ago = time.time() - ABANDONED_AFTER_S
    for draft in site_folder(*DRAFTS).iterdir():
        if draft.stat().st_mtime < long_ago:
            shutil.rmtree(draft, ignore_errors=True)
    for upload in upload_folder().iterdir():
        if upload.stat().st_mtime < long_ago and not Job.objects.not_done().filter(key=upload.name):
            upload.unlink(missing_ok=True)
