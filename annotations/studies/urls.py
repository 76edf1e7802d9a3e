from django.urls import path, re_path

from annotations.core.figures import SUFFIX
from annotations.studies.contours import api
from annotations.studies.evaluations import views as evaluation_views
from annotations.studies.subunits import views as study_views

urlpatterns = [
    path("evaluations/", evaluation_views.evaluations, name="evaluations"),
    path("evaluations/<int:pk>/", evaluation_views.evaluation, name="evaluation"),
    path("evaluations/<int:pk>/report.csv", evaluation_views.evaluation_report, name="evaluation-report"),
    re_path(
        rf"^evaluations/(?P<pk>[0-9]{{1,18}})/confusion\.{SUFFIX}$",
        evaluation_views.confusion_figure,
        name="evaluation-figure",
    ),
    path("studies/", study_views.studies, name="studies"),
    path("studies/<int:pk>/", study_views.study, name="study"),
    path("studies/<int:pk>/calls/", study_views.study_calls, name="study-calls"),
    path("studies/<int:pk>/again/", study_views.repeat_study, name="repeat-study"),
    path("studies/<int:pk>/<slug:name>.svg", study_views.study_figure, name="study-figure"),
    path("studies/<int:pk>/<slug:name>.png", study_views.study_figure, {"suffix": "png"}, name="study-picture"),
    path("studies/<int:pk>/<slug:name>.csv", study_views.study_table, name="study-table"),
    path("api/annotations/<uuid:uuid>/contour/", api.ContourView.as_view(), name="contour"),
    path("api/annotations/<uuid:uuid>/contour/history/", api.ContourHistory.as_view(), name="contour-history"),
    path("api/annotations/<uuid:uuid>/contour/undo/", api.ContourUndo.as_view(), name="contour-undo"),
    path("api/annotations/<uuid:uuid>/contour/snap/", api.Snap.as_view(), name="contour-snap"),
    path("api/annotations/<uuid:uuid>/contour/subunits/", api.Subunits.as_view(), name="contour-subunits"),
]
