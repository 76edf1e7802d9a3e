"""The filters of the lists, which live in the query string under the names that the API uses."""

from collections.abc import Container, Iterable
from functools import cached_property
from itertools import groupby, starmap
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import F, QuerySet
from django.forms.utils import flatatt
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from annotations.calls import visibility
from annotations.calls.choices import Status
from annotations.calls.filters import CallFilter, pod_named, users_named
from annotations.core.prepared import prepared
from annotations.pages.figures.totals import visible_collections
from annotations.pages.models import By, recordings_with, recordings_with_pod
from annotations.people.models import Visitor
from annotations.recordings.ingest.names import YEARS
from annotations.recordings.models import Collection, RecordingQuerySet
from annotations.vocabulary.models import Label, Pod
from annotations.vocabulary.species import ORCA


@prepared
def all_labels(visitor: Visitor) -> QuerySet[Label]:
    """The labels that a visitor may see: catalog by catalog, real ones first, and then the general classes."""
    order = (F("catalog__simulated").asc(nulls_last=True), "catalog__name", "key", "pk")
    return Label.objects.visible_to(visitor).select_related("catalog").order_by(*order)


@prepared
def _pod_choices(visitor: Visitor) -> QuerySet[Pod, tuple[str, str]]:
    return visibility.pods(visitor).values_list("name", "name")


def group_name(label: Label | None) -> str:
    if label is None or label.catalog is None:
        return "General classes"
    return label.catalog.name


def year_field(widget: type[forms.Widget]) -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=YEARS[0], max_value=YEARS[-1], widget=widget)


class QuickSelect(forms.Select):
    """A list to choose from. Django's own renders two templates for each option, and a site has hundreds of labels."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = self.format_value(value)

        def option(key: Any, shown: Any) -> str:
            if isinstance(shown, list):
                return format_html('<optgroup label="{}">{}</optgroup>', key, options(shown))
            return format_html('<option value="{}"{}>{}</option>', key, " selected" * (str(key) in chosen), shown)

        def options(choices: Iterable[tuple[Any, Any]]) -> SafeString:
            return SafeString("".join(starmap(option, choices)))

        attributes = flatatt({"name": name, **self.build_attrs(self.attrs, attrs)})
        return format_html("<select{}>{}</select>", attributes, options(self.choices))


class Filters(forms.Form):
    """The base of the lists' filter forms.

    A value that makes no sense is named on the page and left out, and the other filters still apply.
    """

    collection = forms.TypedChoiceField(coerce=int, required=False)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET, label_suffix="")
        self.visible = visible_collections(request.user)
        self.offer("collection", [(each.pk, _marked(each)) for each in self.visible])

    def offer(self, name: str, choices: Iterable[tuple[Any, Any]]) -> None:
        self.fields[name].widget = QuickSelect()
        self.fields[name].choices = [("", "Any"), *choices]  # type: ignore[attr-defined]

    @cached_property
    def chosen(self) -> dict[str, Any]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}

    def query(self) -> dict[str, str]:
        return {name: self.data[name] for name in self.chosen}

    def query_prefix(self, without: Container[str] = ()) -> str:
        """The start of a query string, to which more can be appended."""
        return "".join(f"{urlencode({name: value})}&" for name, value in self.query().items() if name not in without)

    @property
    def collections(self) -> list[Collection]:
        return [each for each in self.visible if self.chosen.get("collection", each.pk) == each.pk]


class LabelAndPodFilters(Filters):
    """Offers the labels and pods that the visitor may see. `CallFilter` does the picking."""

    label = forms.TypedChoiceField(coerce=int, required=False)
    pod = forms.ChoiceField(required=False)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.labels = all_labels(request.user)
        groups = groupby(self.labels, group_name)
        self.offer("label", [(name, [(x.pk, x.name) for x in labels]) for name, labels in groups])
        self.offer("pod", _pod_choices(request.user))


def likely_to_hold(wanted: CallFilter, recordings: RecordingQuerySet) -> RecordingQuerySet:
    """The recordings whose tallies do not rule out a call that the filter picks. It reads no call, and so is quick."""
    asked, found = wanted.conditions, wanted.recordings(recordings)
    if label := asked.get("label"):
        found = found.filter(pk__in=recordings_with(By.LABEL, label.with_subtypes()))
    if species := asked.get("species"):
        labels = Label.objects.filter(species__iexact=species).values_list("pk", flat=True)
        found = found.filter(pk__in=recordings_with(By.LABEL, labels, or_none=species.lower() == ORCA))
    if pod := asked.get("pod"):
        found = found.filter(recordings_with_pod(Pod.objects.filter(name__iexact=pod_named(pod))))
    if author := asked.get("author"):
        found = found.filter(pk__in=recordings_with(By.AUTHOR, users_named(author)))
    return found.filter(tally__verified__gt=0) if asked.get("status") == Status.VERIFIED else found


def _marked(collection: Collection) -> str:
    unmarked = collection.simulated and "simulated" not in collection.name.lower()
    return f"{collection.name} (simulated)" if unmarked else collection.name
