from django.urls import path, re_path

from annotations.core.figures import SUFFIX
from annotations.pages import pods, terms
from annotations.pages.annotating.annotator import annotator
from annotations.pages.annotating.feed import Changes
from annotations.pages.browsing import catalogs, recordings
from annotations.pages.browsing.call_types import call_type, contours_file
from annotations.pages.browsing.gallery import gallery
from annotations.pages.browsing.tapes import tapes
from annotations.pages.citing import addresses
from annotations.pages.citing.api import Cite
from annotations.pages.figures import downloads
from annotations.pages.figures.statistics import statistics
from annotations.pages.front.views import front
from annotations.pages.home import home
from annotations.pages.lab.views import edit_lab, logo

urlpatterns = [
    path("", home, name="home"),
    path("whales/", front, name="front"),
    path("lab/", edit_lab, name="lab"),
    path("lab/logo-<slug:logo_hash>.png", logo, name="lab-logo"),
    path("recordings/", recordings.recordings, name="recordings"),
    path("recordings/tapes/", tapes, name="tapes"),
    path("recordings/edit/", recordings.edit_many, name="edit-recordings"),
    path("recordings/next/", recordings.next_recording, name="next-recording"),
    path("recordings/<int:pk>/", annotator, name="annotator"),
    path("calls/", gallery, name="calls"),
    path("catalogs/", catalogs.catalogs, name="catalogs"),
    path("catalogs/<int:pk>/", catalogs.catalog, name="catalog"),
    path("types/<int:pk>/", call_type, name="call-type"),
    re_path(rf"^types/(?P<pk>[0-9]{{1,18}})/contours\.{SUFFIX}$", contours_file, name="call-type-file"),
    path("terms/", terms.terms, name="terms"),
    path("terms/fields/<int:pk>/", terms.edit_field, name="edit-field"),
    path("terms/classes/<int:pk>/", terms.edit_class, name="edit-class"),
    path("terms/pods/", pods.add_pods, name="add-pods"),
    path("terms/pods/<int:pk>/", pods.edit_pod, name="edit-pod"),
    path("statistics/", statistics, name="statistics"),
    re_path(rf"^statistics/(?P<name>sound|annotations|types)\.{SUFFIX}$", downloads.download, name="statistics-file"),
    re_path(addresses.PATTERN, addresses.cited, name="cited"),
    path("api/citation/", Cite.as_view(), name="citation"),
    path("api/recordings/<int:pk>/changes/", Changes.as_view(), name="recording-changes"),
]
