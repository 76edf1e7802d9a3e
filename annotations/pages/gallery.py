"""The archive's calls, as pictures that play."""

from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.calls.models import Annotation, AnnotationQuerySet, Status
from annotations.pages.filters import CallFilters, group_name, year_field
from annotations.pages.models import AuthorTally, LabelTally, PodTally
from annotations.pages.shelves import Scope, by_type, scope_of
from annotations.pages.tallying import counted
from annotations.people.models import User
from annotations.recordings.models import Recording

PAGE_SIZE = 42
OF_SHELVES = {"collection", "year"}
"""The filters under which the types' counts are at hand."""


class GalleryFilters(CallFilters):
    year = year_field(forms.Select)
    status = forms.ChoiceField(required=False)
    author = forms.CharField(required=False, max_length=150, widget=forms.SearchInput({"placeholder": "Anyone"}))
    after = forms.RegexField(r"^[0-9]{1,18}-[0-9]{1,18}\Z", label="Page", required=False)
    field_order = ["label", "pod", "year", "status", "collection", "author"]

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.fields["label"].label = "Type"
        self.offer("status", "Any status", [choice for choice in Status.choices if choice[0] != Status.REJECTED])

    def offer_years(self, scope: Scope) -> None:
        years = {shelf.year for shelf in scope.shelves} | {self.chosen.get("year")}
        self.fields["year"].widget.choices = [("", "Any year"), *((x, x) for x in sorted(filter(None, years)))]

    def calls(self, scope: Scope) -> AnnotationQuerySet:
        """Recording by recording, so that the tallies can rule out most recordings before any call is read."""
        chosen = self.chosen
        recordings = Recording.objects.filter(deleted=False, collection__in=scope.collections)
        calls = counted(Annotation.objects.all())
        if "year" in chosen:
            recordings = recordings.filter(year=chosen["year"])
        if "label" in chosen:
            tallies = LabelTally.objects.filter(label__in=self.label_ids)
            recordings = recordings.filter(pk__in=tallies.values("recording"))
            calls = calls.filter(label__in=self.label_ids)
        if "pod" in chosen:
            pod = self.pods[chosen["pod"]]
            recordings = recordings.filter(pk__in=PodTally.objects.filter(pod=pod).values("recording"))
            calls = calls.filter(pods=pod)
        if "author" in chosen:
            authors = list(User.objects.filter(username__iexact=chosen["author"]))
            recordings = recordings.filter(pk__in=AuthorTally.objects.filter(author__in=authors).values("recording"))
            calls = calls.filter(author__in=authors)
        if "status" in chosen:
            calls = calls.filter(status=chosen["status"])
        if "after" in chosen:
            recording, call = map(int, chosen["after"].split("-"))
            recordings = recordings.filter(pk__lte=recording)
            calls = calls.filter(Q(recording__lt=recording) | Q(pk__gt=call), recording__lte=recording)
        return calls.filter(recording__in=recordings).order_by("-recording", "pk")


def gallery(request: HttpRequest) -> HttpResponse:
    filters = GalleryFilters(request)
    scope = scope_of(filters.collections)
    filters.offer_years(scope)
    ids = list(filters.calls(scope).values_list("pk", flat=True)[: PAGE_SIZE + 1])
    types = _types(filters, scope) if filters.chosen.keys() <= OF_SHELVES else []
    wanted = [*ids, *(kind["sums"].example for kind in types)]
    loaded = Annotation.objects.select_related("recording", "label").in_bulk(wanted)
    calls = [loaded[pk] for pk in ids[:PAGE_SIZE]]
    context = {
        "filters": filters,
        "narrowed": filters.chosen.keys() - {"after"},
        "scope": scope,
        "label": next((label for label in filters.labels if label.pk == filters.chosen.get("label")), None),
        "types": [{**kind, "call": loaded[kind["sums"].example]} for kind in types],
        "calls": calls,
        "after": f"{calls[-1].recording_id}-{calls[-1].pk}" if len(ids) > PAGE_SIZE else None,
    }
    return render(request, "pages/gallery.html", context)


def _types(filters: GalleryFilters, scope: Scope) -> list[dict[str, Any]]:
    shelves = [shelf for shelf in scope.shelves if filters.chosen.get("year", shelf.year) == shelf.year]
    found = by_type(shelves, filters.labels)
    return [{"label": label, "group": group_name(label), "sums": sums} for label, sums in found if label]
