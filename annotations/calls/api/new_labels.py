"""Adding a label from the label field."""

from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from rest_framework import serializers

from annotations.calls.api.serializers import LARGEST_ID
from annotations.core.errors import Refused
from annotations.vocabulary.folders import split_subtype
from annotations.vocabulary.models import LONGEST_LABEL_NAME, Catalog, Label
from annotations.vocabulary.species import species_in
from annotations.vocabulary.spelling import label_key


class NewLabelSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=LONGEST_LABEL_NAME)
    catalog = serializers.IntegerField(
        default=None, allow_null=True, min_value=1, max_value=LARGEST_ID, help_text="Null for a general class."
    )
    species = serializers.CharField(
        default="", allow_blank=True, max_length=LONGEST_LABEL_NAME, help_text="A general class's."
    )


def add_label(catalogs: QuerySet[Catalog], name: str, catalog: int | None, species: str) -> tuple[Label, bool]:
    """The label, and whether it is new. A name that is taken gives the label that has it, in any spelling."""
    name = " ".join(name.split())
    if not label_key(name) or "?" in name:
        raise Refused("A label's name needs a letter or a digit, and has no question mark.")
    home = catalogs.filter(pk=catalog).first() if catalog else None
    if catalog and not home:
        raise Refused("That catalog does not apply here.")
    known = Label.objects.usable_with(catalogs.filter(pk=home.pk) if home else catalogs).spelled(name)
    if label := known.first():
        return label, False
    try:
        with transaction.atomic():
            if home:
                return home.label_named(*split_subtype(name)), True
            return Label.objects.create(name=name, species=species_in(species or name, species.lower())), True
    except IntegrityError:
        return known.get(), False
