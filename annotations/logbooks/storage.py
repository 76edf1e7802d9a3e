"""Taking scanned files in, and removing pages."""

import hashlib
import time
import uuid
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotations.core.errors import Refused
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.logbooks.models import PageLink, ScannedPage, page_file
from annotations.logbooks.page_images import LARGEST_FILE, count_pages, page_as_jpeg
from annotations.people.models import User
from annotations.recordings.models import Collection
from annotations.recordings.storage.locations import flush_to_disk, site_folder

ADD_PAGES = "logbooks.add_pages"
UNUSED_IMAGES_KEPT_S = 7 * 24 * 3600
"""A job or a backup that is under way may need an image that no row names."""


def held_file(held: str) -> Path:
    return Path(settings.ORCHIVE_HOME, "incoming", f"pages-{held}")


def jobs_of(collection: Collection) -> str:
    """What the keys of a collection's uploads start with."""
    return f"collection {collection.pk} "


def receive(upload: UploadedFile, collection: Collection, person: User) -> Job:
    """Check an upload against the limits, and queue the making of its pages."""
    if (upload.size or 0) > LARGEST_FILE:
        raise Refused(f"{upload.name}: it is larger than {LARGEST_FILE // 2**20} MB; split it")
    file = held_file(held := uuid.uuid4().hex)
    FileSystemStorage(file.parent).save(file.name, upload)
    try:
        count = count_pages(file)
    except Refused as error:
        file.unlink()
        raise Refused(f"{upload.name}: {error}") from error
    about = {"held": held, "name": upload.name, "collection": collection.pk, "count": count}
    priority = Priority.SHORT if count <= 10 else Priority.LONG
    return enqueue(ADD_PAGES, priority, key=jobs_of(collection) + held, owner=person, **about)


def add_pages(file: Path, name: str, count: int, collection: Collection, job: Job) -> int:
    """Store all of a file's pages or none, and say how many the collection did not have yet."""
    hashes: list[str] = job.saved.get("hashes", [])
    for number in range(len(hashes) + 1, count + 1):
        hashes = [*hashes, _keep(page_as_jpeg(file, number))]
        job.checkpoint(number / count, hashes=hashes)
    with file.open("rb") as opened:
        upload_sha256 = hashlib.file_digest(opened, "sha256").hexdigest()
    with transaction.atomic():
        # Two uploads of one file take turns here.
        Collection.objects.select_for_update(no_key=True).filter(pk=collection.pk).first()
        known = ScannedPage.objects.in_collection(collection).filter(upload_sha256=upload_sha256)
        new = sorted(set(range(1, count + 1)) - set(known.values_list("number", flat=True)))
        same = {"name": name[:255], "upload_sha256": upload_sha256, "of_pages": count, "author": job.owner}
        pages = ScannedPage.objects.bulk_create(ScannedPage(number=n, sha256=hashes[n - 1], **same) for n in new)
        PageLink.objects.bulk_create(PageLink(page=page, collection=collection) for page in pages)
    return len(new)


def _keep(jpeg: bytes) -> str:
    """Write an image, whole and on the disk before any row can name it, and return its hash."""
    sha256 = hashlib.sha256(jpeg).hexdigest()
    draft = site_folder("pages") / f"{uuid.uuid4().hex}.part"
    draft.write_bytes(jpeg)
    flush_to_disk(draft)
    draft.replace(page_file(sha256))
    return sha256


def remove_unused_images() -> None:
    """Remove the pages of erased collections, and the images that no page has needed for a week."""
    ScannedPage.objects.filter(links=None).delete()
    used = set(ScannedPage.objects.order_by().values_list("sha256", flat=True))
    for file in Path(settings.ORCHIVE_HOME).glob("pages/*"):
        if file.stem not in used and file.stat().st_mtime < time.time() - UNUSED_IMAGES_KEPT_S:
            file.unlink(missing_ok=True)


def delete_page(page: ScannedPage) -> None:
    """Delete a page. Its image follows a week later."""
    page.delete()
    if page.file.exists():
        page.file.touch()
