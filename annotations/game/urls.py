from django.urls import path

from annotations.game import api, views

urlpatterns = [
    path("game/", views.game, name="game"),
    path("game/service-worker.js", views.service_worker, name="game-service-worker"),
    path("api/game/rounds/", api.Rounds.as_view(), name="game-rounds"),
    path("api/game/rounds/<uuid:uuid>/answer/", api.Answer.as_view(), name="game-answer"),
    path("api/game/practice/", api.PracticeRound.as_view(), name="game-practice"),
    path("drill/", views.drill, name="drill"),
    path("api/game/drill/", api.DrillRound.as_view(), name="game-drill"),
    path("api/game/player/", api.PlayerView.as_view(), name="game-player"),
    path("api/game/standings/", api.Standings.as_view(), name="game-standings"),
]
