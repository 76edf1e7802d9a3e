"""Views that go by a station's clock: opening the annotator at a time, and a deployment's long-term spectrogram."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control

from analysis.spectrogram.long_term import BAR_ROWS, ROWS
from annotations.core.errors import Refused
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.deployments.long_term_figure import long_term_figure
from annotations.recordings.deployments.timeline import Timeline, TimelineFile, moment
from annotations.recordings.media import long_term
from annotations.recordings.models import Deployment, Recording

OPENED_S = 30
LONGEST_VIEW_S = 3 * 366 * 86_400


def read_time(request: HttpRequest, name: str, zone: ZoneInfo) -> float:
    """Seconds since 1970, from an ISO time in the query. One without an offset is in `zone`."""
    # A plus that was not escaped arrives as a space.
    text = re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d(:?\d\d)?$)", r"\1+", request.GET.get(name, "").strip())
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = None
    if time is None or not 1900 <= time.year <= 2200:
        raise Refused(f"Give “{name}” as a time from 1900 to 2200, such as 2024-07-05T08:24:00Z.")
    return time.replace(tzinfo=time.tzinfo or zone).timestamp()


def _annotator_url(piece: TimelineFile, time: float) -> str:
    end_s = piece.clock.time_s(piece.end)
    start_s = max(min(piece.clock.time_s(time), end_s - OPENED_S / 6), piece.start_s)
    view = {"start": round(start_s, 3), "end": round(min(start_s + OPENED_S, end_s), 3), "channel": piece.channel}
    return reverse("annotator", args=[piece.recording], query=view)


def station_moment(request: HttpRequest, pk: int) -> HttpResponse:
    """Open the annotator at a clock time, in one `deployment` if that is given, or say that nothing was recorded."""
    there = list(visible_deployments(request.user).filter(station=pk).order_by("pk"))
    if not there:
        raise Http404
    chosen = [each for each in there if str(each.pk) == request.GET.get("deployment")]
    deployment = (chosen or there)[0]
    time = read_time(request, "at", deployment.zone)
    if chosen:
        timeline = Timeline(deployment=deployment.pk)
    else:
        timeline = Timeline(Recording.objects.visible_to(request.user), station=pk)
    if piece := timeline.at(time):
        return redirect(_annotator_url(piece, time))
    before, after = timeline.before(time), timeline.after(time)
    context = {
        "deployment": deployment,
        "at": moment(time),
        "before": before and {"at": moment(before.end), "url": _annotator_url(before, before.end - OPENED_S)},
        "after": after and {"at": moment(after.start), "url": _annotator_url(after, after.start)},
    }
    return render(request, "recordings/gap.html", context)


def deployment_timeline(request: HttpRequest, pk: int) -> HttpResponse:
    deployment = get_object_or_404(visible_deployments(request.user), pk=pk)
    bounds = Timeline(deployment=pk).bounds()
    asked = [read_time(request, name, deployment.zone) if request.GET.get(name) else None for name in ("from", "to")]
    data = bounds and {
        "first": bounds[0],
        "last": bounds[1],
        "from": asked[0],
        "to": asked[1],
        "longest": LONGEST_VIEW_S,
        "zone": deployment.zone.key,
        "highHz": long_term.high_hz_of(deployment),
        "rows": ROWS,
        "barRows": BAR_ROWS,
        "picture": reverse("deployment-spectrogram", args=[pk]),
        "marks": f"/api/presence/marks/?deployment={pk}",
        "moment": reverse("station-moment", args=[deployment.station_id], query={"deployment": pk}),
    }
    context = {"deployment": deployment, "data": data, "being_drawn": long_term.is_being_drawn(deployment)}
    return render(request, "recordings/timeline.html", context)


@cache_control(private=True, no_cache=True)
def deployment_spectrogram(request: HttpRequest, pk: int) -> HttpResponse:
    """A PNG from `from` to `to`, by default of all the deployment's sound, which is transparent where there is none."""
    from analysis.spectrogram.images import long_term_png  # It loads SciPy and Pillow.

    deployment = get_object_or_404(visible_deployments(request.user), pk=pk)
    (start, end), width = _viewed(request, deployment), request.GET.get("width", "1200")
    if not (re.fullmatch("[0-9]{1,4}", width) and 1 <= int(width) <= 4096):
        raise Refused("The width is from 1 to 4096.")
    return HttpResponse(long_term_png(long_term.view(deployment, start, end, int(width)).picture()), "image/png")


def timeline_figure(request: HttpRequest, pk: str, suffix: str) -> HttpResponseBase:
    deployment = get_object_or_404(visible_deployments(request.user), pk=pk)
    return long_term_figure(deployment, *_viewed(request, deployment)).response(request, suffix)


def _viewed(request: HttpRequest, deployment: Deployment) -> tuple[float, float]:
    """The times `from` and `to`, or else those of as much of the latest sound as a view holds."""
    if "from" in request.GET or "to" in request.GET:
        start, end = (read_time(request, name, deployment.zone) for name in ("from", "to"))
    else:
        start, end = Timeline(deployment=deployment.pk).bounds() or (0, 1)
        start = min(max(start, end - LONGEST_VIEW_S + 1), end - 1)
    if not 1 <= end - start <= LONGEST_VIEW_S + 1:
        raise Refused("A view spans from a second to three years.")
    return start, end
