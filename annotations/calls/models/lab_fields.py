"""A lab's own fields."""

from typing import Any

from django.db import models

from annotations.vocabulary.models import LONGEST_LABEL_NAME
from annotations.vocabulary.spelling import name_key


class FieldKind(models.TextChoices):
    CHOICE = "choice"
    NUMBER = "number"
    TEXT = "text"


class LabField(models.Model):
    """Something that a lab records of each box, such as quality. Boxes name it and its choices by id alone."""

    name = models.CharField(max_length=LONGEST_LABEL_NAME)
    spelling = models.CharField(max_length=200, unique=True, editable=False)
    former_names = models.JSONField(default=list, help_text="Old files and filters still use them.")
    kind = models.CharField(max_length=10, choices=FieldKind.choices)
    choices = models.JSONField(default=list, help_text="Each has an id, a name, former_names and retired.")
    retired = models.BooleanField(default=False, help_text="No longer offered. Its values stay.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.spelling = name_key(self.name)
        super().save(*args, **kwargs)

    @property
    def key(self) -> str:
        return f"field_{self.pk}"

    def choice_named(self, name: str) -> dict[str, Any] | None:
        key = name_key(name)
        now = [each for each in self.choices if name_key(each["name"]) == key]
        return next(iter(now or (each for each in self.choices if key in map(name_key, each["former_names"]))), None)

    def shown(self, values: dict[str, Any]) -> Any:
        """Of a box's values, this field's as people read it."""
        value = values.get(self.key)
        return next((each["name"] for each in self.choices if each["id"] == value), value)
