from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.calls import visibility
from annotations.matching.web.search_api import STATUSES, source_call
from annotations.recordings.models import Collection, Recording
from annotations.recordings.segments.years import other_years
from annotations.vocabulary.models import Catalog, Label


class SourceForm(forms.Form):
    call = forms.UUIDField(required=False)
    proposal = forms.UUIDField(required=False)


def search(request: HttpRequest) -> HttpResponse:
    form = SourceForm(request.GET)
    if not form.is_valid():
        raise Http404
    source = source_call(request.user, **form.cleaned_data)
    recordings = Recording.objects.visible_to(request.user).in_archive()
    is_simulated = source and source.recording.collection.simulated
    catalogs = (
        source.recording.collection.applicable_catalogs()
        if source and is_simulated
        else Catalog.objects.visible_to(request.user).filter(simulated=False)
    )
    years = {*recordings.values_list("year", flat=True).distinct(), *other_years(recordings)}
    collections = Collection.objects.visible_to(request.user).filter(clips_of=None, simulated=bool(is_simulated))
    stations = visibility.stations(request.user)
    context = {
        "source": source,
        "years": sorted(filter(None, years), reverse=True),
        "collections": collections,
        "stations": stations,
        "zones": {
            "collections": [(each.name, each.time_zone) for each in collections],
            "stations": [(each.name, each.time_zone) for each in stations],
        },
        "statuses": STATUSES.items(),
        "labels": Label.objects.usable_with(catalogs).order_by("catalog", "key"),
    }
    return render(request, "search/search.html", context)
