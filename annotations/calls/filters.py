"""The one filter for calls and boxes, which the API, the pages, exports, releases, studies and commands all use.

A box has its own label, status, pods and author. A call has the label and status that stand, and the pods, authors
and changes of all the boxes round its sound, on whichever channel.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import django_filters as filters
from django import forms
from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field

from annotations.calls import lab_fields
from annotations.calls.choices import CallStatus, Status
from annotations.calls.inheritance import inherits_ecotype, inherits_pod, of_ecotype
from annotations.calls.models import Box, BoxQuerySet, Call, is_orca_call
from annotations.core.errors import Refused
from annotations.people.models import User
from annotations.recordings.api import STORABLE_MOMENT
from annotations.recordings.models import ChannelStation, Recording, RecordingQuerySet, Station
from annotations.recordings.models.segments import ChannelStationQuerySet
from annotations.recordings.segments.years import YearFilter
from annotations.vocabulary.models import Label, Pod
from annotations.vocabulary.pods import pod_to_find
from annotations.vocabulary.species import ORCA

Rows = TypeVar("Rows", bound=QuerySet[Any])

OF_RECORDINGS = {"recording": "pk", "collection": "collection"}
"""The conditions that a recording meets for all its calls, each with the recording's field."""
OF_BOXES = ("author", "pod", "changed_since")
"""The conditions that a call meets if any box round its sound does."""


@extend_schema_field(OpenApiTypes.INT)
class IntegerFilter(filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **options)


def check_conditions(text: str) -> None:
    """A form's validator for conditions on a lab's own fields."""
    try:
        lab_fields.matching(text)
    except Refused as error:
        raise forms.ValidationError(str(error)) from error


def users_named(username: str) -> list[int]:
    """The ids of those with this name. Given ids, the planner knows how much they drew, and never reads all boxes."""
    return list(User.objects.filter(username__iexact=username).values_list("pk", flat=True))


class CallFilter(filters.FilterSet):  # type: ignore[misc]
    """Conditions as a query string gives them. An API view has it as `filterset_class`, and others call `pick`."""

    recording = IntegerFilter()
    collection: IntegerFilter | None = IntegerFilter(method="by_recording")
    year = IntegerFilter(method="by_year")
    channel = IntegerFilter()
    station = filters.CharFilter(method="by_station", help_text="Its name or its id.")
    label = filters.ModelChoiceFilter(queryset=Label.objects.all(), method="by_label", help_text="With its subtypes.")
    unlabelled = filters.BooleanFilter("label", "isnull")
    unsure = filters.BooleanFilter()
    pod = filters.CharFilter(method="by_pod", help_text="Named on a box, or confirmed for its encounter.")
    species = filters.CharFilter(method="by_species", help_text="Its label's or, with none, orca if its call is one's.")
    ecotype = filters.CharFilter(method="by_ecotype", help_text="Its encounter's, or else its label's.")
    field = filters.CharFilter(method="by_fields", validators=[check_conditions], help_text=lab_fields.FILTER_HELP)
    author = filters.CharFilter(method="by_author")
    status = filters.ChoiceFilter(choices=Status.choices)
    start = filters.NumberFilter("end_s", "gte", help_text="Those that reach this time or later.")
    end = filters.NumberFilter("start_s", "lte", help_text="Those that begin by this time.")
    changed_since = filters.IsoDateTimeFilter("updated_at", "gte", validators=STORABLE_MOMENT)

    def __init__(self, data: Mapping[str, Any] | None, queryset: QuerySet[Any] | None = None, **options: Any) -> None:
        # Copying all the filters, and making a form of them, would take longer than most queries.
        offered: dict[str, filters.Filter] = vars(type(self))["base_filters"]
        self.base_filters = {name: each for name, each in offered.items() if name in (data or ())}
        super().__init__(data, Call.objects.none() if queryset is None else queryset, **options)

    @cached_property
    def conditions(self) -> dict[str, Any]:
        """The conditions that were given, by name, as typed values. One that makes no sense is refused."""
        if not self.form.is_valid():
            raise Refused(" ".join(f"{name}: {' '.join(errors)}" for name, errors in self.form.errors.items()))
        return {name: value for name, value in self.form.cleaned_data.items() if value not in (None, "")}

    @cached_property
    def _year(self) -> YearFilter:
        return YearFilter(self.conditions["year"])

    def recordings(self, among: RecordingQuerySet) -> RecordingQuerySet:
        """Those that meet the conditions on recordings."""
        among = among.filter(self._year.recordings) if "year" in self.conditions else among
        if "station" in self.conditions:
            among = among.filter(Exists(_links_to(self.conditions["station"]).filter(recording=OuterRef("pk"))))
        return among.filter(**{OF_RECORDINGS[name]: x for name, x in self.conditions.items() if name in OF_RECORDINGS})

    def pick(self, rows: Rows, *, within: Sequence[int] | None = None, without: Sequence[str] = ()) -> Rows:
        """The calls or boxes that meet every condition but those that `without` names.

        `within` is the ids of some of `recordings`. Only their rows are read, which is quick in a large archive.
        """
        rows = rows if within is None else rows.filter(recording__in=within)
        among_few = within is not None or len(self.conditions) > 1
        for name, value in self.conditions.items():
            if name in without or (within is not None and name in OF_RECORDINGS):
                continue
            if name == "year" and within is not None:
                rows = rows.filter(self._year.calls)
            elif rows.model is Call and name in OF_BOXES:
                boxes = self.filters[name].filter(Box.objects.annotations().present(), value)
                rows = rows.filter(_has_one_of(boxes, among_few=among_few))
                if within is None and among_few:
                    rows = rows.filter(recording__in=boxes.values("recording"))
            else:
                rows = self.filters[name].filter(rows, value)
        return rows

    def filter_queryset(self, queryset: Rows) -> Rows:
        return self.pick(queryset)

    def by_recording(self, rows: Rows, name: str, value: int) -> Rows:
        return self._among(rows, Q((name, value))).filter(**{f"recording__{name}": value})

    def by_year(self, rows: Rows, name: str, year: int) -> Rows:
        return self._among(rows, self._year.recordings).filter(self._year.calls)

    def by_station(self, rows: Rows, name: str, station: str) -> Rows:
        return rows.filter(Exists(_links_to(station).holding(*map(OuterRef, ("recording", "channel", "start_s")))))

    def _among(self, rows: Rows, recordings: Q) -> Rows:
        """Those in the range of some recordings' ids, which lets an index skip whatever was imported before."""
        found = Recording.objects.visible_to(self.request and self.request.user).filter(recordings)
        ids = found.aggregate(first=Min("pk", default=0), last=Max("pk", default=0))
        return rows.filter(recording__gte=ids["first"], recording__lte=ids["last"])

    def by_label(self, rows: Rows, name: str, label: Label) -> Rows:
        return rows.filter(label__in=label.with_subtypes())

    def by_species(self, rows: Rows, name: str, species: str) -> Rows:
        """Those with a label of the species. Orcas are as `is_orca_call` says, and some of them have no label."""
        labelled = Q(label__in=Label.objects.filter(species__iexact=species))
        if species.lower() == ORCA and rows.model is Call:
            # A rejected call counts as nothing, but is found by its label when rejected ones are asked for.
            return rows.filter(is_orca_call() | (labelled & Q(status=CallStatus.REJECTED)))
        if species.lower() == ORCA and rows.model is Box:
            return rows.filter(labelled | (Q(label=None) & is_orca_call("call__")))
        return rows.filter(labelled)

    def by_ecotype(self, rows: Rows, name: str, ecotype: str) -> Rows:
        """Those of the ecotype, and the calls whose twin is at a station where an expert confirmed it."""
        if rows.model is not Call:
            return rows.filter(of_ecotype(ecotype, "call"))
        twins = Call.objects.exclude(twin_of=None).filter(inherits_ecotype(ecotype, "pk"))
        return rows.filter(of_ecotype(ecotype, "pk") | Q(lead__in=twins.values("twin_of")))

    def by_fields(self, rows: Rows, name: str, conditions: str) -> Rows:
        return rows.filter(lab_fields.matching(conditions, "lead__" if rows.model is Call else ""))

    def by_pod(self, boxes: BoxQuerySet, name: str, typed: str) -> BoxQuerySet:
        pod = pod_named(typed)
        named = Box.pods.through.objects.filter(pod__name__iexact=pod).values("box")
        return boxes.filter(Q(pk__in=named) | inherits_pod(pod, "call"))

    def by_author(self, boxes: BoxQuerySet, name: str, username: str) -> BoxQuerySet:
        return boxes.filter(author__in=users_named(username))


def _links_to(station: str) -> ChannelStationQuerySet:
    """The channels at a station, given by its name or, if none has that name, by its id."""
    found = Station.objects.filter(name__iexact=station)
    if re.fullmatch("[0-9]{1,18}", station) and not found.exists():
        found = Station.objects.filter(pk=station)
    return ChannelStation.objects.filter(station__in=found)


def pod_named(typed: str) -> str:
    """The name that a `pod` condition looks for: as typed if the site has that very pod, or else in its usual form."""
    usual = pod_to_find(typed)
    return typed if typed != usual and Pod.objects.filter(name=typed).exists() else usual


def _has_one_of(boxes: BoxQuerySet, *, among_few: bool) -> Q:
    """The calls that have one of these boxes, or whose twin on another channel has.

    In the whole archive it is quickest to start from the boxes. Under any other condition each call is looked at,
    since PostgreSQL might then list all the boxes again for each one.
    """
    if not among_few:
        twins = Call.objects.filter(twin_of__isnull=False, pk__in=boxes.values("call"))
        leads = Box.objects.filter(uuid__in=twins.values("twin_of"))
        return Q(pk__in=boxes.values("call").union(leads.values("call")))
    # So nested, either database goes from a call to its few boxes, and never through all of an author's.
    wanted = Box.objects.filter(Exists(boxes.filter(pk=OuterRef("pk"))))
    twins = Call.objects.filter(Exists(wanted.filter(call=OuterRef("pk"))), twin_of=OuterRef("lead"))
    return Q(Exists(wanted.filter(call=OuterRef("pk")))) | Q(Exists(twins))
