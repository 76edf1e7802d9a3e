from django.db import models

from annotations.recordings.models import Collection
from annotations.vocabulary.models import Catalog


class Sample(models.Model):
    """Says that the simulated sample was added. It outlives the sample, which is therefore never added again."""

    collection = models.OneToOneField(Collection, models.SET_NULL, null=True, blank=True, related_name="sample")
    catalog = models.OneToOneField(Catalog, models.SET_NULL, null=True, blank=True, related_name="sample")

    def __str__(self) -> str:
        return "the sample"
