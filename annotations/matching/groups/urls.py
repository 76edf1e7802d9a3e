from django.urls import path, re_path

from annotations.core.figures import SUFFIX
from annotations.matching.groups import api, views

urlpatterns = [
    path("groups/", views.groups, name="groups"),
    re_path(rf"^groups/(?P<pk>[0-9]{{1,18}})/map\.{SUFFIX}$", views.map_download, name="group-figure"),
    path("api/collections/<int:pk>/groups/", api.GroupList.as_view(), name="group-list"),
    path("api/collections/<int:pk>/groups/map/", api.GroupMap.as_view(), name="group-map"),
    path("api/groups/calls/<int:pk>/", api.Point.as_view(), name="group-point"),
    path("api/groups/<uuid:uuid>/", api.GroupDetail.as_view(), name="group-detail"),
]
