"""Files that people send through the site."""

from typing import Self

from django.db import models

from annotations.jobs.models import Job
from annotations.people.models import User
from annotations.recordings.models.collections import Collection
from annotations.recordings.models.recordings import Recording


class UploadQuerySet(models.QuerySet["Upload"]):
    def visible_to(self, user: User) -> Self:
        collections = Collection.objects.visible_to(user)
        seen = models.Q(recording=None) | models.Q(recording__collection__in=collections)
        return self.filter(seen, sender=user, collection__in=collections)

    def with_stage(self) -> Self:
        """Adds `stage`: the status or, until there is one, reading or failed."""
        unfinished = models.When(status="", job__in=Job.objects.unfinished(), then=models.Value("reading"))
        return self.annotate(
            stage=models.Case(unfinished, models.When(status="", then=models.Value("failed")), default="status")
        )


class Upload(models.Model):
    """What became of a file that somebody sent. It outlasts the job that read the file."""

    sender = models.ForeignKey(User, models.CASCADE, related_name="uploads")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uploads")
    name = models.TextField()
    sent_at = models.DateTimeField(auto_now_add=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    status = models.CharField(max_length=10, blank=True)
    reason = models.TextField(blank=True)
    recording = models.ForeignKey(Recording, models.SET_NULL, null=True, blank=True, related_name="+")

    objects = UploadQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name
