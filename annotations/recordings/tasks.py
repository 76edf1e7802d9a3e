import shutil
import time
from typing import Any

from django.dispatch import receiver

from annotations.jobs.models import Job, State
from annotations.jobs.running import job_task, tidying
from annotations.recordings.derived import DRAFTS
from annotations.recordings.ingest import Outcome, ingest_file
from annotations.recordings.models import Collection, Recording
from annotations.recordings.rebuilding import rebuild
from annotations.recordings.storage import site_folder
from annotations.recordings.uploads import waiting_room

ABANDONED_AFTER_S = 24 * 3600


@job_task("recordings.upload")
def add_upload(job: Job, collection_id: int, name: str) -> Any:
    waiting = waiting_room() / job.key
    if job.result is None:
        outcome = Outcome("refused", "its collection was removed")
        if collection := Collection.objects.filter(pk=collection_id).first():
            outcome = ingest_file(waiting, collection, keep_copy=True, name=name, by=job.owner, progress=job.report)
        # Stored before the file goes, so that a second run gives the same answer.
        job.result = outcome.as_json()
        job.save(update_fields=["result"])
    waiting.unlink(missing_ok=True)
    return job.result


@job_task("recordings.rebuild")
def rebuild_derived_files(job: Job, recording_id: int) -> None:
    if recording := Recording.objects.filter(pk=recording_id).first():
        rebuild(recording, job.report)


@receiver(tidying)
def remove_abandoned_files(**_: Any) -> None:
    """Remove what killed processes left behind. An upload stays for as long as its job can be tried again."""
    long_ago = time.time() - ABANDONED_AFTER_S
    for draft in site_folder(*DRAFTS).iterdir():
        if draft.stat().st_mtime < long_ago:
            shutil.rmtree(draft, ignore_errors=True)
    for upload in waiting_room().iterdir():
        if upload.stat().st_mtime < long_ago and not Job.objects.filter(key=upload.name).exclude(state=State.DONE):
            upload.unlink(missing_ok=True)
