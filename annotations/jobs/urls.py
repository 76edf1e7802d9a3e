from django.urls import path

from annotations.jobs import api

urlpatterns = [path("api/jobs/<int:pk>/", api.JobDetail.as_view(), name="job")]
