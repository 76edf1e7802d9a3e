"""What a model's outputs mean. They are read like the labels of an imported run."""

import re
from collections.abc import Sequence

from django.db.models import QuerySet

from annotations.vocabulary.meanings import Vocabulary
from annotations.vocabulary.models import Catalog, Label

NOTHING = re.compile(r"background|bg|noise|ambient|negative|neg|none|nothing|other|quiet|silence|(not?|non)[ _-].*")
"""Matches the outputs that say that nothing is there. They would put a box on most of an archive."""


def meanings_of(outputs: Sequence[str], catalogs: QuerySet[Catalog]) -> list[Label | None]:
    """The label that each output's boxes get, or None for one that makes none.

    An output that does not say what made the sound is "unknown", and never counts as an orca.
    """
    vocabulary = Vocabulary(Label.objects.usable_with(catalogs).prefetch_related("aliases"))

    def label_of(output: str) -> Label | None:
        meaning = vocabulary.of_row(output, "", by_machine=True)
        if meaning.skip or NOTHING.fullmatch(output.casefold()):
            return None
        return meaning.label or vocabulary.named("unknown")

    return list(map(label_of, outputs))


def meanings_in_words(outputs: Sequence[str]) -> dict[str, str]:
    """Each output with the name of its label where the public catalogs apply, or "no box"."""
    labels = meanings_of(outputs, Catalog.objects.filter(simulated=False, private=False))
    return {output: label.name if label else "no box" for output, label in zip(outputs, labels, strict=True)}
