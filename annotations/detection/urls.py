from django.urls import path

from annotations.detection import api, views

urlpatterns = [
    path("api/recordings/<int:pk>/proposals/", api.ProposalList.as_view(), name="recording-proposals"),
    path("api/recordings/<int:pk>/scan/", api.ScanDetail.as_view(), name="recording-scan"),
    path("api/proposals/<uuid:uuid>/", api.ProposalDetail.as_view(), name="proposal-detail"),
    path("api/proposals/<uuid:uuid>/accept/", api.Accept.as_view(), name="proposal-accept"),
    path("api/proposals/<uuid:uuid>/dismiss/", api.Dismiss.as_view(), name="proposal-dismiss"),
    path("api/proposals/<uuid:uuid>/reopen/", api.Reopen.as_view(), name="proposal-reopen"),
    path("detection/", views.overview, name="detection"),
    path("detection/scan/<int:pk>/", views.scan, name="scan-collection"),
    path("detection/models/<int:pk>/report.csv", views.report, name="model-report"),
    path("detection/use/", views.use_model, name="use-model"),
]
