"""Attaching pages to tapes. Nothing here shows a page to anybody outside the collections that it is in."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from django.db import transaction

from annotations.core.errors import Refused
from annotations.logbooks.models import PageLink, ScannedPage
from annotations.logbooks.tapes import TapeFinder, TapeSide
from annotations.recordings.models import Collection, Recording


def offers_for(pages: Iterable[ScannedPage], collection: Collection) -> dict[ScannedPage, list[TapeSide]]:
    """The tape that each page's file is named after, if any."""
    if not (pages := list(pages)):
        return {}
    finder = TapeFinder(collection.recordings.filter(deleted=False))
    return {page: finder.offered_for(PurePosixPath(page.name).stem) for page in pages}


def _lock(page: ScannedPage) -> None:
    if not ScannedPage.objects.select_for_update().filter(pk=page.pk).first():
        raise Refused("Somebody has just deleted this page.")


@transaction.atomic
def attach(page: ScannedPage, recording_id: int, at_s: float | None = None) -> None:
    """Attach a page to a recording in one of its collections, or to the segment at a moment. Twice is as once."""
    _lock(page)
    there = Recording.objects.select_for_update().filter(collection__in=page.links.values("collection"), deleted=False)
    if not (recording := there.filter(pk=recording_id).first()):
        raise Refused("A page can be attached only to a recording in its own collection.")
    if at_s is not None and not 0 <= at_s < recording.duration_s:
        raise Refused(f"That moment is outside {recording}.")
    page.links.get_or_create(collection_id=recording.collection_id, recording=recording, at_s=at_s)
    page.links.filter(recording=None, collection=recording.collection_id).delete()


@transaction.atomic
def detach(link: PageLink) -> None:
    """Take a page off a recording. It stays in that recording's collection, and so as private as it was."""
    _lock(link.page)
    stored = PageLink.objects.filter(pk=link.pk)
    if link.page.links.filter(collection__in=stored.values("collection")).count() > 1:
        stored.delete()
    else:
        stored.update(recording=None, at_s=None)
