"""The site's root: the front page for a visitor, and a desk for whoever is signed in."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotations.core.prepared import prepared
from annotations.pages.desk import desk_of
from annotations.pages.figures.totals import ArchiveTotals, scope_of, visible_collections
from annotations.pages.front.views import front
from annotations.people.models import User, Visitor
from annotations.vocabulary.models import Catalog


def home(request: HttpRequest) -> HttpResponse:
    if not isinstance(request.user, User):
        return front(request)
    scope = scope_of(visible_collections(request.user))
    context = {
        "scope": scope,
        "totals": ArchiveTotals.of(scope.collection_years),
        "has_recordings": scope.collection_years and not scope.simulated,
        "has_catalog": bool(_a_real_catalog(request.user)),
    }
    return render(request, "pages/home.html", context | desk_of(request.user))


@prepared
def _a_real_catalog(visitor: Visitor) -> QuerySet[Catalog]:
    return Catalog.objects.visible_to(visitor).filter(simulated=False)[:1]
