"""The front page."""

from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from annotations.calls.models import Call
from annotations.core.prepared import prepared
from annotations.pages.browsing.catalogs import all_exemplars, one_of_each_type
from annotations.pages.browsing.filters import all_labels
from annotations.pages.desk import desk_of
from annotations.pages.figures.totals import ArchiveTotals, FigureScope, by_type, scope_of, visible_collections
from annotations.people.models import User, Visitor
from annotations.recordings.media.unbroken import load_segments
from annotations.vocabulary.models import Catalog

MORE_CALLS = 6
LARGE_PICTURE = {"width": 960, "height": 640}
WHALE_CLASSES = ("orca call", "variable call", "whistle")


def home(request: HttpRequest) -> HttpResponse:
    scope = scope_of(visible_collections(request.user))
    calls = _calls_of_the_day(request.user, scope)
    load_segments(call.recording for call in calls[: 1 + MORE_CALLS])
    context = {
        "scope": scope,
        "totals": ArchiveTotals.of(scope.collection_years),
        "call": calls[0] if calls else None,
        "picture": _large_picture(calls[0]) if calls else None,
        "more": calls[1 : 1 + MORE_CALLS],
        "has_recordings": scope.collection_years and not scope.simulated,
        "has_catalog": bool(_a_real_catalog(request.user)),
    }
    if isinstance(request.user, User):
        context |= desk_of(request.user)
    return render(request, "pages/home.html", context)


def _calls_of_the_day(visitor: Visitor, scope: FigureScope) -> list[Call]:
    """A call of each type, starting with another each day. A catalog's are the clearest, but any real call comes
    before a simulated one."""
    exemplars = all_exemplars(visitor)
    calls = one_of_each_type(_real(exemplars))
    if not calls:
        examples = _examples(visitor, scope)
        calls = _real(examples) or one_of_each_type(exemplars) or examples
    first = timezone.now().toordinal() % len(calls) if calls else 0
    return calls[first:] + calls[:first]


def _real(calls: Sequence[Call]) -> list[Call]:
    return [call for call in calls if not call.recording.collection.simulated]


def _examples(visitor: Visitor, scope: FigureScope) -> list[Call]:
    types = by_type(scope.collection_years, all_labels(visitor))
    ids = [sums.example for label, sums in types if label and (label.catalog_id or label.name in WHALE_CLASSES)]
    return _with_collections(visitor, ids)


@prepared
def _with_collections(visitor: Visitor, ids: list[int]) -> QuerySet[Call]:
    calls = Call.objects.visible_to(visitor).annotated().filter(pk__in=ids)
    return calls.select_related("recording__collection", "label").order_by("pk")


@prepared
def _a_real_catalog(visitor: Visitor) -> QuerySet[Catalog]:
    return Catalog.objects.visible_to(visitor).filter(simulated=False)[:1]


def _large_picture(call: Call) -> str:
    address = urlsplit(call.picture_url)
    return address._replace(query=urlencode({**dict(parse_qsl(address.query)), **LARGE_PICTURE})).geturl()
