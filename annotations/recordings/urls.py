from django.urls import path

from annotations.recordings import api, delivery, timeline_views, uploads, views

urlpatterns = [
    path("api/recordings/", api.RecordingList.as_view(), name="recording-list"),
    path("api/recordings/<int:pk>/", api.RecordingDetail.as_view(), name="recording-detail"),
    path("api/recordings/<int:pk>/spectrogram/", delivery.Spectrogram.as_view(), name="recording-spectrogram"),
    path("api/recordings/<int:pk>/audio/", delivery.AudioView.as_view(), name="recording-audio"),
    path("api/collections/", api.CollectionList.as_view(), name="collection-list"),
    path("api/collections/<int:pk>/", api.CollectionDetail.as_view(), name="collection-detail"),
    path("api/uploads/", uploads.Uploads.as_view(), name="recording-upload"),
    path("collections/", views.collections, name="collections"),
    path("collections/new/", views.new_collection, name="new-collection"),
    path("collections/<int:pk>/", views.collection, name="collection"),
    path("collections/<int:pk>/settings/", views.collection_settings, name="collection-settings"),
    path("collections/<int:pk>/clock/", views.shift_clock, name="collection-clock"),
    path("collections/<int:pk>/starts/", views.offered_starts, name="collection-starts"),
    path("stations/<int:pk>/moment/", timeline_views.station_moment, name="station-moment"),
    path("upload/", views.upload, name="upload"),
    path("recordings/<int:pk>/settings/", views.recording_settings, name="recording-settings"),
    path("recordings/<int:pk>/move/", views.move, name="recording-move"),
    path("recordings/<int:pk>/delete/", views.set_deleted, {"deleted": True}, name="recording-delete"),
    path("recordings/<int:pk>/restore/", views.set_deleted, {"deleted": False}, name="recording-restore"),
]
