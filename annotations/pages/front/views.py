from urllib.parse import parse_qsl, urlencode, urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.calls.models import Call
from annotations.pages.browsing.catalogs import all_exemplars
from annotations.pages.figures.totals import scope_of, visible_collections
from annotations.pages.front.calls_of_the_day import calls_of_the_day
from annotations.pages.front.last_heard import highlight_among, recent_encounters
from annotations.pages.front.pods import introduce_pods
from annotations.presence.encounters.subscriptions import headline
from annotations.recordings.media.unbroken import load_segments

LISTED_ENCOUNTERS, MORE_CALLS = 4, 6
LARGE_PICTURE = {"width": 960, "height": 560}


def front(request: HttpRequest) -> HttpResponse:
    scope = scope_of(visible_collections(request.user))
    encounters = recent_encounters(request.user, scope.collections)
    highlight = highlight_among(request.user, encounters)
    calls = calls_of_the_day(request.user, scope, all_exemplars(request.user))
    load_segments(call.recording for call in calls)
    featured = highlight.stretch if highlight else next(iter(calls), None)
    context = {
        "latest": next(iter(encounters), None),
        "last_confirmed": next((each for each in encounters if each.is_confirmed), None),
        "encounters": encounters[:LISTED_ENCOUNTERS],
        "highlight": highlight and highlight.encounter,
        "headline": highlight and headline(highlight.encounter),
        "call": featured,
        "picture": featured and _large_picture(featured),
        "pods": introduce_pods(calls),
        "more": calls[1 : 1 + MORE_CALLS],
    }
    return render(request, "pages/front.html", context)


def _large_picture(call: Call) -> str:
    address = urlsplit(call.picture_url)
    return address._replace(query=urlencode({**dict(parse_qsl(address.query)), **LARGE_PICTURE})).geturl()
