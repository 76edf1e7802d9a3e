"""Encounters, and their parts in each hour. Times that are numbers are seconds since 1970 in UTC."""

from datetime import timedelta
from typing import Any, Self
from zoneinfo import ZoneInfo

from django.db import models
from django.db.models import F, OuterRef, Q, Subquery
from django.db.models.functions import Cast, Coalesce
from django.urls import reverse
from django.utils import timezone

from analysis.population import Fit
from annotations.calls.models import LONGEST_NOTE, Attribution, blinded_recordings
from annotations.people.models import User, Visitor
from annotations.presence.models.hours import Placement, Timed, in_utc
from annotations.presence.records import CallKind, PodChance, StationSpan
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import ChannelStation, Collection, Recording, Station
from annotations.recordings.segments.starts import FileClock, Precision, Start
from annotations.vocabulary.models import LONGEST_LABEL_NAME

NEWS_FOR = timedelta(days=7)
TICK_S = 0.001
"""A call that starts at an expert's end, as an instant does, lies inside it."""


class CallSums(models.Model):
    """What some orca calls add up to, and where the first of them lies in its file."""

    calls = models.PositiveIntegerField(default=0)
    verified = models.PositiveIntegerField(default=0)
    types = models.JSONField(default=dict, help_text="By `CallKind.key`: people's, the machine's, its confidence.")
    unmatched = models.PositiveIntegerField(default=0, help_text="Clear calls that match no type of any catalog.")
    anchor = models.ForeignKey(Recording, models.SET_NULL, null=True, blank=True, related_name="+")
    anchor_channel = models.PositiveSmallIntegerField(default=1)
    anchor_s = models.FloatField(default=0, help_text="When it starts, from the start of that recording.")

    class Meta:
        abstract = True

    @property
    def fits(self) -> dict[CallKind, Fit]:
        """How many calls of each kind there are, and how sure the machine is of those that it typed."""
        return {CallKind.from_key(key): Fit(*numbers) for key, numbers in self.types.items()}

    def add_fit(self, kind: CallKind, more: Fit) -> None:
        """Add some calls of one kind to `types`. Does not save."""
        whole = Fit(*self.types.get(kind.key, ())) + more
        self.types[kind.key] = [whole.by_people, whole.by_machine, round(whole.confidence, 3)]


class EncounterQuerySet(models.QuerySet["Encounter"]):
    def visible_to(self, visitor: Visitor | None) -> Self:
        """Those that a visitor may see. One goes with its sound, even before a worker has followed a move."""
        if visitor is None:
            return self._left_by_blinding()
        collections = Collection.objects.visible_to(visitor)
        said = Q(recording=None) | Q(recording__collection__in=collections)
        heard = Q(anchor__collection__in=collections) & (Q(anchor__deleted=False) | Q(calls__gt=0))
        return self._left_by_blinding().filter(said, heard | Q(anchor=None, calls__gt=0), collection__in=collections)

    def _left_by_blinding(self) -> Self:
        """Those of which no expert has said anything about blinded sound, since that would unblind its campaign."""
        blinded = blinded_recordings()
        attributed = Attribution.objects.filter(recording__in=blinded).values("encounter")
        noted = Encounter.objects.filter(models.Exists(blinded)).exclude(notes="").on_blinded_sound()
        return self.exclude(Q(recording__in=blinded) | Q(pk__in=attributed) | Q(pk__in=noted))

    def on_blinded_sound(self) -> Self:
        """Those with calls in any recording of a blind campaign, be it not their first."""
        placed = Placement.objects.filter(
            recording__in=blinded_recordings(),
            station=OuterRef("station"),
            start__lte=OuterRef("end"),
            end__gte=OuterRef("start"),
        )
        on_timeline = models.Exists(Bout.objects.filter(models.Exists(placed), encounter=OuterRef("pk")))
        return self.filter(on_timeline | Q(first_s__isnull=False, anchor__in=blinded_recordings()))

    def present(self) -> Self:
        """One that has lost its calls keeps its row, and so its address."""
        return self.filter(Q(calls__gt=0) | Q(recording__deleted=False))

    def confirmed(self) -> Self:
        """Those in which an expert has verified a call, or whose pods an expert has given."""
        return self.filter(Q(verified__gt=0) | ~Q(pods=""))

    def confirmed_pods(self) -> set[str]:
        """The names of the pods that experts have given any of them."""
        return set(" ".join(self.exclude(pods="").values_list("pods", flat=True).distinct()).split())

    def news(self) -> Self:
        """Those that were found soon after they happened, and not in old audio."""
        return self.filter(ends_at__gte=F("found_at") - NEWS_FOR)

    def overlapping(self, start: float, end: float) -> Self:
        return self.filter(ends_at__gte=moment(start), starts_at__lte=moment(end))

    def fitting_best(self, start: float, end: float, *, in_file: bool = False) -> "Encounter | None":
        """The one that shares the most time with a span of the clock or, off the timeline, of a file."""
        found = self.filter(last_s__gte=start, first_s__lte=end) if in_file else self.overlapping(start, end)
        return max(found.order_by("pk"), key=lambda each: each.shared_s(start, end), default=None)

    def on_sound(self, recording: Recording, channel: int, start_s: float, end_s: float) -> "Encounter | None":
        """The one that shares the most with some of a channel, whether or not that is on a timeline."""
        segment = recording.segment_at(start_s)
        link = segment.links.get(channel)
        there = self.filter(station=link.station_id if link else None, collection=recording.collection_id)
        if clock := link and segment.clock:
            return there.fitting_best(clock.at(start_s) - TICK_S, clock.at(end_s) + TICK_S)
        span_s = max(start_s - TICK_S, segment.start_s), min(end_s + TICK_S, segment.end_s - TICK_S)
        return there.filter(anchor=recording).fitting_best(*span_s, in_file=True)

    def for_display(self) -> Self:
        return self.select_related("station", "collection", "anchor")

    def by_start(self, *, newest_first: bool = False) -> Self:
        """In order of their time or date, and the undated last."""
        start = Coalesce("starts_at", Cast("date", models.DateTimeField()))
        return self.order_by(models.OrderBy(start, newest_first, nulls_last=True), "pk")

    def with_anchors(self) -> Self:
        """Ready for `Encounter.whereabouts`."""
        return self.select_related("anchor").annotate(**anchor_place(Coalesce("anchor_call_s", "anchor_s")))

    def standing_for(self, encounter: "Encounter") -> "Encounter":
        """Itself or, if it has lost its calls, the one that has taken its place."""
        if self.present().filter(pk=encounter.pk).exists():
            return encounter
        lost, found = Encounter.objects.with_anchors().get(pk=encounter.pk), None
        if now := lost.whereabouts:
            found = (
                self.present().filter(station=now.station, collection=now.collection).fitting_best(now.start, now.end)
            )
        in_file = self.present().filter(anchor=lost.anchor_id)
        return found or in_file.fitting_best(*lost.span_in_file, in_file=True) or encounter


def anchor_place(time_s: Any) -> dict[str, Any]:
    """Annotations with the station and the clock that a time in a row's anchor has now, for `anchor_clock`."""
    links = ChannelStation.objects.holding(OuterRef("anchor"), OuterRef("anchor_channel"), OuterRef("anchor_time_s"))
    fields = {"station": "station", **{name: f"segment__{name}" for name in ("starts_at", "start_s", "speed")}}
    return {"anchor_time_s": time_s} | {f"anchor_{name}": Subquery(links.values(x)[:1]) for name, x in fields.items()}


def anchor_clock(row: Any) -> float | None:
    """When the time in a row's anchor is now, if that is on a station's timeline."""
    if row.anchor_starts_at is None:
        return None
    return FileClock(row.anchor_starts_at.timestamp(), row.anchor_start_s, row.anchor_speed).at(row.anchor_time_s)


class Encounter(CallSums):
    """Orca calls with no long silence. `annotations.presence.refresh` keeps all but an expert's part.

    Most lie on a station's timeline. One that lacks a time or a station lies within one segment of its `anchor`.
    """

    is_recounted = True

    station = models.ForeignKey(Station, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    starts_at = models.DateTimeField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True)
    anchor_call_s = models.FloatField(null=True, blank=True, help_text="Its first call's start, in the anchor.")

    # Only off the timeline.
    first_s = models.FloatField(null=True, blank=True, help_text="Its bounds in the anchor.")
    last_s = models.FloatField(null=True, blank=True)
    speed = models.FloatField(default=1)
    gap_s = models.FloatField(null=True, blank=True, help_text="The silence that ended one when it was made.")
    date = models.DateField(null=True, blank=True)
    precision = models.CharField(max_length=6, choices=Precision.choices, blank=True)

    other_whales = models.FloatField(null=True, blank=True, help_text="The chance that they are of no catalog.")
    likely_ecotype = models.CharField(
        max_length=LONGEST_LABEL_NAME, blank=True, help_text="An expert's, or else the one that the calls make likely."
    )
    guesses = models.JSONField(default=list, help_text="Each pod with its probability, the likeliest first.")
    likely_pods = models.TextField(blank=True, help_text="Those confirmed, or else those that the calls make likely.")
    found_at = models.DateTimeField(default=timezone.now)
    announced_at = models.DateTimeField(null=True, blank=True)
    confirmation_announced_at = models.DateTimeField(null=True, blank=True)

    # What an expert said. It is held to a recording, so that it follows a corrected clock or station.
    recording = models.ForeignKey(Recording, models.SET_NULL, null=True, blank=True, related_name="+")
    channel = models.PositiveSmallIntegerField(default=1)
    start_s = models.FloatField(default=0, help_text="From the start of that recording.")
    end_s = models.FloatField(default=0)
    held_s = models.FloatField(null=True, blank=True, help_text="A time in the segment whose clock those two follow.")
    fixed_start = models.BooleanField(default=False, help_text="Otherwise it grows with new calls.")
    fixed_end = models.BooleanField(default=False)
    pods = models.TextField(blank=True, help_text="With spaces between them.")
    ecotype = models.CharField(max_length=LONGEST_LABEL_NAME, blank=True)
    notes = models.TextField(blank=True, max_length=LONGEST_NOTE)
    version = models.PositiveIntegerField(default=0)
    editor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    edited_at = models.DateTimeField(null=True, blank=True)

    objects = EncounterQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["station", "collection", "ends_at"]),
            models.Index(fields=["-starts_at"]),
            models.Index(fields=["id"], condition=Q(announced_at=None), name="unannounced_encounters"),
        ]

    def __str__(self) -> str:
        return f"encounter {self.place_in_words}"

    def get_absolute_url(self) -> str:
        return reverse("encounter", args=[self.pk])

    @property
    def is_confirmed(self) -> bool:
        return bool(self.verified or self.pods)

    @property
    def is_on_timeline(self) -> bool:
        return self.first_s is None

    @property
    def span(self) -> tuple[float, float]:
        """Its bounds on the clock or, off the timeline, in its file."""
        if self.is_on_timeline and self.starts_at and self.ends_at:
            return self.starts_at.timestamp(), self.ends_at.timestamp()
        return self.first_s or 0, self.last_s or 0

    @property
    def span_in_file(self) -> tuple[float, float]:
        """About where it lies in its anchor, past whose end it may go on."""
        return self.anchor_s, self.anchor_s + self.span[1] - self.span[0]

    def shared_s(self, start: float, end: float) -> float:
        """The time that it shares with a span like its own. Negative where they are apart."""
        return min(self.span[1], end) - max(self.span[0], start)

    @property
    def duration_s(self) -> float:
        return round((self.span[1] - self.span[0]) * self.speed, 6)

    @property
    def zone_name(self) -> str:
        return (self.station and self.station.time_zone) or self.collection.time_zone

    @property
    def start(self) -> Start:
        """When it began, as exactly as that is known."""
        if self.starts_at:
            return Start.at(self.starts_at.astimezone(ZoneInfo(self.zone_name)))
        return Start.on(self.date, self.precision) if self.date else Start()

    @property
    def utc_span(self) -> tuple[str | None, str | None]:
        first, last = (in_utc(each.timestamp()) if each else None for each in (self.starts_at, self.ends_at))
        return first, last

    @property
    def place_in_words(self) -> str:
        return f"at {self.station}" if self.station_id else f"in {self.anchor}"

    @property
    def first_call_s(self) -> float:
        """A time in its anchor that lies in the segment where it begins."""
        return self.anchor_s if self.anchor_call_s is None else self.anchor_call_s

    @property
    def log_pods(self) -> str:
        """The pods that the log gives where it begins. They are nobody's verdict."""
        anchor = self.anchor
        return anchor.segment_at(self.first_call_s).log_pods if anchor and not anchor.is_plain else ""

    @property
    def pod_chances(self) -> list[PodChance]:
        """The pods that an expert confirmed, or else the estimate, the likeliest first."""
        return [PodChance(pod, 1.0) for pod in self.pods.split()] or [PodChance(*each) for each in self.guesses]

    @property
    def whereabouts(self) -> StationSpan | None:
        """Where on a timeline its sound lies now, which a corrected clock or station changes before it is counted."""
        anchor, call_at = self.anchor, anchor_clock(self)
        if anchor and call_at is not None and not anchor.deleted:
            start = call_at + self.anchor_s - self.first_call_s
            start = self.span[0] if abs(start - self.span[0]) < 5e-4 else start
            return StationSpan(vars(self)["anchor_station"], anchor.collection_id, start, start + self.duration_s)
        return self.stored_place

    @property
    def stored_place(self) -> StationSpan | None:
        """Where on a timeline it was last counted."""
        if self.station_id and self.is_on_timeline:
            return StationSpan(self.station_id, self.collection_id, *self.span)
        return None


class Bout(Timed, CallSums):
    """The part of an encounter that lies in one hour, so that one which goes on for weeks is still quick to add up."""

    derived = True

    start = models.FloatField()
    end = models.FloatField()
    named = models.PositiveIntegerField(default=0, help_text="The calls whose boxes name their pods.")
    gap_s = models.FloatField(help_text="The silence that ended a bout when this one was made.")
    encounter = models.ForeignKey(Encounter, models.SET_NULL, null=True, blank=True, related_name="bouts")

    class Meta:
        indexes = [models.Index(fields=["station", "collection", "hour"])]

    def __str__(self) -> str:
        return f"{self.calls} calls"


class Subscription(models.Model):
    """A person's wish to be mailed about new encounters."""

    person = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="subscription")
    station = models.ForeignKey(Station, models.CASCADE, null=True, blank=True, related_name="+")
    confirmed_only = models.BooleanField(default=False, db_default=False, help_text="Told when one is confirmed.")

    def __str__(self) -> str:
        return f"subscription of {self.person}"
