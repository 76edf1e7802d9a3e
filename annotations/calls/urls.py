from django.urls import path

from annotations.calls.api import annotations as api
from annotations.calls.api import remarks

urlpatterns = [
    path("api/annotations/", api.AnnotationList.as_view(), name="annotation-list"),
    path("api/annotations/<uuid:uuid>/", api.AnnotationDetail.as_view(), name="annotation-detail"),
    path("api/annotations/<uuid:uuid>/history/", api.History.as_view(), name="annotation-history"),
    path("api/annotations/<uuid:uuid>/regroup/", api.Regroup.as_view(), name="annotation-regroup"),
    path("api/annotations/<uuid:uuid>/exemplar/", api.ExemplarChoice.as_view(), name="annotation-exemplar"),
    path("api/labels/", api.LabelList.as_view(), name="label-list"),
    path("api/labels/choices/", api.LabelChoices.as_view(), name="label-choices"),
    path("api/fields/", api.LabFieldList.as_view(), name="field-list"),
    path("api/exemplars/", api.ExemplarList.as_view(), name="exemplar-list"),
    path("api/notes/", remarks.AddNote.as_view(), name="note-list"),
    path("api/notes/<uuid:uuid>/", remarks.DeleteNote.as_view(), name="note-detail"),
    path("api/stretches/", remarks.AddStretch.as_view(), name="stretch-list"),
    path("api/stretches/<uuid:uuid>/", remarks.DeleteStretch.as_view(), name="stretch-detail"),
]
