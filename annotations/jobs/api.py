from django.db.models import QuerySet
from rest_framework import generics, serializers

from annotations.jobs.models import Job
from annotations.people.models import Level
from annotations.people.rights import person


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ["id", "task", "state", "progress", "result", "error"]


class JobDetail(generics.RetrieveAPIView[Job]):
    """How a job that you started is getting on."""

    read_level = Level.ACCOUNT
    serializer_class = JobSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        return Job.objects.filter(owner=person(self.request))
