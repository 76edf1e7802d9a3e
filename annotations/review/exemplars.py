"""Choosing which verified calls a catalog displays."""

from django.db import transaction

from annotations.calls.editing import Conflict
from annotations.calls.models import Annotation, Exemplar
from annotations.core.errors import Refused
from annotations.matching.models import unsuitable


@transaction.atomic
def make_exemplar(annotation: Annotation, version: int) -> None:
    current = Annotation.objects.select_for_update(no_key=True).get(pk=annotation.pk)
    if current.version != version:
        raise Conflict(current)
    if current.reference_type_id is None:
        raise Refused("Only a verified, sure call of one of a catalog's types can be an exemplar.")
    if unsuitable(current):
        raise Refused(f"This box lasts {current.duration_s:.3g} s, which cannot be one call.")
    Exemplar.objects.update_or_create(annotation=current, defaults={"shown": True})


def drop_exemplar(annotation: Annotation) -> None:
    """The call stays verified, and so stays a reference for suggestions."""
    Exemplar.objects.filter(annotation=annotation).update(shown=False)
