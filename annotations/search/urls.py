from django.urls import path

from annotations.search import api, views

urlpatterns = [
    path("search/", views.search, name="search"),
    path("api/searches/", api.Searches.as_view(), name="search-list"),
    path("api/searches/<uuid:uuid>/", api.Search.as_view(), name="search-detail"),
]
