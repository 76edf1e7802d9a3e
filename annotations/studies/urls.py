from django.urls import path

from annotations.studies import evaluation_views

urlpatterns = [
    path("evaluations/", evaluation_views.evaluations, name="evaluations"),
    path("evaluations/<int:pk>/", evaluation_views.evaluation, name="evaluation"),
]
