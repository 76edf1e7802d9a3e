from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from annotations.game.models import Player
from annotations.game.serializers import PlayerSerializer
from annotations.people.models import User


@require_safe
@ensure_csrf_cookie
def game(request: HttpRequest) -> HttpResponse:
    if not isinstance(request.user, User):
        return render(request, "game/invitation.html")
    player = Player.objects.filter(person=request.user).first() or Player(person=request.user)
    return render(request, "game/game.html", {"player": PlayerSerializer(player).data})


@require_safe
def service_worker(request: HttpRequest) -> HttpResponse:
    """Not a static file, because a service worker controls only the addresses beneath its own."""
    return render(request, "game/service-worker.js", content_type="text/javascript")
