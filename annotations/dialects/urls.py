from django.urls import path, re_path

from annotations.core.figures import SUFFIX
from annotations.dialects import api, views
from annotations.dialects.questions import Topic

OWNERS = {Topic.COMPARISON: "types", Topic.REPERTOIRES: "catalogs", Topic.SEQUENCES: "catalogs"}

urlpatterns = [
    path("catalogs/<int:pk>/repertoires/", views.repertoires, name="catalog-repertoires"),
    path("catalogs/<int:pk>/sequences/", views.sequences, name="catalog-sequences"),
    *(
        re_path(
            rf"^{owner}/(?P<pk>[0-9]{{1,18}})/{topic}/(?P<name>[a-z-]+)\.{SUFFIX}$",
            views.figure_file,
            {"topic": topic},
            name=f"{topic}-file",
        )
        for topic, owner in OWNERS.items()
    ),
    path("api/labels/<int:pk>/comparison/", api.ComparisonView.as_view(), name="comparison"),
    path("api/catalogs/<int:pk>/repertoires/", api.RepertoiresView.as_view(), name="repertoires"),
    path("api/catalogs/<int:pk>/sequences/", api.SequencesView.as_view(), name="sequences"),
]
