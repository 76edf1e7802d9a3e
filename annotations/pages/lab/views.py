from django.contrib import messages
from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.functional import SimpleLazyObject
from django.views.decorators.cache import cache_control

from annotations.core.prepared import prepared
from annotations.pages.lab.forms import LabForm
from annotations.pages.models import Lab
from annotations.people.models import Level
from annotations.people.rights import person, requires

YEAR_S = 365 * 86_400


def template_lab(request: HttpRequest) -> dict[str, object]:
    """`lab`, for templates."""
    return {"lab": SimpleLazyObject(_lab_for_heading)}


def _lab_for_heading() -> Lab:
    """The lab or, while the database is down, a nameless one, so that the manual and error pages still open."""
    try:
        return _the_lab()
    except (OperationalError, InterfaceError):
        return Lab()


def _the_lab() -> Lab:
    return next(iter(_stored()), None) or Lab()


@prepared
def _stored() -> QuerySet[Lab]:
    return Lab.objects.defer("logo")


@requires(Level.ADMIN)
def edit_lab(request: HttpRequest) -> HttpResponse:
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = LabForm(_the_lab(), person(request), *sent)
    if form.is_valid():
        form.save()
        messages.success(request, "Saved. This is the front page.")
        return redirect("front")
    return render(request, "pages/lab.html", {"form": form})


@cache_control(public=True, max_age=YEAR_S)
def logo(request: HttpRequest, logo_hash: str) -> HttpResponse:
    return HttpResponse(bytes(get_object_or_404(Lab, logo_hash=logo_hash).logo), "image/png")
