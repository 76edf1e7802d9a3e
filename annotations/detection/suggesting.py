"""Giving proposals their search features and a suggested type."""

import time

import numpy as np
from django.utils import timezone

from analysis.matching import features
from annotations.detection.changes import announce
from annotations.detection.models import Proposal, ProposalDescription, Scan, Stage, State
from annotations.detection.queue import advance, advancing
from annotations.matching.excerpts import box_in_context, read_with_context
from annotations.matching.models import CHANGED, Description, digest, sound_key
from annotations.matching.references import site_references
from annotations.matching.scope import Scope, scope_for
from annotations.vocabulary.models import Label

AT_ONCE = 25


def references_stamp(scope: Scope) -> str:
    """Changes when a type gets its first reference or the references double: seldom enough to type everything anew."""
    references = Description.objects.filter(reference_type__in=scope.types, version=features.VERSION)
    references = references.filter(annotation__recording__collection__in=scope.collections)
    types = list(references.order_by("reference_type_id").values_list("reference_type", flat=True).distinct())
    return digest(features.VERSION, types, references.count().bit_length())


def suggest_types(scan: Scan, deadline: float) -> None:
    """Carry on until every proposal is typed or `time.monotonic()` passes the deadline, by at least one batch."""
    scope = scope_for(scan.recording.collection)
    stamp = scan.typed_with if scan.typed_until else references_stamp(scope)
    proposals = scan.recording.proposals.exclude(state=State.ACCEPTED).select_related("description").order_by("pk")
    while batch := list(proposals.filter(pk__gt=scan.typed_until)[:AT_ONCE]):
        new = [description for proposal in batch if (description := _type(proposal, scope))]
        with advancing(scan, typed_until=batch[-1].pk, typed_with=stamp):
            _store(batch, new)
            announce(scan.recording)
        if time.monotonic() > deadline:
            return
    advance(scan, stage=Stage.DONE, typed_with=stamp)


def _type(proposal: Proposal, scope: Scope) -> ProposalDescription | None:
    """Set the proposal's type, and return its description if that had to be made."""
    stored, new = getattr(proposal, "description", None), None
    if stored is None or (stored.key, stored.version) != (sound_key(proposal), features.VERSION):
        described = features.describe(read_with_context(proposal), box_in_context(proposal), proposal.band)
        stored = new = ProposalDescription(
            proposal_id=proposal.pk,
            key=sound_key(proposal),
            version=features.VERSION,
            made_at=timezone.now(),
            vector=described.vector.astype(np.float32).tobytes(),
            features=described.to_bytes(),
        )
    ranking = site_references().rank(features.CallFeatures.from_bytes(bytes(stored.features)), scope)
    proposal.suggested_type_id = ranking.suggestions[0].type if ranking.match else None
    return new


def _store(batch: list[Proposal], new: list[ProposalDescription]) -> None:
    # A type may have been merged into another meanwhile.
    existing = Label.objects.in_bulk({proposal.suggested_type_id for proposal in batch} - {None})
    for proposal in batch:
        proposal.suggested_type = existing.get(proposal.suggested_type_id)
    Proposal.objects.bulk_update(batch, ["suggested_type"])
    if new:
        for description in new:
            description.sequence = CHANGED
        ProposalDescription.objects.filter(pk__in=[description.pk for description in new]).delete()
        ProposalDescription.objects.bulk_create(new)
