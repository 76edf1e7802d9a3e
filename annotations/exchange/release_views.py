"""Releases: their list, their making, and each one's permanent page."""

from collections import Counter
from itertools import chain
from typing import Any

from django import forms
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotations.core.errors import Refused
from annotations.core.streams import attachment, table
from annotations.exchange.export_views import FilterForm
from annotations.exchange.models import Release
from annotations.exchange.releasing.differences import CHANGES, Difference, changes
from annotations.exchange.releasing.freeze import FREEZE, reserve, slug_of
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Level
from annotations.people.rights import person, requires

MOST_CHANGES_SHOWN = 200


class ReleaseForm(forms.ModelForm[Release]):
    class Meta:
        model = Release
        fields = ["name", "description", "authors", "licence", "private"]
        widgets = {"description": forms.Textarea({"rows": 3})}
        labels = {"private": "Private: it may hold private sound, and only experts who can hear all of it see it"}
        help_texts = {
            "name": "Such as Haro Strait 2024, version 1. It cannot be changed or used again.",
            "authors": "For the citation. Empty for the collections' credit.",
            "licence": "Such as CC BY 4.0. Empty for the collections' own, if they share one.",
        }


def releases(request: HttpRequest) -> HttpResponse:
    listed = Release.objects.visible_to(request.user).defer("splits").order_by("-pk")
    return render(request, "exchange/releases.html", {"releases": listed})


@requires(Level.EXPERT)
def new_release(request: HttpRequest) -> HttpResponse:
    form, filters = (
        ReleaseForm(request.POST or None, label_suffix=""),
        FilterForm(request.user, request.POST or request.GET),
    )
    for name in ("status", "proposals", "boxes"):
        del filters.fields[name]
    if form.is_valid() and filters.is_valid():
        release, me = form.instance, person(request)
        release.author = me
        release.filters = {name: filters.data[name] for name, value in filters.cleaned_data.items() if value}
        same = {name: getattr(release, name) for name in ("author", "description", "private")}
        sent_before = Release.objects.filter(slug=slug_of(release.name), job__in=Job.objects.unfinished(), **same)
        if twin := sent_before.first():
            return redirect(twin)
        try:
            with transaction.atomic():
                release.job = enqueue(FREEZE, Priority.LONG, owner=me, release=reserve(release).pk)
                release.save(update_fields=["job"])
            return redirect(release)
        except Refused as error:
            form.add_error(None, str(error))
    return render(request, "exchange/new_release.html", {"form": form, "filters": filters})


def _visible(request: HttpRequest, slug: str) -> Release:
    return get_object_or_404(Release.objects.visible_to(request.user), slug=slug)


def release(request: HttpRequest, slug: str) -> HttpResponse:
    shown = _visible(request, slug)
    others = Release.objects.visible_to(request.user).exclude(sha256="").filter(withdrawn_at=None).defer("splits")
    context = {"release": shown, "job": shown.job, "earlier": others.filter(pk__lt=shown.pk).order_by("-pk")}
    return render(request, "exchange/release.html", {**shown.summary, **context})


def release_file(request: HttpRequest, slug: str) -> HttpResponseBase:
    shown = get_object_or_404(Release.objects.visible_to(request.user).exclude(sha256=""), slug=slug)
    if shown.withdrawn_at:
        return render(
            request, "refused.html", {"message": f"{shown} has been withdrawn: {shown.withdrawn_why}"}, status=410
        )
    headers = {"ETag": f'"{shown.sha256}"', "Cache-Control": "private, no-cache"}
    return FileResponse(shown.whole_file().open("rb"), as_attachment=True, filename=f"{slug}.zip", headers=headers)


@requires(Level.ACCOUNT)
def compare(request: HttpRequest, slug: str, earlier: str, suffix: str = "") -> HttpResponseBase:
    pair = _visible(request, earlier), _visible(request, slug)
    for each in pair:
        each.whole_file()
    if suffix:
        return attachment(f"{slug}-since-{earlier}.csv", table(chain([Difference._fields], changes(*pair))))
    counts, shown = Counter[str](), list[Difference]()
    for change in changes(*pair):
        counts[change.change] += 1
        shown += [change] * (len(shown) < MOST_CHANGES_SHOWN)
    context: dict[str, Any] = {"earlier": pair[0], "release": pair[1], "changes": shown, "total": counts.total()}
    return render(request, "exchange/release_changes.html", {**context, "counts": [(x, counts[x]) for x in CHANGES]})


@require_POST
@requires(Level.EXPERT)
def withdraw(request: HttpRequest, slug: str) -> HttpResponse:
    """Withdraw a release. Its page stays, since papers cite it, and so does its file, since this can be a slip."""
    shown, why = _visible(request, slug), request.POST.get("why", "").replace("\0", "").strip()
    if "reinstate" in request.POST:
        Release.objects.filter(pk=shown.pk).update(withdrawn_at=None, withdrawn_why="")
    elif not 0 < len(why) <= 1000:
        raise Refused("Say why the release is withdrawn, in up to 1,000 characters.")
    else:
        Release.objects.filter(pk=shown.pk, withdrawn_at=None).update(withdrawn_at=timezone.now(), withdrawn_why=why)
    return redirect(shown)
