"""The presence page, and the way from a cell to its sound."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html, format_html_join

from annotations.calls.models import Call
from annotations.core.refusals import ignoring_unusable_filters
from annotations.people.models import Level
from annotations.people.rights import requires
from annotations.presence.forms import MOST_DAYS, PresenceChoice
from annotations.presence.hours.doubtful import doubtful_hours
from annotations.presence.hours.heard_calls import calls_in, likeliest
from annotations.presence.hours.places import HOUR_S
from annotations.presence.hours.series import UNRECORDED, Bin, HourState, midnight, total
from annotations.presence.hours.sounds import Sounds
from annotations.presence.outputs.charts import column_chart, level_chart
from annotations.presence.outputs.night import is_night
from annotations.presence.outputs.noise_figures import StationNoise
from annotations.presence.records import ORCAS
from annotations.recordings.models import Deployment, Recording
from annotations.recordings.segments.starts import Start

FIRST_VIEW_S = 30
MOST_ROWS = 40
"""The grid shows a longer period a month at a time."""
_WORDS = {state.value: state.label.lower() for state in HourState}


@ignoring_unusable_filters
def presence(request: HttpRequest) -> HttpResponse:
    choice = PresenceChoice(request.user, request.GET)
    context: dict[str, Any] = {"choice": choice}
    if choice.places:
        rates = choice.series.rates()
        recorded = [month for month, rate in rates["month"].items() if rate.recorded] or [*rates["month"]]
        month = next((each for each in recorded if f"{each:%Y-%m}" == request.GET.get("month")), recorded[-1])
        first, last = choice.days
        if (last - first).days >= MOST_ROWS:
            first, last = max(month, first), min((month + timedelta(31)).replace(day=1) - timedelta(1), last)
        position = choice.chosen_station.position_for(request.user)
        context |= {
            "whole": total(rates["month"].values()),
            "months": [(each, rates["month"][each]) for each in recorded] if (first, last) != choice.days else [],
            "month": month,
            "days": list(_rows(choice, first, last, position)),
            "dated": _dated_rows(choice, first, last),
            "deployment": Deployment.objects.filter(**choice.places[0].where).order_by("pk").last(),
            "can_show_all": (choice.extent[1] - choice.extent[0]).days < MOST_DAYS,
            "clock": range(24),
            "position": position,
            "states": HourState.choices,
            "charts": [column_chart(by, each) for by, each in rates.items()],
            "of_orcas": choice.subject == ORCAS,
            "shown": (first.isoformat(), last.isoformat()),
            "noise": (noise := StationNoise.of(choice)),
            "query": request.GET.urlencode(),
            "also": choice.cleaned_data["also"],
            "kept": [(name, value) for name, value in request.GET.items() if name != "also"],
        }
        if noise.comparable:
            context["level_chart"] = level_chart(choice.series.days, noise.daily_db)
            context["masking_chart"] = column_chart("level", noise.rates_by_level)
    return render(request, "presence/presence.html", context)


def _rows(
    choice: PresenceChoice, first: date, last: date, position: tuple[float, float] | None
) -> Iterator[tuple[date, str]]:
    """A template would take longer over a month's cells than all else on the page."""
    query = choice.data.copy()  # type: ignore[attr-defined]
    query["station"] = choice.chosen_station.pk
    kept = query.urlencode()
    noise = choice.noise.between(midnight(first, choice.zone), midnight(last + timedelta(1), choice.zone))
    levels = noise.in_words(choice.noise_band)
    for day, cells in choice.series.grid(first, last).items():
        yield (
            day,
            format_html_join(
                "", "{}", ([_cell(cells.get(hour, {}), hour, position, kept, levels)] for hour in range(24))
            ),
        )


def _dated_rows(choice: PresenceChoice, first: date, last: date) -> list[dict[str, Any]]:
    """The sound of some days that has no time, and so no cell in the grid."""
    starts = {key: Start.parse(key.period) for key in sorted(choice.series.dated)}
    shown = [key for key, start in starts.items() if start.date and first <= start.date <= last]
    recordings = Recording.objects.visible_to(choice.visitor).in_bulk({key.recording for key in shown})
    return [
        {"start": starts[key], "recording": recordings[key.recording], "from_s": key.from_s}
        | {"here": (here := choice.series.dated[key]), "words": _WORDS[here.state]}
        for key in shown
        if key.recording in recordings
    ]


def _cell(
    hours: dict[int, Bin], clock: int, position: tuple[float, float] | None, query: str, levels: dict[int, str]
) -> str:
    """One hour of the clock. Where that came twice, each has half of the cell."""
    if not hours:
        return format_html('<td title="{}"></td>', "The clocks skipped this hour")
    tag = "td" if len(hours) == 1 else "div"
    parts = format_html_join("", "{}", ([_hour(tag, *each, clock, position, query, levels)] for each in hours.items()))
    return parts if len(hours) == 1 else format_html('<td class="twice">{}</td>', parts)


def _hour(
    tag: str, hour: int, here: Bin, clock: int, position: tuple[float, float] | None, query: str, levels: dict[int, str]
) -> str:
    state, night = here.state, " night" if is_night(position, hour) else ""
    words = f"{clock:02}:00{', night' if night else ''}: {_WORDS[state]}"
    if state == UNRECORDED:
        return format_html('<{0} class="unrecorded{1}" title="{2}"></{0}>', tag, night, words)
    words += f"; {here.calls} call{'s' * (here.calls != 1)}" * bool(here.calls)
    words += f"; {here.recorded_s / 60:.3g} min recorded"
    words += f", {here.usable_s / 60:.3g} usable" * (here.usable_s < here.recorded_s - 1)
    words += f"; noise {levels[hour]}" if hour in levels else ""
    link = format_html('<a href="hour/{}/?{}#listen" title="{}" rel="nofollow"></a>', hour, query, words)
    return format_html('<{0} class="{1}{2}">{3}</{0}>', tag, state, night, link)


def open_hour(request: HttpRequest, hour: str) -> HttpResponse:
    """Go to an hour's likeliest call, or else to a box that nobody has named, or else to its first sound."""
    choice, start = PresenceChoice(request.user, request.GET), int(hour)
    sounds = sorted((x for place in choice.places for x in place.sounds(start, start + HOUR_S)), key=lambda x: x.start)
    if not sounds:
        raise Http404
    calls = likeliest(calls_in(sounds, start, start + HOUR_S))
    for subject in (choice.subject, ORCAS):
        for call in calls:
            if subject in call.subjects() and (
                found := Call.objects.visible_to(request.user).filter(pk=call.pk).first()
            ):
                return redirect(found)
    by_id = Sounds(sounds)
    for marked in (
        Call.objects.visible_to(request.user)
        .unidentified()
        .filter(recording__in=by_id)
        .order_by("recording", "start_s")
    ):
        sound = by_id.holding(marked.recording_id, marked.channel, marked.start_s)
        if sound and 0 <= sound.clock.at(marked.start_s) - start < HOUR_S:
            return redirect(marked)
    start_s = round(sounds[0].clock.time_s(max(start, sounds[0].start)), 3)
    view = f"start={start_s}&end={start_s + FIRST_VIEW_S}&channel={sounds[0].channels[0]}"
    return redirect(f"/recordings/{sounds[0].recording}/?{view}")


@requires(Level.EXPERT)
@ignoring_unusable_filters
def confirm(request: HttpRequest) -> HttpResponse:
    choice = PresenceChoice(request.user, request.GET)
    lowered = request.GET.get("lowered") == "true"
    doubtful, here = doubtful_hours({place.collection for place in choice.offered}), choice.places
    start, end = choice.asked_span
    # Another period or collection of this station is somewhere to go on to as well.
    shown = Q(*(Q(**place.where) for place in here), _connector=Q.OR) & Q(hour__gte=start, hour__lt=end)
    elsewhere = doubtful.exclude(shown) if here and not lowered else doubtful
    rest = set(elsewhere.values_list("station", "collection").distinct())
    others = (place.station for place in choice.offered if (place.station.pk, place.collection.pk) in rest)
    context = {"choice": choice, "others": list(dict.fromkeys(others)), "lowered": lowered}
    context["lowered_hours"] = 0 if lowered else choice.lowered_hours().count()
    return render(request, "presence/confirm.html", context)
