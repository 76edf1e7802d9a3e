"""The forms by which experts mark a deployment's sound as usable or not."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotations.core.errors import Refused
from annotations.people.models import Level
from annotations.people.rights import person, requires
from annotations.recordings.deployments.assignment import visible_deployments
from annotations.recordings.deployments.forms import ClockTime
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.usable.period_marks import Period, mark_period, marks_on, period_of, remove_mark

MOST_SHOWN = 20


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
