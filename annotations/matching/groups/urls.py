from django.urls import path

from annotations.matching.groups import api, views

urlpatterns = [
    path("groups/", views.groups, name="groups"),
    path("api/collections/<int:pk>/groups/", api.GroupList.as_view(), name="group-list"),
    path("api/collections/<int:pk>/groups/map/", api.GroupMap.as_view(), name="group-map"),
    path("api/groups/calls/<int:pk>/", api.Point.as_view(), name="group-point"),
    path("api/groups/<uuid:uuid>/", api.GroupDetail.as_view(), name="group-detail"),
]
