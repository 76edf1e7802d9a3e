"""The filters of the lists, which live in the query string under the names that the API uses."""

from collections.abc import Container, Iterable
from functools import cached_property
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import F
from django.http import HttpRequest

from annotations.calls import visibility
from annotations.pages.totals import visible_collections
from annotations.people.models import Visitor
from annotations.recordings.ingest.names import YEARS
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Label


def all_labels(visitor: Visitor) -> list[Label]:
    """Catalog by catalog, real ones first, and then the general classes."""
    order = (F("catalog__simulated").asc(nulls_last=True), "catalog__name", "key", "pk")
    return list(Label.objects.visible_to(visitor).select_related("catalog").order_by(*order))


def group_name(label: Label | None) -> str:
    if label is None or label.catalog is None:
        return "General classes"
    return label.catalog.name


def year_field(widget: type[forms.Widget]) -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=YEARS[0], max_value=YEARS[-1], widget=widget)


class Filters(forms.Form):
    """A value that makes no sense is named on the page and left out, and the other filters still apply."""

    collection = forms.TypedChoiceField(coerce=int, required=False)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET, label_suffix="")
        self.visible = visible_collections(request.user)
        self.offer("collection", [(each.pk, _marked(each)) for each in self.visible])

    def offer(self, name: str, choices: Iterable[tuple[Any, Any]]) -> None:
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


class CallFilters(Filters):
    label = forms.TypedChoiceField(coerce=int, required=False)
    pod = forms.ChoiceField(required=False)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.labels = all_labels(request.user)
        groups = groupby(self.labels, group_name)
        self.offer("label", [(name, [(x.pk, x.name) for x in labels]) for name, labels in groups])
        self.pods = dict(visibility.pods(request.user).values_list("name", "pk"))
        self.offer("pod", zip(self.pods, self.pods, strict=True))

    @property
    def label_ids(self) -> list[int]:
        """The chosen label and its subtypes."""
        return [label.pk for label in self.labels if self.chosen["label"] in (label.pk, label.parent_id)]


def _marked(collection: Collection) -> str:
    unmarked = collection.simulated and "simulated" not in collection.name.lower()
    return f"{collection.name} (simulated)" if unmarked else collection.name
