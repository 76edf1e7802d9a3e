"""Choosing which verified calls a catalog displays."""

from django.db import transaction
from django.utils import timezone

from annotations.calls.models import Box, Exemplar
from annotations.calls.saving.edits import box_conflict
from annotations.calls.saving.lock import mark_changed
from annotations.core.errors import Refused
from annotations.people.models import User


@transaction.atomic
def make_exemplar(seen: Box, version: int, by: User | None) -> None:
    mark_changed(seen.recording_id, [seen.call_id])
    box = Box.objects.select_related("call__label").get(pk=seen.pk)
    if box.version != version:
        raise box_conflict(box)
    if box.call.verified_type_id is None:
        raise Refused("Only a verified, sure call of one of a catalog's types can be an exemplar.")
    if box.call.why_not_analysable:
        raise Refused(f"This box lasts {box.call.duration_s:.3g} s, which cannot be one call.")
    chosen = {"shown": True, "label": box.call.label, "chosen_by": by, "chosen_at": timezone.now()}
    Exemplar.objects.update_or_create(box=box.call.lead, defaults=chosen)


def drop_exemplar(box: Box) -> None:
    """Stop displaying a call in its catalog. It stays verified, and so stays a reference for suggestions."""
    Exemplar.objects.filter(box__call=box.call_id).update(shown=False)
