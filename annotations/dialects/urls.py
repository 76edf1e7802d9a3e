from django.urls import path

from annotations.dialects import api

urlpatterns = [
    path("api/labels/<int:pk>/comparison/", api.ComparisonView.as_view(), name="comparison"),
    path("api/catalogs/<int:pk>/repertoires/", api.RepertoiresView.as_view(), name="repertoires"),
    path("api/catalogs/<int:pk>/sequences/", api.SequencesView.as_view(), name="sequences"),
]
