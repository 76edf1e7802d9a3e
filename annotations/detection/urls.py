from django.urls import path, re_path

from annotations.detection import api, views
from annotations.detection.lab_models import views as model_views
from annotations.detection.validation import views as validation_views

urlpatterns = [
    path("api/recordings/<int:pk>/proposals/", api.ProposalList.as_view(), name="recording-proposals"),
    path("api/recordings/<int:pk>/scan/", api.ScanDetail.as_view(), name="recording-scan"),
    path("api/proposals/<uuid:uuid>/", api.ProposalDetail.as_view(), name="proposal-detail"),
    path("api/proposals/<uuid:uuid>/accept/", api.Accept.as_view(), name="proposal-accept"),
    path("api/proposals/<uuid:uuid>/dismiss/", api.Dismiss.as_view(), name="proposal-dismiss"),
    path("api/proposals/<uuid:uuid>/reopen/", api.Reopen.as_view(), name="proposal-reopen"),
    path("detection/", views.overview, name="detection"),
    path("detection/scan/<int:pk>/", views.scan, name="scan-collection"),
    path("detection/models/", model_views.lab_models, name="lab-models"),
    path("detection/models/<int:pk>/", model_views.change_model, name="change-lab-model"),
    path("detection/validations/", validation_views.draw, name="draw-validation"),
    path("detection/validations/<int:pk>/", validation_views.results, name="validation"),
    path("detection/validations/<int:pk>/judge/", validation_views.judge, name="judge-validation"),
    path("detection/validations/<int:pk>/threshold/", validation_views.choose, name="choose-threshold"),
    re_path(
        r"^detection/validations/(?P<pk>\d{1,18})/curves\.(?P<suffix>csv|svg|png)$",
        validation_views.download,
        name="validation-file",
    ),
    path("api/judgements/<uuid:uuid>/", validation_views.Judge.as_view(), name="judgement"),
]
