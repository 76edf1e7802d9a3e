"""Effort and calls by the hour, for each station and collection. Times are seconds since 1970 in UTC."""

from django.db import models

from annotations.presence.records import StationSpan
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Collection, Recording, Station


def in_utc(seconds: float) -> str:
    """
    >>> in_utc(86_400), in_utc(0.25)
    ('1970-01-02T00:00:00Z', '1970-01-01T00:00:00.250Z')
    """
    return moment(round(seconds, 3)).isoformat(timespec="milliseconds").replace(".000", "").replace("+00:00", "Z")


class Placed(models.Model):
    is_recounted = True
    """A move of a recording leaves these alone: the pipeline counts just its own hours again."""

    station = models.ForeignKey(Station, models.CASCADE, related_name="+", db_index=False)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        abstract = True


class Placement(Placed):
    """Where a recording has been counted, which has to be counted again when it moves."""

    derived = True

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    start = models.FloatField()
    end = models.FloatField()

    def __str__(self) -> str:
        return f"placement of recording {self.recording_id}"

    @property
    def whereabouts(self) -> StationSpan:
        return StationSpan(self.station_id, self.collection_id, self.start, self.end)


class Timed(Placed):
    """A row of one hour of the station's clock or, where no time is known, of up to an hour of one dated segment."""

    hour = models.BigIntegerField(null=True, blank=True)
    period = models.CharField(max_length=10, blank=True, help_text="With no hour: the day or the month, in ISO form.")
    recording = models.ForeignKey(Recording, models.CASCADE, null=True, blank=True, related_name="+")
    from_s = models.IntegerField(null=True, blank=True, help_text="With no hour: where it begins in that recording.")

    class Meta:
        abstract = True


class Hour(Timed):
    """The effort in one hour of the station's clock that has sound."""

    derived = True

    recorded_s = models.FloatField()
    usable_s = models.FloatField(default=0, help_text="In which a call could have been heard.")
    examined_s = models.FloatField(help_text="Usable, and scanned or fully annotated.")
    annotated_s = models.FloatField(help_text="Usable, and fully annotated.")
    undecided = models.BooleanField(default=False, help_text="It holds hidden work, or a sound that nobody has named.")
    lowered = models.BooleanField(default=False, db_default=False, help_text="A lowered proposal keeps it undecided.")
    usable_spans = models.JSONField(default=list, help_text="In seconds from the start of the hour.")

    class Meta:
        indexes = [
            models.Index(fields=["station", "collection", "hour"]),
            models.Index(
                fields=["station", "collection", "hour"], condition=models.Q(lowered=True), name="lowered_hours"
            ),
        ]

    def __str__(self) -> str:
        return self.period if self.hour is None else str(moment(self.hour))


class Count(Timed):
    """An hour's calls of one species, pod or type by their own labels, or what whole files' labels say of it."""

    derived = True

    subject = models.CharField(max_length=80)
    calls = models.PositiveIntegerField(default=0)
    verified = models.PositiveIntegerField(default=0)
    reported = models.BooleanField(default=False, help_text="A whole file's label puts it in this hour.")
    possible = models.BooleanField(default=False, help_text="Part of this hour is in a file with its label.")

    class Meta:
        indexes = [models.Index(fields=["station", "subject", "hour"]), models.Index(fields=["station", "hour"])]

    def __str__(self) -> str:
        return f"{self.calls} of {self.subject}"
