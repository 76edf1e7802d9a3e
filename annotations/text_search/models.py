from django.db import models

from annotations.recordings.models import Recording


class IndexedText(models.Model):
    """The words of one note, transcript or comment. The database's full-text index is over `words`.

    On SQLite triggers keep that index, so a migration that remakes this table must make them again.
    """

    derived = True

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, help_text="A key of `sources.SOURCES`.")
    source = models.BigIntegerField(help_text="The id of the row that holds the text.")
    words = models.TextField(help_text="Its terms, with spaces between them: see `terms`.")

    def __str__(self) -> str:
        return f"{self.kind} {self.source}"
