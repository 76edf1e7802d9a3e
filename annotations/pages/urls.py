from django.urls import path

from annotations.pages.annotator import annotator

urlpatterns = [path("recordings/<int:pk>/", annotator, name="annotator")]
