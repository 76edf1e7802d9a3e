from django.urls import path

from annotations.matching.web import api, search_api, vectors_api, views

urlpatterns = [
    path("api/annotations/<uuid:uuid>/analysis/", api.Analysis.as_view(), name="annotation-analysis"),
    path("api/annotations/<uuid:uuid>/sound/<str:which>/", api.CallSoundView.as_view(), name="annotation-sound"),
    path("api/vectors/", vectors_api.VectorList.as_view(), name="vector-list"),
    path("search/", views.search, name="search"),
    path("api/searches/", search_api.Searches.as_view(), name="search-list"),
    path("api/searches/<uuid:uuid>/", search_api.Search.as_view(), name="search-detail"),
]
