"""A deployment's usable sound, as its page shows it, and the forms by which experts mark it."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from analysis.usable import Fault
from annotations.core.errors import Refused
from annotations.core.spans import within
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.deployments.forms import ClockTime
from annotations.recordings.deployments.timeline import SEAM_S, moment, pieces_of
from annotations.recordings.models import Deployment, MarkedSpan, UnusableSpan
from annotations.recordings.usable.period_marks import Period, mark_period, marks_on, period_of, remove_mark
from annotations.recordings.usable.spans import unusable_spans

MOST_SHOWN = 20
MARKED = "marked by an expert"
CAUSES: dict[str, str] = {
    Fault.SILENCE: "silence or dropouts",
    Fault.CLIPPING: "clipping",
    Fault.HUM: "only hum",
    Fault.SELF_NOISE: "only the recorder's own noise",
    Fault.LOW_RATE: "a sample rate under 4 kHz",
}


@dataclass
class UnusablePeriod:
    """Unusable time on one channel, which may run through many files. Its ends are in seconds since 1970."""

    channel: int
    start_s: float
    end_s: float
    causes: set[str]

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def cause(self) -> str:
        return "; ".join(sorted(self.causes))

    @property
    def start(self) -> datetime:
        return moment(self.start_s // 1)

    @property
    def end(self) -> datetime:
        return moment(-(-self.end_s // 1))


@dataclass
class ChannelTotals:
    usable_s: float = 0
    unusable_s: float = 0
    unmeasured_s: float = 0
    periods: list[UnusablePeriod] = field(default_factory=list)

    def add_period(self, period: UnusablePeriod) -> None:
        """Add the next period in order of time, joining it to the last if it goes on from that."""
        self.unusable_s += period.length_s
        if self.periods and period.start_s <= (last := self.periods[-1]).end_s + SEAM_S:
            last.end_s, last.causes = max(last.end_s, period.end_s), last.causes | period.causes
        else:
            self.periods.append(period)


def usable_sound(deployment: Deployment) -> dict[str, Any]:
    """Each channel's totals and the longest unusable periods, over the deployment's files that have a start."""
    links = deployment.channels.filter(recording__deleted=False, segment__starts_at__isnull=False)
    causes = defaultdict(list)
    held, fields = {"recording__in": links.values("recording")}, ("recording", "channel", "start_s", "end_s")
    for pk, channel, start_s, end_s, fault in UnusableSpan.objects.filter(**held).values_list(*fields, "fault"):
        causes[pk, channel].append((start_s, end_s, CAUSES[fault]))
    for pk, channel, start_s, end_s in MarkedSpan.objects.filter(**held, mark__usable=False).values_list(*fields):
        causes[pk, channel].append((start_s, end_s, MARKED))
    unusable = unusable_spans({pk for pk, _ in causes})
    channels: dict[int, ChannelTotals] = defaultdict(ChannelTotals)
    for piece, (end_s, measured) in pieces_of(
        links.order_by("segment__starts_at"), "segment__end_s", "recording__usable_measured"
    ):
        key, totals = (piece.recording, piece.channel), channels[piece.channel]
        rest_s = (end_s - piece.start_s) * piece.speed
        for from_s, to_s in within(unusable.get(key, ()), (piece.start_s, end_s)):
            why = {cause for first, last, cause in causes[key] if first < to_s and from_s < last}
            totals.add_period(UnusablePeriod(piece.channel, piece.clock.at(from_s), piece.clock.at(to_s), why))
            rest_s -= (to_s - from_s) * piece.speed
        totals.usable_s += rest_s * measured
        totals.unmeasured_s += rest_s * (not measured)
    periods = sorted((each for totals in channels.values() for each in totals.periods), key=lambda each: -each.length_s)
    return {
        "channels": sorted(channels.items()),
        "count": len(periods),
        "longest": sorted(periods[:MOST_SHOWN], key=lambda each: each.start_s),
    }


class MarkForm(forms.Form):
    """Marks a period as unusable, or as usable. Use it with the deployment's time zone active."""

    start = ClockTime("From")
    end = ClockTime("Until")
    usable = forms.TypedChoiceField(
        label="The sound is",
        choices=[("no", "unusable, and is left out of effort"), ("yes", "usable, whatever was measured")],
        coerce=lambda answer: answer == "yes",
    )
    channel = forms.IntegerField(required=False, min_value=1, max_value=1024, help_text="Empty for every channel.")
    reason = forms.CharField(max_length=200, required=False, help_text="Such as “on deck”. Only experts see it.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)  # type: ignore[misc]

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if not self.errors and not (start and end and start < end):
            raise forms.ValidationError("Give a start, and an end that comes after it.")


@requires(Level.EXPERT)
def marks(request: HttpRequest, pk: int) -> HttpResponse:
    """List a deployment's marks, and make one. The query may fill in the form."""
    deployment = get_object_or_404(visible_deployments(request.user), pk=pk)
    with timezone.override(deployment.zone):
        form = MarkForm(request.POST if request.method == "POST" else None, initial=request.GET.dict())
        if form.is_valid():
            given = form.cleaned_data
            period = Period(moment(given.pop("start").timestamp()), moment(given.pop("end").timestamp()))
            try:
                mark_period(deployment, period, author=person(request), **given)
            except Refused as error:
                form.add_error(None, str(error))
            else:
                messages.success(request, "The period is marked. Its hours are being counted again.")
                return redirect("deployment-marks", pk)
        page = Paginator(marks_on(deployment).select_related("author"), MOST_SHOWN).get_page(request.GET.get("page"))
        rows = [(mark, period_of(mark)) for mark in page]
        context = {"deployment": deployment, "form": form, "page": page, "rows": rows}
        return render(request, "recordings/period_marks.html", context)


@require_POST
@requires(Level.EXPERT)
def take_back_mark(request: HttpRequest, pk: int, mark_id: int) -> HttpResponse:
    remove_mark(get_object_or_404(visible_deployments(request.user), pk=pk), mark_id)
    messages.success(request, "The mark was taken back. Its hours are being counted again.")
    return redirect("deployment-marks", pk)
