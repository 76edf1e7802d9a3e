"""Where a person stands in their campaigns."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotations.campaigns.models import Assignment, Campaign
from annotations.core.prepared import prepared
from annotations.people.models import User, Visitor
from annotations.recordings.models import Recording


@dataclass(frozen=True)
class Standing:
    campaign: Campaign
    done: int
    total: int


def standings(person: User) -> list[Standing]:
    """How far a person has come in each of their campaigns that is still under way."""
    counts = _counts_by_campaign(person)
    campaigns = Campaign.objects.in_bulk([pk for pk, _, _ in counts])
    return [Standing(campaigns[pk], done, total) for pk, done, total in sorted(counts)]


@prepared
def _counts_by_campaign(person: User) -> QuerySet[Assignment, Any]:
    own = Assignment.objects.open_to(person).filter(piece__campaign__opened_at=None).order_by()
    return own.values_list("piece__campaign").annotate(done=Count("pk", filter=~Q(done_at=None)), total=Count("pk"))


@prepared
def _assignments_on(recording: Recording, person: User) -> QuerySet[Assignment]:
    own = Assignment.objects.open_to(person).filter(piece__recording=recording, piece__campaign__opened_at=None)
    return own.select_related("piece__campaign")


def assignment_on(recording: Recording, visitor: Visitor, asked: str = "") -> Assignment | None:
    """The person's assignment on a recording: the one asked for, or else their first that is not done."""
    if not isinstance(visitor, User):
        return None
    here = _assignments_on(recording, visitor)
    return min(here, key=lambda each: (str(each.pk) != asked, each.done_at is not None), default=None)


def terms_of(assignment: Assignment) -> dict[str, Any]:
    """What the annotator's page needs of an assignment: its piece, its place in the list, and what is on offer."""
    piece, campaign = assignment.piece, assignment.piece.campaign
    own = Assignment.objects.open_to(assignment.person).filter(piece__campaign=campaign)
    return {
        **own.aggregate(place=Count("pk", filter=Q(piece__lte=piece.pk)), total=Count("pk")),
        "assignment": assignment.pk,
        "piece": {"recording": piece.recording_id, "start_s": piece.start_s, "end_s": piece.end_s},
        "suggestions": campaign.shows_suggestions,
        "proposals": campaign.shows_proposals,
        "labels": list(campaign.labels.values_list("pk", flat=True)),
    }
