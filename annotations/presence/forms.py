"""What a request asks about: a station, its collections, a subject and some days."""

from datetime import UTC, date, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.db.models import Max, Min
from django.http import Http404, QueryDict
from django.utils import timezone

from annotations.calls import visibility
from annotations.core.dates import day_field
from annotations.core.errors import Refused
from annotations.people.models import Visitor
from annotations.presence.hours.pending import pending_channels
from annotations.presence.hours.places import StationInCollection, detected_by
from annotations.presence.hours.series import Series, merged, midnight, stored_dates, stored_hours
from annotations.presence.models import Encounter, Hour
from annotations.presence.records import ORCAS, Subject, SubjectKind
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Collection, Station
from annotations.recordings.segments.starts import Start
from annotations.vocabulary.models import Catalog, Label
from annotations.vocabulary.species import ORCA

USUAL_DAYS = 366
MOST_DAYS = 3660


def visible_places(visitor: Visitor, *, with_undated: bool = False) -> list[StationInCollection]:
    """Those with dated sound or, `with_undated`, with any encounter. Real ones come first."""
    deployments = visible_deployments(visitor)
    places = {
        StationInCollection(each.station, each.collection)
        for each in deployments.select_related("station", "collection")
    }
    counted = [
        place
        for place in places
        if Hour.objects.filter(**place.where).exists()
        or pending_channels(place).exists()
        or (with_undated and Encounter.objects.filter(**place.where, calls__gt=0).exists())
    ]
    return sorted(counted, key=lambda place: (place.collection.simulated, place.station.name, place.collection.name))


def offer(form: forms.Form, name: str, choices: Any) -> None:
    form.fields[name].choices = list(dict.fromkeys(choices))  # type: ignore[attr-defined]


def refuse_errors(form: forms.Form) -> None:
    """A station or collection that is out of sight is one that is not there."""
    if form.errors.keys() & {"station", "collection"}:
        raise Http404
    if form.errors:
        raise Refused(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))


class PresenceChoice(forms.Form):
    station = forms.TypedChoiceField(coerce=int, required=False)
    collection = forms.TypedChoiceField(coerce=int, required=False)
    of = forms.ChoiceField(required=False, label="Presence of")
    first = day_field("From")
    last = day_field("To")

    def __init__(self, visitor: Visitor, query: QueryDict) -> None:
        super().__init__(query, label_suffix="")
        self.visitor, self.offered = visitor, visible_places(visitor)
        collections = list(dict.fromkeys(place.collection for place in self.offered))
        self._subjects = _subjects(visitor, collections)
        offer(self, "station", ((place.station.pk, place.station.name) for place in self.offered))
        offer(self, "collection", [("", "Any"), *((each.pk, each.name) for each in collections)])
        groups = groupby(self._subjects.values(), lambda pair: pair[0])
        offer(self, "of", ((group, tuple((x.key, x.name) for _, x in pairs)) for group, pairs in groups))
        if len(collections) < 2:
            self.fields["collection"].widget = forms.HiddenInput()
        refuse_errors(self)

    @cached_property
    def places(self) -> list[StationInCollection]:
        """One station's. Simulated sound is never added to real."""
        asked = self.cleaned_data
        places = [x for x in self.offered if asked["collection"] in ("", x.collection.pk)]
        places = [x for x in places if asked["station"] in ("", x.station.pk)]
        first = places[0] if places else None
        return [
            x
            for x in places
            if first and (x.station, x.collection.simulated) == (first.station, first.collection.simulated)
        ]

    @property
    def chosen_station(self) -> Station:
        if not self.places:
            raise Http404
        return self.places[0].station

    @property
    def zone(self) -> ZoneInfo:
        return self.places[0].zone

    @property
    def subject(self) -> Subject:
        return self._subjects[self.cleaned_data["of"] or ORCAS.key][1]

    @cached_property
    def _periods(self) -> dict[str, tuple[date, date]]:
        """The days and months of the station's sound that has no time, each with its first and last day."""
        here = Hour.objects.filter(station=self.chosen_station, collection__in=[x.collection for x in self.places])
        starts = {x: Start.parse(x) for x in here.filter(hour=None).values_list("period", flat=True).distinct()}
        return {period: (x.date, x.last_date) for period, x in starts.items() if x.date and x.last_date}

    @cached_property
    def extent(self) -> tuple[date, date]:
        """The station's first and last days with sound."""
        times = []
        for place in self.places:
            hours = Hour.objects.filter(**place.where).aggregate(Min("hour"), Max("hour")).values()
            starts = pending_channels(place).aggregate(Min("segment__starts_at"), Max("segment__starts_at"))
            times += [*(moment(hour) for hour in hours if hour is not None), *filter(None, starts.values())]
        days = [day for bounds in self._periods.values() for day in bounds]
        days += [at.astimezone(self.zone).date() for at in (times if times or days else [timezone.now()])]
        return min(days), max(days)

    @cached_property
    def days(self) -> tuple[date, date]:
        """By default, its last year."""
        first, last, usual = self.cleaned_data["first"], self.cleaned_data["last"], timedelta(USUAL_DAYS - 1)
        if first and not last:
            last = max(min(self.extent[1], first + timedelta(MOST_DAYS - 1)), first)
        last = last or self.extent[1]
        first = first or min(max(self.extent[0], last - usual), last)
        if not 0 <= (last - first).days < MOST_DAYS:
            raise Refused("Choose a period that ends after it starts, and lasts at most ten years.")
        return first, last

    @property
    def span(self) -> tuple[int, int]:
        return midnight(self.days[0], self.zone), midnight(self.days[1] + timedelta(1), self.zone)

    @property
    def asked_span(self) -> tuple[float, float]:
        """The period with no end but those that were asked for."""
        first, last, zone = self.cleaned_data["first"], self.cleaned_data["last"], self.zone if self.places else UTC
        return midnight(first or date(1, 1, 2), zone), midnight((last or date(9999, 12, 29)) + timedelta(1), zone)

    @cached_property
    def series(self) -> Series:
        hours = merged([stored_hours(place, self.subject, *self.span) for place in self.places])
        within = [x for x, (first, last) in self._periods.items() if self.days[0] <= first and last <= self.days[1]]
        by_place = [stored_dates(place, self.subject, within) for place in self.places if within]
        return Series(hours, self.zone, *self.days, {key: here for each in by_place for key, here in each.items()})

    @cached_property
    def detectors(self) -> str:
        return detected_by((place, place.channels_between(*self.span)) for place in self.places)

    @property
    def caption(self) -> str:
        first, last = self.days
        simulated = " Simulated sound." if self.places[0].collection.simulated else ""
        notes = simulated + " Some hours are still being counted." * self.series.is_counting
        return f"{self.subject.name} at {self.chosen_station}, {first} to {last}, in {self.zone} time.{notes}"


def _subjects(visitor: Visitor, collections: list[Collection]) -> dict[str, tuple[str, Subject]]:
    """Each with the heading that it is listed under."""
    catalogs = Catalog.objects.filter(pk__in={x.pk for each in collections for x in each.applicable_catalogs()})
    labels = list(Label.objects.usable_with(catalogs).select_related("catalog").order_by("catalog", "key"))
    confirmed = Encounter.objects.visible_to(visitor).exclude(ecotype="").values_list("ecotype", flat=True)
    species = sorted({label.species for label in labels} - {"", ORCA})
    ecotypes = sorted({*(label.ecotype for label in labels), *confirmed.distinct()} - {""})
    listed = [
        ("Species", ORCAS),
        *(("Species", Subject(SubjectKind.SPECIES, name, name.capitalize(), of_orcas=False)) for name in species),
        *(("Ecotypes", Subject(SubjectKind.ECOTYPE, name, name)) for name in ecotypes),
        *(("Pods", Subject(SubjectKind.POD, pod.name, f"{pod} pod")) for pod in visibility.pods(visitor)),
        *(
            (str(label.catalog), Subject(SubjectKind.TYPE, str(label.pk), label.name, label.species == ORCA))
            for label in labels
            if label.catalog and not label.parent_id
        ),
    ]
    return {subject.key: (group, subject) for group, subject in listed}
