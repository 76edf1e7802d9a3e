"""Addresses on a station's clock."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from annotations.core.errors import Refused
from annotations.recordings.deployments import visible_deployments
from annotations.recordings.models import Recording
from annotations.recordings.timeline import Piece, Timeline, moment

OPENED_S = 30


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


def _annotator_url(piece: Piece, time: float) -> str:
    length_s = piece.end - piece.start
    start_s = min(max(time - piece.start, 0), max(length_s - OPENED_S / 6, 0))
    view = {"start": round(start_s, 3), "end": round(min(start_s + OPENED_S, length_s), 3), "channel": piece.channel}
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
