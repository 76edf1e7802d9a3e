"""Browsing and hearing encounters, and following new ones."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Q, TextField, Value, prefetch_related_objects
from django.db.models.functions import Concat
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import linebreaks
from django.views.decorators.csrf import ensure_csrf_cookie

from annotations.calls import visibility
from annotations.calls.models import Call
from annotations.core.dates import day_field
from annotations.core.errors import Conflict, Refused
from annotations.core.figures import JournalFigure
from annotations.core.refusals import ignoring_unusable_filters
from annotations.core.streams import attachment, table
from annotations.people.addresses import mail_address
from annotations.people.models import Level, Visitor
from annotations.people.rights import person, requires
from annotations.presence.encounters import subscriptions
from annotations.presence.encounters.evidence import Repertoires, in_words, listed
from annotations.presence.encounters.forms import EncounterForm
from annotations.presence.encounters.subscriptions import headline
from annotations.presence.encounters.tracks import Track, examples, tracks_of
from annotations.presence.forms import offer, refuse_errors, visible_places
from annotations.presence.hours.heard_calls import HeardCall
from annotations.presence.hours.places import COUNTED_BY_DATE, StationInCollection
from annotations.presence.hours.series import midnight
from annotations.presence.models import Encounter, EncounterQuerySet, Subscription, in_utc
from annotations.presence.outputs.figures import draw_tracks
from annotations.presence.records import PodChance
from annotations.recordings.changes import is_counting
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Collection, Segment
from annotations.recordings.models.segments import dated_within
from annotations.recordings.templatetags.lengths import offset
from annotations.vocabulary.species import ECOTYPES

PAGE_SIZE = 30
EXAMPLES = 18
MOST_PODS_SHOWN = 4
IN_FEED = 50


class EncounterChoice(forms.Form):
    station = forms.TypedChoiceField(coerce=int, required=False)
    collection = forms.TypedChoiceField(coerce=int, required=False, widget=forms.HiddenInput)
    pod = forms.ChoiceField(required=False)
    first = day_field("From")
    last = day_field("To")
    least = forms.IntegerField(required=False, min_value=1, max_value=10**9, label="Least calls")
    confirmed = forms.ChoiceField(required=False, label="Heard by", choices=[("", "Anybody"), ("true", "An expert")])

    def __init__(self, visitor: Visitor, query: QueryDict) -> None:
        super().__init__(query, label_suffix="")
        self.visitor, self.places = visitor, visible_places(visitor, with_undated=True)
        offer(self, "station", [("", "Any"), *((x.station.pk, x.station.name) for x in self.places)])
        offer(self, "collection", Collection.objects.visible_to(visitor).values_list("pk", "name"))
        offer(self, "pod", [("", "Any"), *((pod.name, pod.name) for pod in visibility.pods(visitor))])
        refuse_errors(self)

    def encounters(self) -> EncounterQuerySet:
        asked, found = self.cleaned_data, Encounter.objects.visible_to(self.visitor).present()
        found = found.filter(**{name: asked[name] for name in ("station", "collection") if asked[name]})
        if asked["pod"]:
            padded = Concat(Value(" "), "likely_pods", Value(" "), output_field=TextField())
            found = found.alias(padded=padded).filter(padded__contains=f" {asked['pod']} ")
        if asked["confirmed"]:
            found = found.confirmed()
        if asked["first"] or asked["last"]:
            found = found.filter(
                Q(*map(self._in_period, self.places), dated_within(asked["first"], asked["last"]), _connector=Q.OR)
            )
        return found.filter(calls__gte=asked["least"] or 0).for_display()

    def _in_period(self, place: StationInCollection) -> Q:
        """On its own station's calendar."""
        first, last, within = self.cleaned_data["first"], self.cleaned_data["last"], Q(**place.where)
        for lookup, day in (("ends_at__gte", first), ("starts_at__lt", last and last + timedelta(1))):
            within &= Q(**{lookup: moment(midnight(day, place.zone), place.zone)}) if day else Q()
        return within


@ignoring_unusable_filters
def encounters(request: HttpRequest) -> HttpResponse:
    choice, repertoires = EncounterChoice(request.user, request.GET), Repertoires()
    page = Paginator(choice.encounters().by_start(newest_first=True), PAGE_SIZE).get_page(request.GET.get("page"))
    _load_logs(page)
    rows = [(each, [share for share in repertoires.mix(each) if share.label][:3]) for each in page]
    context = {"choice": choice, "page": page, "rows": rows, "narrowed": any(choice.cleaned_data.values())}
    return render(request, "presence/encounters.html", context)


def _load_logs(found: Iterable[Encounter]) -> None:
    """Load in one query the segments that `Encounter.log_pods` reads. Ordinary files need none."""
    prefetch_related_objects([each.anchor for each in found if each.anchor and not each.anchor.is_plain], "segments")


def encounter_table(request: HttpRequest) -> HttpResponseBase:
    found = EncounterChoice(request.user, request.GET).encounters().by_start().prefetch_related("anchor__segments")
    return attachment("encounters.csv", table(_rows(found.iterator(2000), is_counting(request.user))))


def _rows(found: Iterable[Encounter], counting: bool) -> Iterator[list[Any]]:
    said = ["confirmed_pods", "ecotype", "notes"]
    logged = ["date", "log_pods", "file", "start_s", "duration_s"]
    heard = ["start", "end", "calls", "verified", "types", "pods"]
    yield ["id", "station", "collection", *heard, *said, "simulated", "still_counting", *logged]
    repertoires = Repertoires()
    for each in found:
        types = "; ".join(f"{share.name} {share.calls}" for share in repertoires.mix(each))
        pods = "; ".join(f"{pod} {chance:.2f}" for pod, chance in each.pod_chances)
        place = [each.pk, each.station and each.station.name, each.collection.name, *each.utc_span]
        yield [
            *place,
            each.calls,
            each.verified,
            types,
            pods,
            each.pods,
            each.ecotype,
            each.notes,
            each.collection.simulated,
            counting,
            *(each.start.iso_date, each.log_pods),
            *(each.anchor and each.anchor.name, round(each.anchor_s, 3), round(each.duration_s, 3)),
        ]


def _visible(request: HttpRequest, pk: int) -> Encounter:
    return get_object_or_404(Encounter.objects.visible_to(request.user).for_display(), pk=pk)


@ensure_csrf_cookie
def encounter(request: HttpRequest, pk: int) -> HttpResponse:
    shown = _visible(request, pk)
    if (successor := Encounter.objects.visible_to(request.user).standing_for(shown)) != shown:
        return redirect(successor)
    return _page(request, shown, EncounterForm(None, shown))


@requires(Level.EXPERT)
def curate(request: HttpRequest, pk: int) -> HttpResponse:
    shown = _visible(request, pk)
    if request.method != "POST":
        return redirect(shown)
    form = EncounterForm(request.POST.copy(), shown)
    try:
        if form.is_valid():
            form.save(person(request))
            messages.success(request, "The encounter is saved.")
            return redirect(shown)
    except Conflict as error:
        form.data["version"] = shown.version  # type: ignore[index]
        form.add_error(None, f"{error} What you typed is kept here. Save again to replace theirs.")
    except Refused as error:
        form.add_error(None, str(error))
    return _page(request, _visible(request, pk), form)


def _page(request: HttpRequest, shown: Encounter, form: EncounterForm) -> HttpResponse:
    repertoires, zone = Repertoires(), ZoneInfo(shown.zone_name)
    tracks, calls = tracks_of(shown, repertoires)
    heard = examples(calls, EXAMPLES)
    loaded = (
        Call.objects.visible_to(request.user).select_related("recording", "label").in_bulk([call.pk for call in heard])
    )
    repertoires.estimate(shown)
    start, end = shown.span
    clock = "%H:%M:%S" if end - start < 600 else "%H:%M" if end - start < 86_400 else "%d %b"

    def time_of(at: float, form: str) -> str:
        return f"{moment(at, zone):{form}}" if shown.is_on_timeline else offset(at)

    ticks = [time_of(at, clock) for at in (start, (start + end) / 2, end)]
    context = {
        "encounter": shown,
        "headline": headline(shown),
        "form": form,
        "ecotypes": ECOTYPES,
        "tracks": [(track.share, *_paths(track, start, end)) for track in tracks],
        "ticks": ticks,
        "verdict": shown.likely_pods and listed(shown.likely_pods.split()),
        "last_day": shown.ends_at.astimezone(zone).date() if shown.ends_at else shown.start.last_date,
        "in_presence": shown.station and (shown.is_on_timeline or shown.precision in COUNTED_BY_DATE),
        "logs": _logs(shown, calls),
        "reasons": list(repertoires.reasons(shown)),
        "guesses": [] if shown.pods else [(*x, in_words(x.chance)) for x in _chances(shown)],
        "examples": [(loaded[x.pk], x, time_of(x.start, "%H:%M:%S")) for x in heard if x.pk in loaded],
        "at": in_utc(start),
    }
    return render(request, "presence/encounter.html", context)


def _logs(shown: Encounter, calls: list[HeardCall]) -> list[Segment]:
    """The segments with its calls of which the log says something."""
    starts = {(call.recording, call.start_s) for call in calls} | {(shown.anchor_id, shown.first_call_s)}
    logged = Segment.objects.filter(recording__in={pk for pk, _ in starts}).exclude(log_pods="", log_notes="")
    return [x for x in logged if any(pk == x.recording_id and x.start_s <= at_s < x.end_s for pk, at_s in starts)]


def _chances(shown: Encounter) -> list[PodChance]:
    """The likeliest pods and, unless an expert has given the ecotype, other whales."""
    others = [] if shown.other_whales is None or shown.ecotype else [PodChance("Other whales", shown.other_whales)]
    return [*shown.pod_chances[:MOST_PODS_SHOWN], *others]


def _paths(track: Track, start: float, end: float) -> Iterator[str]:
    """Of the marks that are not verified and of those that are, in a box 1,000 wide."""
    for verified in (False, True):
        places = {
            round(1000 * (at - start) / (end - start or 1))
            for at, is_verified in track.marks
            if is_verified == verified
        }
        yield "".join(f"M{x} {0 if verified else 3}v{10 if verified else 4}" for x in sorted(places))


def encounter_figure(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    shown, repertoires = _visible(request, pk), Repertoires()
    zone, shares = ZoneInfo(shown.zone_name) if shown.is_on_timeline else None, repertoires.mix(shown)
    rows = [[x.name, " ".join(x.pods), x.calls, x.by_people, x.by_machine] for x in shares]
    return JournalFigure(
        f"encounter-{pk}",
        headline(shown),
        lambda figure: draw_tracks(figure, tracks_of(shown, repertoires)[0], zone),
        lambda: [["type", "used_by", "calls", "by_people", "by_machine"], *rows],
        (7.5, 1.6 + 0.25 * min(len(shares), 60)),
        shown.collection.simulated,
    ).response(request, suffix)


def feed(request: HttpRequest) -> HttpResponse:
    if (reader := subscriptions.reader_with(request.GET.get("key", ""))) is None:
        raise PermissionDenied("This feed has ended, as it does when its owner's password changes.")
    found = EncounterChoice(reader, request.GET).encounters().news().order_by("-found_at", "-pk")[:IN_FEED]
    atom = Atom1Feed(
        "Orchive: new encounters", request.build_absolute_uri(reverse("encounters")), "", author_name="Orchive"
    )
    for each in found:
        link = request.build_absolute_uri(each.get_absolute_url())
        summary = f"{each.calls:,} calls, {each.verified or 'none'} verified.\n\n{each.notes}"
        title, summary = (_printable(text) for text in (headline(each), summary))
        times = {"pubdate": each.found_at, "updateddate": each.edited_at or each.found_at}
        atom.add_item(title, link, linebreaks(summary, autoescape=True), unique_id=link, **times)  # type: ignore[arg-type]
    return HttpResponse(atom.writeString("utf-8"), atom.content_type, headers={"Cache-Control": "private"})


def _printable(text: str) -> str:
    """XML cannot hold control characters."""
    return "".join(each for each in text if each.isprintable() or each == "\n")


@requires(Level.ACCOUNT)
def subscribe(request: HttpRequest) -> HttpResponse:
    me = person(request)
    stations = {str(place.station.pk): place.station for place in visible_places(me)}
    address = mail_address(me) if settings.HAS_MAIL else ""
    if request.method == "POST":
        if "stop" in request.POST or not address:
            subscriptions.unsubscribe(me)
        elif (chosen := request.POST.get("station", "")) and chosen not in stations:
            raise Http404
        else:
            wishes = {"station": stations.get(chosen), "confirmed_only": request.POST.get("when") == "confirmed"}
            Subscription.objects.update_or_create(person=me, defaults=wishes)
        return redirect("subscribe")
    context = {
        "subscription": Subscription.objects.filter(person=me).first(),
        "stations": stations.values(),
        "has_mail": settings.HAS_MAIL,
        "address": address,
        "public_feed": request.build_absolute_uri(reverse("encounter-feed")),
        "key": subscriptions.feed_key(me),
    }
    return render(request, "presence/subscribe.html", context)
