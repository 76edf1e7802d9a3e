from django.urls import path, re_path

from annotations.core.figures import SUFFIX
from annotations.presence import api, list_api, views
from annotations.presence.encounters import views as encounter_views
from annotations.presence.outputs import downloads

urlpatterns = [
    path("presence/", views.presence, name="presence"),
    re_path(r"^presence/hour/(?P<hour>-?[0-9]{1,10})/$", views.open_hour, name="presence-hour"),
    path("presence/confirm/", views.confirm, name="confirm-hours"),
    re_path(
        rf"^presence/(?P<by>grid|day|month|hour|noise|level|spectrum)\.{SUFFIX}$",
        downloads.download,
        name="presence-file",
    ),
    path("presence/makara/", downloads.makara_tables, name="makara"),
    path("presence/makara.zip", downloads.makara_tables, {"suffix": "zip"}, name="makara-file"),
    path("encounters/", encounter_views.encounters, name="encounters"),
    path("encounters.csv", encounter_views.encounter_table, name="encounter-table"),
    path("encounters/feed/", encounter_views.feed, name="encounter-feed"),
    path("encounters/subscribe/", encounter_views.subscribe, name="subscribe"),
    path("encounters/<int:pk>/", encounter_views.encounter, name="encounter"),
    path("encounters/<int:pk>/curate/", encounter_views.curate, name="curate-encounter"),
    re_path(
        rf"^encounters/(?P<pk>[0-9]{{1,18}})/types\.{SUFFIX}$", encounter_views.encounter_figure, name="encounter-file"
    ),
    path("api/presence/", list_api.PresenceList.as_view(), name="presence-list"),
    path("api/encounters/", list_api.EncounterList.as_view(), name="encounter-list"),
    path("api/presence/doubtful/", api.Doubtful.as_view(), name="doubtful-hours"),
    path("api/presence/marks/", api.Marks.as_view(), name="presence-marks"),
]
