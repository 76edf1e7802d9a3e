from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from annotations.game.models import Player
from annotations.game.serializers import DrillSerializer, PlayerSerializer
from annotations.people.models import User
from annotations.vocabulary.models import Label

NO_PLAYER = {"score": 0, "streak": 0, "taught": True}
"""What a page is told of its player where nothing is recorded."""


@require_safe
@ensure_csrf_cookie
def game(request: HttpRequest) -> HttpResponse:
    if not isinstance(request.user, User):
        return render(request, "game/game.html", {"player": NO_PLAYER, "visiting": True})
    player = Player.objects.filter(person=request.user).first() or Player(person=request.user)
    return render(request, "game/game.html", {"player": PlayerSerializer(player).data})


@require_safe
def drill(request: HttpRequest) -> HttpResponse:
    """The game's practice, on chosen types and for anybody."""
    asked = DrillSerializer(data=request.GET)
    ids = asked.validated_data["type"] if asked.is_valid() else []
    types = list(Label.objects.visible_to(request.user).call_types().filter(pk__in=ids))
    if not types:
        messages.info(request, "Open a catalog, and tick from 1 to 60 call types to drill.")
        return redirect("catalogs")
    return render(request, "game/game.html", {"player": NO_PLAYER, "drilled": types})


@require_safe
def service_worker(request: HttpRequest) -> HttpResponse:
    """Serve the game's service worker. It is no static file, because it controls only the addresses beneath its own."""
    return render(request, "game/service-worker.js", content_type="text/javascript")
