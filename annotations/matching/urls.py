from django.urls import path

from annotations.matching import api

urlpatterns = [
    path("api/annotations/<uuid:uuid>/analysis/", api.Analysis.as_view(), name="annotation-analysis"),
    path("api/annotations/<uuid:uuid>/sound/<str:which>/", api.Sound.as_view(), name="annotation-sound"),
]
