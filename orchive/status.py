"""The admin's page of queues, workers, failed jobs and disks."""

import shutil
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import connection
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotations.core.errors import Refused
from annotations.detection.scanning.backlog import backlog
from annotations.jobs.models import Job, Queue, Worker
from annotations.people.models import Level
from annotations.people.rights import requires
from annotations.recordings.models import Recording, StorageFolder
from annotations.recordings.storage.buckets import BucketPath, audio_path
from orchive.storage import relocate

FAILURES_SHOWN = 50


@requires(Level.ADMIN)
def status(request: HttpRequest) -> HttpResponse:
    failed = Job.objects.failed()
    folders = StorageFolder.objects.annotate(files=Count("recordings"), first=Min("recordings")).order_by("name")
    firsts = Recording.objects.select_related("storage").in_bulk([folder.first for folder in folders if folder.first])
    context = {
        "queues": [_queue(queue) for queue in Queue],
        "backlog": backlog(),
        "running": Job.objects.running().order_by("pk"),
        "failed": failed.order_by("-pk")[:FAILURES_SHOWN],
        "failures": failed.count(),
        "home": settings.ORCHIVE_HOME,
        "disk": shutil.disk_usage(settings.ORCHIVE_HOME),
        "database": {"kind": connection.display_name, "size": _database_size()},
        "broker": "Redis" if settings.REDIS_URL else "the embedded broker",
        "folders": [(folder, _disk(firsts[folder.first])) for folder in folders if folder.first],
    }
    return render(request, "site/status.html", context)


def _queue(queue: Queue) -> dict[str, Any]:
    totals = Job.objects.waiting().on(queue).aggregate(waiting=Count("pk"), oldest=Min("created_at"))
    return {"name": queue.value, "workers": Worker.objects.alive().filter(queue=queue).order_by("name"), **totals}


def _disk(recording: Recording) -> Any:
    """The use of the disk that a recording is on, or None if it cannot be reached. A store only says that it can."""
    if isinstance(recording.file, BucketPath):
        return {"in_store": True} if recording.file.exists() else None
    try:
        return shutil.disk_usage(recording.file)
    except OSError:
        return None


def _database_size() -> int:
    if connection.vendor == "postgresql":
        query = "SELECT pg_database_size(current_database())"
    else:
        query = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
    with connection.cursor() as cursor:
        cursor.execute(query)
        return int(cursor.fetchone()[0])


@require_POST
@requires(Level.ADMIN)
def retry(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    count = (Job.objects.all() if pk is None else Job.objects.filter(pk=pk)).retry()
    messages.success(request, f"{count} put back in the queue.")
    return redirect("status")


@require_POST
@requires(Level.ADMIN)
def move_storage(request: HttpRequest, pk: int) -> HttpResponse:
    folder = get_object_or_404(StorageFolder, pk=pk)
    try:
        relocate(folder, audio_path(request.POST.get("location", "").strip()))
        messages.success(request, f"{folder} is now read from {folder.location}")
    except Refused as error:
        messages.error(request, f"Nothing was changed. {error}")
    return redirect("status")
