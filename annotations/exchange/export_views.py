"""Exports, by API and by page."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, generics
from rest_framework.request import Request

from annotations.calls.choices import Status
from annotations.calls.filters import CallFilter, check_conditions
from annotations.calls.lab_fields import FILTER_HELP
from annotations.calls.models import Box
from annotations.exchange.exporting.export import Export
from annotations.exchange.exporting.formats import CSV, FORMATS, TEXT, ZIP, download
from annotations.matching.requests import request_traces
from annotations.people.models import Level, Visitor
from annotations.people.rights import requires
from annotations.recordings.models import Collection
from annotations.vocabulary.models import Label

MOST_COUNTED = 10_000


def asked_for(request: HttpRequest | Request) -> Export:
    proposals, boxes = (request.GET.get(name, "").lower() in ("true", "1", "on") for name in ("proposals", "boxes"))
    return Export(request.user, request.GET, proposals, boxes)


class ExportFile(generics.GenericAPIView[Box]):
    # A whole archive is minutes of work, which the public should not be able to order without limit.
    read_level = Level.ACCOUNT
    queryset = Box.objects.none()
    filterset_class = CallFilter

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(
        filters=True,
        parameters=[
            OpenApiParameter("form", str, "path", enum=list(FORMATS)),
            OpenApiParameter("proposals", bool, description="Add the detector's likely proposals, marked as such."),
            OpenApiParameter("boxes", bool, description="A row for each person's box, in place of one for each call."),
        ],
        responses={(200, media_type): OpenApiTypes.BINARY for media_type in (CSV, TEXT, ZIP)},
    )
    def get(self, request: Request, form: str) -> HttpResponseBase:
        """The calls that the filters pick, as a streamed file. Rejected ones come only with `status`."""
        if form not in FORMATS:
            raise exceptions.NotFound(f"The formats are {', '.join(FORMATS)}.")
        file = download(asked_for(request), form)
        headers = {
            "Content-Disposition": content_disposition_header(True, file.name),
            "Cache-Control": "private, no-store",
        }
        return StreamingHttpResponse(file.chunks, content_type=file.media_type, headers=headers)


class FilterForm(forms.Form):
    collection = forms.ModelChoiceField(Collection.objects.none(), required=False, empty_label="All")
    year = forms.IntegerField(required=False, min_value=1, max_value=9999)
    label = forms.ModelChoiceField(Label.objects.none(), required=False, empty_label="All")
    pod = forms.CharField(required=False, label="Pod or matriline")
    species = forms.CharField(required=False)
    ecotype = forms.CharField(required=False)
    field = forms.CharField(
        required=False, label="Your own fields", validators=[check_conditions], help_text=FILTER_HELP
    )
    status = forms.ChoiceField(choices=[("", "All but rejected"), *Status.choices], required=False)
    author = forms.CharField(required=False)
    recording = forms.IntegerField(required=False, label="Recording ID", min_value=1, max_value=2**63 - 1)
    proposals = forms.BooleanField(required=False, label="Add the detector's proposals")
    boxes = forms.BooleanField(required=False, label="A row for each person's box, not for each call")

    def __init__(self, visitor: Visitor, data: Any) -> None:
        super().__init__(data, label_suffix="")
        cast("forms.ModelChoiceField[Any]", self.fields["collection"]).queryset = Collection.objects.visible_to(visitor)
        cast("forms.ModelChoiceField[Any]", self.fields["label"]).queryset = Label.objects.visible_to(visitor)


@requires(Level.ACCOUNT)
def export_page(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.user, request.GET)
    context: dict[str, Any] = {"form": form, "formats": FORMATS.items(), "most": MOST_COUNTED}
    if form.is_valid():
        export = asked_for(request)
        context |= {
            "calls": export.picked[:MOST_COUNTED].count(),
            "proposals": export.proposed[:MOST_COUNTED].count() if export.proposals else 0,
            "stretches": export.stretches[:MOST_COUNTED].count(),
            "unmeasured": export.unmeasured()[:MOST_COUNTED].count(),
        }
    return render(request, "exchange/export.html", context)


@require_POST
@requires(Level.EXPERT)
def measure(request: HttpRequest) -> HttpResponse:
    ids = list(asked_for(request).unmeasured().order_by("recording", "pk").values_list("pk", flat=True))
    request_traces(ids)
    measuring = f"The workers are measuring {len(ids):,} call{pluralize(len(ids))}."
    messages.success(request, f"{measuring} Reload this page to see how many are left.")
    return redirect(f"/export/?{request.GET.urlencode()}")
