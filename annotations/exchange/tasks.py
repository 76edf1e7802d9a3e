import shutil
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from annotations.calls.models import Call
from annotations.core.errors import Refused
from annotations.exchange.catalogs import import_catalog
from annotations.exchange.hidden_exemplars import PUBLISH_CLIPS, publish_clips
from annotations.exchange.importing import storage
from annotations.exchange.importing.batches import plan_of
from annotations.exchange.importing.logbook.plan import LogPlan
from annotations.exchange.importing.logbook.storage import import_log
from annotations.exchange.importing.preview import Preview
from annotations.exchange.importing.undo import undo
from annotations.exchange.models import Batch, Release
from annotations.exchange.releasing.freeze import FREEZE, freeze
from annotations.exchange.uploads import holding_folder
from annotations.jobs.models import Job, part_of
from annotations.jobs.running import job_task
from annotations.matching.predictions import complete_catalogs
from annotations.people.models import User
from annotations.recordings.ingest.erasing import erase_recording
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog

KEEP_UPLOADS_S = 31 * 24 * 3600


@job_task("exchange.import_catalog")
def import_uploaded_catalog(job: Job, held: str, name: str, credit: str, licence: str) -> dict[str, object]:
    folder = holding_folder(held)
    try:
        imported = import_catalog(folder, name, credit=credit, licence=licence, editor=job.owner, job=job)
    except Refused as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise Refused(f"The upload was refused: {error}") from error

    def reporting(calls: list[Call]) -> Iterator[Call]:
        start = job.progress
        for done, call in enumerate(calls):
            job.report(start + (1 - start) * done / len(calls))
            yield call

    complete_catalogs([imported.catalog], reporting, job.checkpoint)
    shutil.rmtree(folder)
    return imported.summary()


@job_task(PUBLISH_CLIPS)
def publish_exemplars(job: Job, catalog: int, calls: list[int]) -> None:
    if job.owner and (found := Catalog.objects.filter(pk=catalog).first()):
        publish_clips(found, calls, job.owner, part_of(job.checkpoint, job.progress))
        complete_catalogs([found], checkpoint=job.checkpoint)


@job_task("exchange.preview")
def preview_file(job: Job, batch: int) -> None:
    """Store a table's preview. Its layout comes first, so that a person can choose the columns if the rest fails."""
    stored = Batch.objects.filter(pk=batch)
    plan = plan_of(stored.get())
    private = Collection.objects.visible_to(plan.person)
    layout = plan.layout
    seen: dict[str, Any] = {
        "sheets": layout.sheets,
        "sheet": layout.grid.sheet,
        "headings": layout.headings,
        "columns": layout.columns,
    }
    place = job.take_place() or {}
    seen["private"] = sorted({*private.filter(private=True).values_list("pk", flat=True), *place.get("private", ())})
    if isinstance(plan, LogPlan):
        stored.update(preview=seen)
        stored.update(preview=seen | plan.outcome().as_json())
        return
    seen["detector"] = plan.detector
    stored.update(preview=seen)
    preview = Preview.at(place["preview"]) if place else Preview()
    for chunk in plan.chunks(place.get("plan")):
        for row in chunk:
            preview.add(row)
        job.report(plan.progress)
        if job.should_pause():
            job.pause({"plan": plan.place(), "preview": preview.place(), "private": seen["private"]})
    stored.update(preview=seen | preview.as_json())


@job_task("exchange.import")
def import_file(job: Job, batch: int, good_rows_only: bool) -> None:
    for waiting in Batch.objects.filter(pk=batch):
        plan = plan_of(waiting)
        if isinstance(plan, LogPlan):
            import_log(waiting, plan, good_rows_only=good_rows_only)
        else:
            storage.import_rows(waiting, plan, job, good_rows_only=good_rows_only)


@job_task("exchange.undo")
def undo_import(job: Job, batch: int, editor: int) -> int:
    return undo(Batch.objects.get(pk=batch), User.objects.get(pk=editor), job)


@job_task("exchange.remove_run")
def remove_run(job: Job, run: int, editor: int) -> None:
    for batch in Batch.objects.filter(run=run, undone_at=None).order_by("pk"):
        undo(batch, User.objects.get(pk=editor), job)


@job_task(FREEZE)
def freeze_release(job: Job, release: int) -> None:
    for waiting in Release.objects.filter(pk=release, sha256=""):
        freeze(waiting, job)


def remove_killed_releases() -> None:
    for draft in Path(settings.ORCHIVE_HOME).glob("releases/*.part/release.zip"):
        if draft.stat().st_mtime < time.time() - 24 * 3600:
            shutil.rmtree(draft.parent)


def remove_old_uploads() -> None:
    for held in Path(settings.ORCHIVE_HOME).glob("incoming/*"):
        if held.stat().st_mtime < time.time() - KEEP_UPLOADS_S:
            shutil.rmtree(held) if held.is_dir() else held.unlink()
    # A clip with no call was left by an upload that was killed, or by an earlier release.
    clips = Recording.objects.filter(collection__clips_of__isnull=False, boxes=None)
    for clip in clips.filter(added_at__lt=timezone.now() - timedelta(hours=1)):
        erase_recording(clip)
