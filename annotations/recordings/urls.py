from django.urls import path, re_path

from annotations.core.figures import SUFFIX
from annotations.recordings import api, views
from annotations.recordings.deployments import api as deployment_api
from annotations.recordings.deployments import timeline_views
from annotations.recordings.deployments import views as deployment_views
from annotations.recordings.ingest import uploads
from annotations.recordings.media import api as delivery
from annotations.recordings.media import levels, tape_offers
from annotations.recordings.segments import api as segments
from annotations.recordings.usable import views as usable_views

urlpatterns = [
    path("api/recordings/", api.RecordingList.as_view(), name="recording-list"),
    path("api/recordings/<int:pk>/", api.RecordingDetail.as_view(), name="recording-detail"),
    path("api/recordings/<int:pk>/spectrogram/", delivery.Spectrogram.as_view(), name="recording-spectrogram"),
    path("api/recordings/<int:pk>/audio/", delivery.AudioView.as_view(), name="recording-audio"),
    path("api/recordings/<int:pk>/neighbours/", api.Neighbours.as_view(), name="recording-neighbours"),
    path("api/recordings/<int:pk>/segments/", segments.Segments.as_view(), name="recording-segments"),
    path("api/recordings/<int:pk>/segments/history/", segments.SegmentHistory.as_view(), name="segment-history"),
    path("api/recordings/<int:pk>/moment/", api.Moment.as_view(), name="recording-moment"),
    path("api/recordings/<int:pk>/levels/", levels.Levels.as_view(), name="recording-levels"),
    path("api/recordings/<int:pk>/cut-offers/", tape_offers.CutOffers.as_view(), name="recording-cut-offers"),
    path("api/recordings/<int:pk>/hum/", tape_offers.MainsHum.as_view(), name="recording-hum"),
    path("api/recordings/<int:pk>/figure.svg", levels.SvgFigure.as_view(), name="recording-figure-svg"),
    path("api/recordings/<int:pk>/figure.png", levels.PngFigure.as_view(), name="recording-figure-png"),
    path("api/recordings/<int:pk>/figure.csv", levels.FigureTable.as_view(), name="recording-figure-csv"),
    path("api/collections/", api.CollectionList.as_view(), name="collection-list"),
    path("api/collections/<int:pk>/", api.CollectionDetail.as_view(), name="collection-detail"),
    path("api/stations/", deployment_api.StationList.as_view(), name="station-list"),
    path("api/deployments/", deployment_api.DeploymentList.as_view(), name="deployment-list"),
    path("api/uploads/", uploads.Uploads.as_view(), name="recording-upload"),
    path("collections/", views.collections, name="collections"),
    path("collections/new/", views.new_collection, name="new-collection"),
    path("collections/<int:pk>/", views.collection, name="collection"),
    path("collections/<int:pk>/settings/", views.collection_settings, name="collection-settings"),
    path("collections/<int:pk>/clock/", views.shift_clock, name="collection-clock"),
    path("collections/<int:pk>/starts/", views.offered_starts, name="collection-starts"),
    path("collections/<int:pk>/doubts/", views.doubtful_starts, name="collection-doubts"),
    path("collections/<int:pk>/publish/", views.publish_collection, name="collection-publish"),
    path("collections/<int:pk>/unclaimed/", deployment_views.unclaimed_files, name="collection-unclaimed"),
    path("collections/<int:pk>/deployments/new/", deployment_views.new_deployment, name="new-deployment"),
    path("deployments/", deployment_views.deployments, name="deployments"),
    path("deployments/<int:pk>/", deployment_views.deployment, name="deployment"),
    path("deployments/<int:pk>/settings/", deployment_views.deployment_settings, name="deployment-settings"),
    path("deployments/<int:pk>/marks/", usable_views.marks, name="deployment-marks"),
    path("deployments/<int:pk>/marks/<int:mark_id>/delete/", usable_views.take_back_mark, name="deployment-unmark"),
    path("deployments/<int:pk>/retry/", deployment_views.retry_refused, name="deployment-retry"),
    path("deployments/<int:pk>/delete/", deployment_views.delete_deployment, name="deployment-delete"),
    path("deployments/<int:pk>/timeline/", timeline_views.deployment_timeline, name="deployment-timeline"),
    path("deployments/<int:pk>/spectrogram/", timeline_views.deployment_spectrogram, name="deployment-spectrogram"),
    re_path(
        rf"^deployments/(?P<pk>[0-9]{{1,18}})/timeline/figure\.{SUFFIX}$",
        timeline_views.timeline_figure,
        name="timeline-file",
    ),
    path("stations/<int:pk>/moment/", timeline_views.station_moment, name="station-moment"),
    path("upload/", views.upload, name="upload"),
    path("recordings/<int:pk>/settings/", views.recording_settings, name="recording-settings"),
    path("recordings/<int:pk>/move/", views.move, name="recording-move"),
    path("recordings/<int:pk>/delete/", views.set_deleted, {"deleted": True}, name="recording-delete"),
    path("recordings/<int:pk>/restore/", views.set_deleted, {"deleted": False}, name="recording-restore"),
]
