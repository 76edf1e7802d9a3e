from django.urls import path

from annotations.recordings import api, delivery, deployment_views, timeline_views, uploads, views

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
    path("collections/<int:pk>/unclaimed/", deployment_views.unclaimed_files, name="collection-unclaimed"),
    path("collections/<int:pk>/deployments/new/", deployment_views.new_deployment, name="new-deployment"),
    path("deployments/", deployment_views.deployments, name="deployments"),
    path("deployments/<int:pk>/", deployment_views.deployment, name="deployment"),
    path("deployments/<int:pk>/settings/", deployment_views.deployment_settings, name="deployment-settings"),
    path("deployments/<int:pk>/retry/", deployment_views.retry_refused, name="deployment-retry"),
    path("deployments/<int:pk>/delete/", deployment_views.delete_deployment, name="deployment-delete"),
    path("deployments/<int:pk>/timeline/", timeline_views.deployment_timeline, name="deployment-timeline"),
    path("deployments/<int:pk>/spectrogram/", timeline_views.deployment_spectrogram, name="deployment-spectrogram"),
    path("stations/<int:pk>/moment/", timeline_views.station_moment, name="station-moment"),
    path("upload/", views.upload, name="upload"),
    path("recordings/<int:pk>/settings/", views.recording_settings, name="recording-settings"),
    path("recordings/<int:pk>/move/", views.move, name="recording-move"),
    path("recordings/<int:pk>/delete/", views.set_deleted, {"deleted": True}, name="recording-delete"),
    path("recordings/<int:pk>/restore/", views.set_deleted, {"deleted": False}, name="recording-restore"),
]
