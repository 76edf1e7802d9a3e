from django.urls import path

from annotations.threads import api, views

urlpatterns = [
    path("inbox/", views.inbox, name="inbox"),
    path("calls/<uuid:uuid>/thread/", views.thread, name="thread"),
    path("api/comments/", api.Comments.as_view(), name="comments"),
    path("api/comments/<uuid:uuid>/", api.RemoveComment.as_view(), name="comment"),
]
