from django.urls import path

from annotations.game import api, views

urlpatterns = [
    path("game/", views.game, name="game"),
    path("game/service-worker.js", views.service_worker, name="game-service-worker"),
    path("api/game/rounds/", api.Rounds.as_view(), name="game-rounds"),
    path("api/game/rounds/<uuid:uuid>/answer/", api.Answer.as_view(), name="game-answer"),
    path("api/game/practice/", api.Practice.as_view(), name="game-practice"),
    path("api/game/player/", api.Me.as_view(), name="game-player"),
    path("api/game/standings/", api.Standings.as_view(), name="game-standings"),
]
