"""The archive's calls, as pictures that play."""

from itertools import pairwise
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.calls import lab_fields
from annotations.calls.choices import Status
from annotations.calls.filters import CallFilter, check_conditions
from annotations.calls.models import Call, LabField
from annotations.core.prepared import prepared
from annotations.pages.browsing.filters import LabelAndPodFilters, QuickSelect, group_name, likely_to_hold, year_field
from annotations.pages.figures.totals import FigureScope, by_type, scope_of
from annotations.people.models import Visitor
from annotations.recordings.media.unbroken import load_segments
from annotations.recordings.models import Recording

PAGE_SIZE = 42
LOOKED_AT = (0, 50, 500, 5000, None)
COUNTED_BY = {"collection", "year"}
"""The filters under which the types' counts are at hand."""


class GalleryFilters(LabelAndPodFilters):
    year = year_field(QuickSelect)
    status = forms.ChoiceField(required=False)
    author = forms.CharField(required=False, max_length=150, widget=forms.SearchInput({"placeholder": "Anyone"}))
    species = forms.ChoiceField(required=False)
    field = forms.CharField(required=False, max_length=1000, validators=[check_conditions])
    after = forms.RegexField(r"^[0-9]{1,18}-[0-9]{1,18}\Z", label="Page", required=False)
    field_order = ["label", "species", "pod", "year", "status", "collection", "author"]

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.fields["label"].label = "Type or class"
        self.offer("status", [choice for choice in Status.choices if choice[0] != Status.REJECTED])
        self.offer("species", [(name, name) for name in sorted({label.species for label in self.labels} - {""})])
        own = list(LabField.objects.all())
        self.conditions = [
            f"{field}={name}" for field in own for name in [choice["name"] for choice in field.choices] or [""]
        ]
        hints = {"list": "conditions", "placeholder": "Any", "title": lab_fields.FILTER_HELP}
        self.fields["field"].widget = forms.SearchInput(hints) if own else forms.HiddenInput()

    def offer_years(self, scope: FigureScope) -> None:
        years = {held.year for held in scope.collection_years} | {self.chosen.get("year")}
        self.fields["year"].widget.choices = [("", "Any"), *((x, x) for x in sorted(filter(None, years)))]

    def first_ids(self, scope: FigureScope, count: int) -> list[int]:
        """The ids of a page's calls. It usually fills from the first few recordings, so only then are more searched."""
        recordings = Recording.objects.filter(deleted=False, collection__in=scope.collections, tally__total__gt=0)
        wanted, calls = CallFilter(self.query()), Call.objects.annotated().without_twins()
        if "after" in self.chosen:
            recording, call = map(int, self.chosen["after"].split("-"))
            recordings = recordings.filter(pk__lte=recording)
            calls = calls.filter(Q(recording__lt=recording) | Q(pk__gt=call), recording__lte=recording)
        newest, found = likely_to_hold(wanted, recordings).order_by("-pk").values_list("pk", flat=True), list[int]()
        for first, last in pairwise(LOOKED_AT):
            some = list(newest[first:last])
            ids = wanted.pick(calls, within=some).order_by("-recording", "pk").values_list("pk", flat=True)
            found += ids[: count - len(found)]
            if len(found) == count or (first or 0) + len(some) != last:
                break
        return found


@prepared
def annotated_calls(visitor: Visitor, ids: list[int]) -> QuerySet[Call]:
    """Those of some calls that are annotated and that the visitor may see, ready to be shown as cards."""
    calls = Call.objects.visible_to(visitor).annotated().filter(pk__in=ids)
    return calls.select_related("recording", "label").order_by("pk")


def gallery(request: HttpRequest) -> HttpResponse:
    filters = GalleryFilters(request)
    scope = scope_of(filters.collections)
    filters.offer_years(scope)
    ids = filters.first_ids(scope, PAGE_SIZE + 1)
    types = _types(filters, scope) if filters.chosen.keys() <= COUNTED_BY else []
    wanted = [*ids, *(kind["sums"].example for kind in types)]
    loaded = {call.pk: call for call in annotated_calls(request.user, wanted)}
    load_segments(call.recording for call in loaded.values())
    calls = [loaded[pk] for pk in ids[:PAGE_SIZE] if pk in loaded]
    context = {
        "filters": filters,
        "narrowed": filters.chosen.keys() - {"after"},
        "scope": scope,
        "label": next((label for label in filters.labels if label.pk == filters.chosen.get("label")), None),
        "types": [{**kind, "call": loaded[kind["sums"].example]} for kind in types if kind["sums"].example in loaded],
        "calls": calls,
        "after": f"{calls[-1].recording_id}-{calls[-1].pk}" if calls and len(ids) > PAGE_SIZE else None,
    }
    return render(request, "pages/gallery.html", context)


def _types(filters: GalleryFilters, scope: FigureScope) -> list[dict[str, Any]]:
    collection_years = [held for held in scope.collection_years if filters.chosen.get("year", held.year) == held.year]
    found = by_type(collection_years, filters.labels)
    return [{"label": label, "group": group_name(label), "sums": sums} for label, sums in found if label]
