from django.urls import path

from annotations.pages import catalogs, recordings
from annotations.pages.annotator import annotator
from annotations.pages.feed import Changes
from annotations.pages.gallery import gallery
from annotations.pages.home import home
from annotations.pages.statistics import statistics

urlpatterns = [
    path("", home, name="home"),
    path("recordings/", recordings.recordings, name="recordings"),
    path("recordings/edit/", recordings.edit_many, name="edit-recordings"),
    path("recordings/next/", recordings.next_recording, name="next-recording"),
    path("recordings/<int:pk>/", annotator, name="annotator"),
    path("calls/", gallery, name="calls"),
    path("catalogs/", catalogs.catalogs, name="catalogs"),
    path("catalogs/<int:pk>/", catalogs.catalog, name="catalog"),
    path("statistics/", statistics, name="statistics"),
    path("api/recordings/<int:pk>/changes/", Changes.as_view(), name="recording-changes"),
]
