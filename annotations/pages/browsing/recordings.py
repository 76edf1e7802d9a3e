"""Finding a recording: the list with its filters and calendar, and a tape that nobody has done."""

import re
from calendar import monthrange
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, DateTimeField, Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Cast, Coalesce, Concat
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotations.calls import visibility
from annotations.calls.filters import CallFilter
from annotations.calls.models import Call, Viewer
from annotations.core.errors import Refused
from annotations.core.prepared import prepared
from annotations.jobs.models import Job, Priority, stand_in
from annotations.jobs.sending import enqueue
from annotations.pages.browsing.days import Month, local_day, months_of
from annotations.pages.browsing.filters import LabelAndPodFilters, QuickSelect, likely_to_hold, year_field
from annotations.pages.figures.totals import TOUCHED, ArchiveTotals
from annotations.people.models import Level, Visitor, level_of
from annotations.people.rights import person, requires
from annotations.recordings.curation.bulk_edits import BulkForm, edit_recordings
from annotations.recordings.models import (
    ChannelStation,
    Recording,
    RecordingQuerySet,
    Segment,
    SegmentQuerySet,
    Station,
    load_stations,
)
from annotations.recordings.segments.starts import Precision
from annotations.recordings.segments.years import other_years
from annotations.text_search.search import Found, find_texts
from annotations.text_search.terms import words_of

PAGE_SIZE, TABLE_PAGE_SIZE = 24, 100
MOST_SORTED = 20_000
"""Of more recordings than this, the newest are first narrowed down by the index of starts."""
MOST_EDITED_WHILE_WAITING = 200
MOST_WORDS, MOST_TERMS = 6, 16
"""A word such as a file's name is several terms."""
HITS_PER_PAGE = 10
TAKEN_FOR = timedelta(minutes=30)
"""How long a tape counts as taken after somebody opened it. Taken tapes are handed out last."""

DATE_FIELDS = ("year", "month", "day", "undated")
UNTOUCHED = Q(tally=None) | Q(tally__total=0, tally__annotated_s=0)
IN_PROGRESS = TOUCHED & Q(tally__done=False)
UNDATED = Q(Exists(Segment.objects.undated().filter(recording=OuterRef("pk"))))
STATUSES = {
    "untouched": ("Untouched", UNTOUCHED),
    "in-progress": ("In progress", IN_PROGRESS),
    "done": ("Done", Q(tally__done=True)),
    "verified": ("With verified calls", Q(tally__verified__gt=0)),
    "unverified": ("With calls to verify", Q(tally__total__gt=F("tally__verified"))),
    "undated": ("With undated sound", UNDATED),
    "damaged": ("Damaged", ~Q(damage="")),
    "no-station": ("Without a station", ~Q(Exists(ChannelStation.objects.filter(recording=OuterRef("pk"))))),
}
_START = Coalesce("first_start", Cast("first__date", DateTimeField()))
ORDERS: dict[str, tuple[str, list[Any]]] = {
    "": ("Newest first", [F("year").desc(nulls_last=True), _START.desc(nulls_last=True), "-place"]),
    "oldest": ("Oldest first", [F("year").asc(nulls_last=True), _START.asc(nulls_last=True), "place"]),
    "name": ("Name", ["name"]),
    "annotations": ("Most annotations", [F("tally__total").desc(nulls_last=True)]),
    "calls": ("Most calls detected", [F("scan__calls").desc(nulls_last=True)]),
    "worked": ("Recently worked on", [F("tally__worked_at").desc(nulls_last=True)]),
    "added": ("Recently added", ["-pk"]),
    "longest": ("Longest", ["-duration_s"]),
}


@prepared
def _station_ids(visitor: Visitor) -> QuerySet[Station, tuple[str, int]]:
    return visibility.stations(visitor).values_list("name", "pk")


@prepared
def _for_list(ids: list[int]) -> RecordingQuerySet:
    return Recording.objects.filter(pk__in=ids).select_related("collection", "tally", "scan")


class RecordingFilters(LabelAndPodFilters):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Name, tape, notes or transcripts"}),
    )
    station = forms.ChoiceField(required=False)
    status = forms.ChoiceField(required=False)
    sort = forms.ChoiceField(
        required=False, choices=[(key, name) for key, (name, _) in ORDERS.items()], widget=QuickSelect
    )
    year = year_field(forms.HiddenInput)
    month = forms.IntegerField(required=False, min_value=1, max_value=12, widget=forms.HiddenInput)
    day = forms.IntegerField(required=False, min_value=1, max_value=31, widget=forms.HiddenInput)
    undated = forms.BooleanField(required=False, widget=forms.HiddenInput)
    view = forms.ChoiceField(required=False, choices=[("table", "")], widget=forms.HiddenInput)
    field_order = ["q", "collection", "station", "label", "pod", "status", "sort"]

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.visitor = request.user
        self.stations = dict(_station_ids(request.user))
        self.offer("station", zip(self.stations, self.stations, strict=True))
        self.offer("status", [(key, name) for key, (name, _) in STATUSES.items()])

    def clean_q(self) -> list[str]:
        words: list[str] = self.cleaned_data["q"].split()
        if len(words) > MOST_WORDS or len(words_of(" ".join(words))) > MOST_TERMS:
            raise forms.ValidationError(f"Search for at most {MOST_WORDS} words.")
        return words

    def _holding_calls(self, among: RecordingQuerySet) -> Q:
        """The condition for those of some recordings that hold a call with the chosen label and pod."""
        wanted = CallFilter({name: value for name, value in self.query().items() if name in ("label", "pod")})
        if not wanted.conditions:
            return Q()
        if len(wanted.conditions) == 1:
            return Q(pk__in=likely_to_hold(wanted, Recording.objects.all()).values("pk"))
        # The tallies cannot say whether it is one call that has both.
        likely = likely_to_hold(wanted, among).values_list("pk", flat=True)
        calls = wanted.pick(Call.objects.annotated().without_twins(), within=list(likely))
        return Q(pk__in=set(calls.values_list("recording", flat=True)))

    @cached_property
    def texts(self) -> Found:
        """The notes, transcripts and comments with the words searched for, on the recordings that pass the rest."""
        if "q" not in self.chosen:
            return Found([])
        within = None
        if self.chosen.keys() - {"q", "collection", "sort", "view"}:
            within = list(self._with_any_words.filter(self.of_chosen_date()).values_list("pk", flat=True))
        return find_texts(" ".join(self.chosen["q"]), self.visitor, self.collections, within)

    def of_any_date(self) -> RecordingQuerySet:
        if "q" not in self.chosen:
            return self._with_any_words.all()
        named = Q(*(Q(name__icontains=word) | Q(tape_side__icontains=word) for word in self.chosen["q"]))
        found = self._with_any_words.alias(tape_side=Concat("tape", "side"))
        return found.filter(named | Q(pk__in={hit.recording.pk for hit in self.texts.hits}))

    @cached_property
    def _with_any_words(self) -> RecordingQuerySet:
        chosen = self.chosen
        found = Recording.objects.filter(deleted=False, collection__in=self.collections)
        if "station" in chosen:
            links = ChannelStation.objects.filter(station=self.stations[chosen["station"]])
            found = found.filter(pk__in=links.values("recording"))
        found = found.filter(STATUSES[chosen["status"]][1]) if "status" in chosen else found
        return found.filter(self._holding_calls(found))

    def segments_known_to(self, *precisions: Precision) -> SegmentQuerySet:
        """The segments of the chosen year and station that are dated so exactly, each with its `local_date`."""
        found = Segment.objects.filter(precision__in=precisions).annotate(local_date=local_day(self.visible))
        if year := self.chosen.get("year"):
            found = found.within_days(date(year, 1, 1), date(year, 12, 31), self.visible)
        if "station" in self.chosen:
            found = found.filter(stations__station=self.stations[self.chosen["station"]])
        return found

    def of_chosen_date(self) -> Q:
        """The recordings with a segment that is known to be of the chosen year, month and day."""
        chosen = self.chosen
        wanted = Q(year__isnull=chosen["undated"]) if "undated" in chosen else Q()
        if "year" in chosen:
            of_cut_files = self.segments_known_to(*Precision).filter(recording__segments_version__gt=0)
            wanted &= Q(year=chosen["year"]) | Q(pk__in=of_cut_files.values("recording"))
        if parts := {f"local_date__{name}": chosen[name] for name in ("month", "day") if name in chosen}:
            known = self.segments_known_to(Precision.SECOND, Precision.DAY, *[Precision.MONTH] * ("day" not in chosen))
            if "year" in chosen and "month" in chosen:
                # Working out a local date is slow, so the index of starts first narrows them to the days in question.
                length = monthrange(chosen["year"], chosen["month"])[1]
                days = (min(chosen.get("day", usual), length) for usual in (1, length))
                first, last = (date(chosen["year"], chosen["month"], day) for day in days)
                known = known.within_days(first, last, self.visible)
            wanted &= Q(pk__in=known.filter(**parts).values("recording"))
        return wanted


def recordings(request: HttpRequest) -> HttpResponse:
    filters = RecordingFilters(request)
    years, real, simulated = _count(filters)
    order = [*ORDERS[filters.chosen.get("sort", "")][1], "pk"]
    # Only ids are sorted, which keeps the last page of a large archive nearly as quick as the first.
    found = filters.of_any_date().filter(filters.of_chosen_date())
    ids = found.with_start().order_by(*order).values_list("pk", flat=True)
    as_table = "view" in filters.chosen
    pages = Paginator(ids, TABLE_PAGE_SIZE if as_table else PAGE_SIZE)
    pages.count = real.recordings + simulated.recordings
    page = pages.get_page(request.GET.get("page"))
    if "sort" not in filters.chosen and pages.count > MOST_SORTED:
        page.object_list = ids.filter(_among_newest(found, page.end_index()))[page.start_index() - 1 : page.end_index()]
    loaded = {recording.pk: recording for recording in _for_list(list(page))}
    load_stations(shown := [loaded[pk] for pk in page])
    context = {
        "filters": filters,
        "narrowed": filters.chosen.keys() - {"sort", "view"},
        "as_table": as_table,
        "hits": Paginator(filters.texts.hits, HITS_PER_PAGE).get_page(request.GET.get("hits")),
        "page": page,
        "recordings": shown,
        "real": real,
        "simulated": simulated,
        "years": years,
        "months": _calendar(filters),
        "any_date": filters.query_prefix(without=DATE_FIELDS),
    }
    if as_table and level_of(request.user) >= Level.EXPERT:
        context["edit"] = BulkForm(None, person(request))
        context["newest"] = Recording.objects.order_by("pk").values_list("pk", flat=True).last()
        context["edits"] = _edit_jobs(request).order_by("-pk")[:3]
    return render(request, "pages/recordings.html", context)


def _among_newest(found: RecordingQuerySet, count: int) -> Q:
    """A condition that the newest `count` of some recordings meet, and few others, so that only those are sorted.

    The index of starts gives that many. Whatever comes before the last of them has a later year or no earlier start.
    """
    firsts = Segment.objects.filter(start_s=0)
    timed = firsts.filter(starts_at__isnull=False, recording__year__isnull=False, recording__in=found)
    newest_first = timed.order_by("-starts_at").values_list("starts_at", "recording__year")
    latest: list[Any] = list(newest_first[: min(count, MOST_SORTED)])
    if len(latest) < count:
        return Q()
    start, year = latest[-1][0], min(year for _, year in latest)
    later = firsts.filter(Q(starts_at__gte=start) | Q(date__gte=start.date() - timedelta(1)))
    of_later_years = Recording.objects.filter(year__gt=year).order_by().values("pk")
    return Q(pk__in=later.order_by().values("recording").union(of_later_years, all=True))


def _edit_jobs(request: HttpRequest) -> QuerySet[Job]:
    return Job.objects.of("recordings.edit_many").filter(owner=person(request))


@require_POST
@requires(Level.EXPERT)
def edit_many(request: HttpRequest) -> HttpResponse:
    """Change the ticked recordings, or all that pass the query's filters and were there when the page was shown."""
    filters, editor = RecordingFilters(request), person(request)
    back = redirect(reverse("recordings", query=filters.query()))
    if "all" in request.POST:
        chosen = filters.of_any_date().filter(filters.of_chosen_date(), pk__lte=max(_ids(request, "all"), default=0))
    else:
        chosen = Recording.objects.filter(collection__in=filters.visible, deleted=False, pk__in=_ids(request, "ids"))
    try:
        if filters.errors:
            raise Refused("One of the filters no longer applies.")
        if "all" in request.POST and filters.texts.has_more:
            raise Refused("The search found more than it lists. Narrow it, or tick the recordings.")
        changes = BulkForm(request.POST, editor).changes_for(chosen)
        if not (ids := list(chosen.order_by("pk").values_list("pk", flat=True))):
            raise Refused("No recording is selected, or none matches any longer.")
    except Refused as error:
        messages.error(request, f"Nothing was changed. {error}")
        return back
    if len(ids) > MOST_EDITED_WHILE_WAITING:
        enqueue("recordings.edit_many", Priority.SHORT, owner=editor, ids=ids, changes=changes)
        messages.info(request, f"{len(ids):,} recordings are being changed. That goes on without this page.")
    elif problems := edit_recordings(ids, editor, changes, stand_in()):
        more = f" And {len(problems) - 3} more." * (len(problems) > 3)
        messages.warning(request, f"Done, with exceptions. {' '.join(problems[:3])}{more}")
    else:
        messages.success(request, f"{len(ids)} recording{pluralize(len(ids))} updated.")
    return back


def _ids(request: HttpRequest, name: str) -> list[int]:
    return [int(pk) for pk in request.POST.getlist(name)[:TABLE_PAGE_SIZE] if re.fullmatch("[0-9]{1,18}", pk)]


def _count(filters: RecordingFilters) -> tuple[list[tuple[int | None, int]], ArchiveTotals, ArchiveTotals]:
    """Count, in one pass, each year's recordings whatever the chosen date, and the real and simulated ones found."""
    dated = filters.of_chosen_date()
    rows = filters.of_any_date().values_list("year", "collection").order_by()
    sums = rows.annotate(all=Count("pk"), found=Count("pk", filter=dated), s=Sum("duration_s", filter=dated, default=0))
    simulated = {collection.pk: collection.simulated for collection in filters.visible}
    years = other_years(filters.of_any_date())
    kinds: dict[bool, list[ArchiveTotals]] = {False: [], True: []}
    for year, collection, of_any_date, found, held_s in sums:
        years[year] += of_any_date
        kinds[simulated[collection]].append(ArchiveTotals(recordings=found, held_s=held_s))
    in_order = sorted(years.items(), key=lambda item: (item[0] is None, item[0]))
    return in_order, ArchiveTotals.of(kinds[False]), ArchiveTotals.of(kinds[True])


def _calendar(filters: RecordingFilters) -> list[Month]:
    if "year" not in filters.chosen:
        return []
    dated = filters.segments_known_to(Precision.SECOND, Precision.DAY).filter(recording__in=filters.of_any_date())
    days = dict(dated.order_by().values_list(F("local_date")).annotate(Count("recording", distinct=True)))
    return months_of(filters.chosen["year"], days, (filters.chosen.get("month"), filters.chosen.get("day")))


@never_cache
def next_recording(request: HttpRequest) -> HttpResponse:
    """Redirect to an unfinished recording that passes the list's filters.

    Those in which the detector hears calls come first. Otherwise it is picked at random, so that people who ask
    together get different tapes.
    """
    filters = RecordingFilters(request)
    found = filters.of_any_date().filter(filters.of_chosen_date())
    taken = Exists(Viewer.objects.filter(recording=OuterRef("pk"), seen_at__gte=timezone.now() - TAKEN_FOR))
    quiet = Q(scan=None) | Q(scan__calls=0)
    unfinished = found.filter(UNTOUCHED | IN_PROGRESS).alias(touched=~UNTOUCHED, taken=taken, quiet=quiet)
    in_order = unfinished.order_by("collection__simulated", "taken", "touched", "quiet", "?")
    best = in_order.values_list("pk", flat=True).first()
    if best is None:
        messages.info(request, "There is no unfinished recording here.")
        return redirect(reverse("recordings", query=filters.query()))
    return redirect("annotator", best)
