"""What a request asks about: a station, its collections, a subject and some days."""

from datetime import UTC, date, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, prefetch_related_objects
from django.http import Http404, QueryDict
from django.utils import timezone

from annotations.calls import visibility
from annotations.core.dates import PERIOD, check_period, day_field
from annotations.core.errors import UnusableFilter
from annotations.people.models import Visitor
from annotations.presence.hours.doubtful import doubtful_hours
from annotations.presence.hours.extents import Extent, extents
from annotations.presence.hours.pending import all_pending_channels
from annotations.presence.hours.places import StationInCollection, detected_by
from annotations.presence.hours.series import Series, merged, midnight, stored_dates, stored_hours
from annotations.presence.models import Encounter, Hour
from annotations.presence.noise.levels import BANDS, Band, Noise
from annotations.presence.records import ORCAS, Subject, SubjectKind
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Collection, Station
from annotations.vocabulary.models import Catalog, Label
from annotations.vocabulary.species import ORCA

USUAL_HOURS = 366 * 24
"""The most hours with sound that a period holds unasked."""
MOST_STATIONS = 8
MOST_DAYS = 3660


def visible_places(visitor: Visitor, *, with_undated: bool = False) -> list[StationInCollection]:
    """Those with dated sound or, `with_undated`, with any encounter. Real ones come first."""
    there = {"station": OuterRef("station"), "collection": OuterRef("collection")}
    pending = all_pending_channels().values_list("station", "recording__collection").distinct()
    heard = Q(Exists(Hour.objects.filter(**there)))
    if with_undated:
        heard |= Q(Exists(Encounter.objects.filter(**there, calls__gt=0)))
    waiting, deployments = (
        set(pending),
        visible_deployments(visitor).annotate(heard=ExpressionWrapper(heard, BooleanField())),
    )
    counted = {
        StationInCollection(each.station, each.collection)
        for each in deployments
        if each.heard or (each.station_id, each.collection_id) in waiting
    }
    return sorted(counted, key=lambda place: (place.collection.simulated, place.station.name, place.collection.name))


def offer(form: forms.Form, name: str, choices: Any) -> None:
    form.fields[name].choices = list(dict.fromkeys(choices))  # type: ignore[attr-defined]


def refuse_errors(form: forms.Form) -> None:
    """Refuse errors and a backwards period. A station or collection that is out of sight is one that is not there."""
    if form.errors.keys() & {"station", "collection", "also"}:
        raise Http404
    if form.errors:
        faults = (f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
        raise UnusableFilter(" ".join(faults), form.errors)
    check_period(form.cleaned_data["first"], form.cleaned_data["last"])


class PresenceChoice(forms.Form):
    station = forms.TypedChoiceField(coerce=int, required=False)
    collection = forms.TypedChoiceField(coerce=int, required=False)
    of = forms.ChoiceField(required=False, label="Presence of")
    first = day_field("From")
    last = day_field("To")
    band = forms.ChoiceField(required=False, label="Noise in", choices=[(key, x.name) for key, x in BANDS.items()])
    also = forms.TypedMultipleChoiceField(coerce=int, required=False, widget=forms.MultipleHiddenInput)

    def __init__(self, visitor: Visitor, query: QueryDict) -> None:
        super().__init__(query, label_suffix="")
        self.visitor, self.offered = visitor, visible_places(visitor)
        collections = list(dict.fromkeys(place.collection for place in self.offered))
        self._subjects = _subjects(visitor, collections)
        offer(self, "station", ((place.station.pk, place.station.name) for place in self.offered))
        offer(self, "also", ((place.station.pk, place.station.name) for place in self.offered))
        offer(self, "collection", [("", "Any"), *((each.pk, each.name) for each in collections)])
        groups = groupby(self._subjects.values(), lambda pair: pair[0])
        offer(self, "of", ((group, tuple((x.key, x.name) for _, x in pairs)) for group, pairs in groups))
        if len(collections) < 2:
            self.fields["collection"].widget = forms.HiddenInput()
        refuse_errors(self)

    @cached_property
    def stations(self) -> dict[int, list[StationInCollection]]:
        """The places in the chosen collections, by station. Simulated sound is never added to real."""
        found: dict[int, list[StationInCollection]] = {}
        for place in (x for x in self.offered if self.cleaned_data["collection"] in ("", x.collection.pk)):
            own = found.setdefault(place.station.pk, [])
            own += [place] * (not own or own[0].collection.simulated == place.collection.simulated)
        return found

    @property
    def places(self) -> list[StationInCollection]:
        """The chosen station's, or else the first's."""
        return self.stations.get(self.cleaned_data["station"] or next(iter(self.stations), 0), [])

    @property
    def others(self) -> list[Station]:
        """The stations that can be shown beside the chosen one."""
        simulated = self.places[0].collection.simulated
        alike = (first.station for first, *_ in self.stations.values() if first.collection.simulated == simulated)
        return [station for station in alike if station != self.chosen_station]

    @cached_property
    def compared(self) -> list[list[StationInCollection]]:
        """The places of the chosen station, and of each that was asked for beside it."""
        beside = [self.stations[station.pk] for station in self.others if station.pk in self.cleaned_data["also"]]
        if len(beside) >= MOST_STATIONS:
            raise UnusableFilter(f"A figure holds up to {MOST_STATIONS} stations.", ["also"])
        return [self.places, *beside]

    @property
    def noise_band(self) -> Band:
        return BANDS[self.cleaned_data["band"]]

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
    def _extents(self) -> dict[int, Extent]:
        return extents([place for places in self.compared for place in places])

    @cached_property
    def extent(self) -> tuple[date, date]:
        """The first and last days with sound."""
        days = [day for each in self._extents.values() for day in each.days(self.zone)]
        return (min(days), max(days)) if days else (timezone.now().astimezone(self.zone).date(),) * 2

    def _sound_between(self, first: date, last: date) -> tuple[QuerySet[Any], list[date]]:
        """In some days: the counted hours, the latest first, and the known days with any other sound."""
        anywhere = Q(*(Q(**place.where) for places in self.compared for place in places), _connector=Q.OR)
        span = midnight(first, self.zone), midnight(last + timedelta(1), self.zone) - 1
        hours = Hour.objects.filter(anywhere, hour__range=span).order_by("-hour").values_list("hour", flat=True)
        return hours.distinct(), [
            x for each in self._extents.values() for x in each.days(self.zone) if first <= x <= last
        ]

    def _fitted_first(self, last: date) -> date:
        """The first day with sound in the ten years up to a day, or later if that would hold over a year of sound."""
        hours, days = self._sound_between(last - timedelta(MOST_DAYS - 1), last)
        if beyond := list(hours[USUAL_HOURS : USUAL_HOURS + 1]):
            last_left_out = moment(beyond[0], self.zone).date()
            hours, days = self._sound_between(last_left_out + timedelta(1), last)
        return min([*days, *(moment(hour, self.zone).date() for hour in hours.reverse()[:1])], default=last)

    @cached_property
    def earlier_day(self) -> date | None:
        """The last day with sound before the period."""
        if self.extent[0] >= self.days[0]:
            return None
        hours, days = self._sound_between(self.extent[0], self.days[0] - timedelta(1))
        return max([*days, *(moment(hour, self.zone).date() for hour in hours[:1])])

    @cached_property
    def days(self) -> tuple[date, date]:
        """The period. By default it fits the latest sound."""
        first, last = self.cleaned_data["first"], self.cleaned_data["last"]
        if first and not last:
            hours, days = self._sound_between(first, first + timedelta(MOST_DAYS - 1))
            last = max([*days, *(moment(hour, self.zone).date() for hour in hours[:1])], default=first)
        last = last or self.extent[1]
        first = first or self._fitted_first(last)
        if (last - first).days >= MOST_DAYS:
            raise UnusableFilter("A period can last at most ten years.", PERIOD)
        return first, last

    @property
    def span(self) -> tuple[int, int]:
        return midnight(self.days[0], self.zone), midnight(self.days[1] + timedelta(1), self.zone)

    @property
    def asked_span(self) -> tuple[float, float]:
        """The period with no end but those that were asked for."""
        first, last, zone = self.cleaned_data["first"], self.cleaned_data["last"], self.zone if self.places else UTC
        return midnight(first or date(1, 1, 2), zone), midnight((last or date(9999, 12, 29)) + timedelta(1), zone)

    def doubtful_hours(self, *, lowered: bool = False) -> QuerySet[Any, int]:
        """The starts of the chosen station's hours that wait for an expert, in any season unless one was asked for."""
        start, end = self.asked_span
        rows = doubtful_hours([place.collection for place in self.places], lowered=lowered)
        rows = rows.filter(station__in={place.station for place in self.places}, hour__gte=start, hour__lt=end)
        return rows.values_list("hour", flat=True).distinct().order_by("hour")

    def lowered_hours(self) -> QuerySet[Any, int]:
        """The starts of its hours that hold only lowered proposals."""
        return self.doubtful_hours(lowered=True)

    def series_at(self, places: list[StationInCollection]) -> Series:
        """One of the compared stations in the period, on its own clock."""
        (first, last), zone, periods = self.days, places[0].zone, self._extents[places[0].station.pk].periods
        span = midnight(first, zone), midnight(last + timedelta(1), zone)
        hours = merged([stored_hours(place, self.subject, *span) for place in places])
        within = [period for period, bounds in periods.items() if first <= bounds[0] and bounds[1] <= last]
        by_place = [stored_dates(place, self.subject, within) for place in places if within]
        return Series(hours, zone, first, last, {key: here for each in by_place for key, here in each.items()})

    @cached_property
    def series(self) -> Series:
        return self.series_at(self.places)

    @cached_property
    def noise(self) -> Noise:
        return Noise.stored(self.places, self.series.hours)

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
    catalogs = Catalog.objects.filter(pk__in=_applicable_catalogs(collections))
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


def _applicable_catalogs(collections: list[Collection]) -> set[int]:
    """The ids of those that apply to any of some collections. Collections with the same settings are asked once."""
    prefetch_related_objects(collections, "catalogs")
    unlike = {(x.simulated, x.private, x.no_catalog, frozenset(x.catalogs.all())): x for x in collections}
    return {catalog.pk for each in unlike.values() for catalog in each.applicable_catalogs()}
