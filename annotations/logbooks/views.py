"""A collection's scanned pages, one page, and its image."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.cache import get_conditional_response
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST, require_safe

from annotations.core.errors import Refused, Unavailable
from annotations.core.numbers import Notation
from annotations.jobs.models import Job
from annotations.logbooks.attachments import attach, detach, offers_for
from annotations.logbooks.models import PageLink, ScannedPage
from annotations.logbooks.page_images import LARGEST_FILE, LIMITS, thumbnail
from annotations.logbooks.storage import ADD_PAGES, delete_page, jobs_of
from annotations.logbooks.tapes import TapeFinder
from annotations.people.models import Level
from annotations.people.rights import requires
from annotations.recordings.models import Collection, Recording

PAGE_SIZE = 48
THUMBNAIL_SIDE = 400
FAILURES_SHOWN, FAILURES_SHOWN_FOR = 20, timedelta(hours=12)


def _collection(request: HttpRequest, pk: int) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(request.user).in_archive(), pk=pk)


def _page(request: HttpRequest, pk: int) -> ScannedPage:
    return get_object_or_404(ScannedPage.objects.visible_to(request.user), pk=pk)


def _attached() -> Any:
    return PageLink.objects.filter(recording__deleted=False).select_related("recording").order_by("recording", "at_s")


@ensure_csrf_cookie
def scanned_pages(request: HttpRequest, pk: int) -> HttpResponse:
    collection = _collection(request, pk)
    every = ScannedPage.objects.visible_to(request.user).in_collection(collection)
    chosen = every.unattached() if "unattached" in request.GET else every
    listed = chosen.prefetch_related(Prefetch("links", _attached(), "attached"))
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    offers = offers_for(every.unattached(), collection)
    jobs = Job.objects.of(ADD_PAGES).filter(owner=request.user.pk or 0, key__startswith=jobs_of(collection))
    context = {
        "collection": collection,
        "page": page,
        "pages": [(each, offers.get(each, [])) for each in page],
        "unattached": len(offers),
        "offered": sum(map(bool, offers.values())),
        "newest": max((each.pk for each in offers), default=0),
        "waiting": jobs.unfinished().count(),
        "failures": jobs.failed()
        .filter(finished_at__gte=timezone.now() - FAILURES_SHOWN_FOR)
        .order_by("-pk")[:FAILURES_SHOWN],
        "limits": LIMITS,
        "largest": LARGEST_FILE,
    }
    return render(request, "logbooks/pages.html", context)


@require_POST
@requires(Level.EXPERT)
def attach_offered(request: HttpRequest, pk: int) -> HttpResponse:
    """Attach one page, or all that were there when the list was shown, to the tapes that their names offer."""
    collection = _collection(request, pk)
    pages = ScannedPage.objects.visible_to(request.user).in_collection(collection).unattached()
    chosen = (
        pages.filter(pk=_id(request, "page")) if "page" in request.POST else pages.filter(pk__lte=_id(request, "all"))
    )
    offers = {page: sides for page, sides in offers_for(chosen, collection).items() if sides}
    for page, sides in offers.items():
        for side in sides:
            attach(page, side.pk)
    messages.success(request, f"{len(offers):,} page{pluralize(len(offers))} attached.")
    return redirect("scanned-pages", pk)


def _id(request: HttpRequest, name: str) -> int:
    digits = request.POST.get(name, "")
    return int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 18 else 0


class AttachForm(forms.Form):
    tape = forms.CharField(max_length=255, help_text="Such as 12A, 1987 12A, or a file's name. 12 is both sides.")
    at = forms.CharField(
        label="Only the part at", max_length=20, required=False, help_text="Such as 14:30. Empty for the whole side."
    )

    def save(self, page: ScannedPage) -> None:
        tape, at = self.cleaned_data["tape"], self.cleaned_data["at"]
        there = Recording.objects.filter(collection__in=page.links.values("collection"), deleted=False)
        finder = TapeFinder(there)
        sides = finder.offered_for(tape) or finder.offered_for(tape.rpartition(".")[0])
        if not sides:
            raise Refused(f"“{tape}” is not one tape of this collection. If several years have it, add the year.")
        if at and len(sides) > 1:
            raise Refused("Say on which side that part is.")
        for side in sides:
            attach(page, side.pk, Notation.of([at]).seconds(at) if at else None)


def scanned_page(request: HttpRequest, pk: int) -> HttpResponse:
    return _show(request, _page(request, pk), AttachForm(label_suffix=""))


def _show(request: HttpRequest, page: ScannedPage, form: AttachForm) -> HttpResponse:
    collection = page.links.order_by("pk")[0].collection
    ids = list(ScannedPage.objects.visible_to(request.user).in_collection(collection).values_list("pk", flat=True))
    padded, place = [None, *ids, None], ids.index(page.pk) + 1
    context = {"page": page, "collection": collection, "form": form, "links": _attached().filter(page=page)}
    return render(request, "logbooks/page.html", context | {"before": padded[place - 1], "after": padded[place + 1]})


@require_POST
@requires(Level.EXPERT)
def edit_page(request: HttpRequest, pk: int) -> HttpResponse:
    """Attach a page, detach it or delete it."""
    page = _page(request, pk)
    if "delete" in request.POST:
        collection = page.links.order_by("pk")[0].collection_id
        delete_page(page)
        messages.success(request, f"{page} was deleted.")
        return redirect("scanned-pages", collection)
    if "detach" in request.POST:
        for link in page.links.filter(pk=_id(request, "detach")):
            detach(link)
        return redirect(page)
    form = AttachForm(request.POST, label_suffix="")
    if form.is_valid():
        try:
            form.save(page)
            return redirect(page)
        except Refused as error:
            form.add_error(None, str(error))
    return _show(request, page, form)


@require_safe
@cache_control(private=True, no_cache=True)
def page_image(request: HttpRequest, pk: int) -> HttpResponseBase:
    """The JPEG, or with `?small` a thumbnail. A browser asks each time, so it goes as soon as its page is hidden."""
    page = _page(request, pk)
    if unchanged := get_conditional_response(request, etag := f'"{page.sha256}"'):
        return unchanged
    if not page.file.is_file():
        raise Unavailable("The image of this page is missing. An admin can take it from a backup.")
    if "small" in request.GET:
        return HttpResponse(thumbnail(page.file, THUMBNAIL_SIDE), "image/jpeg", headers={"ETag": etag})
    return FileResponse(page.file.open("rb"), content_type="image/jpeg", headers={"ETag": etag})
