"""What each person who finished a piece made of each call in it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone

from annotations.calls import sight
from annotations.calls.choices import CallStatus, Status
from annotations.calls.models import Call
from annotations.campaigns.models import Assignment, Campaign, Piece
from annotations.review.evidence import CallEvidence, gather
from annotations.vocabulary.models import Label

UNLABELLED = "unlabelled"


@dataclass(frozen=True)
class CallReadings:
    piece: Piece
    call: Call
    said: dict[int, str | None]
    """By person: the type that they gave before any verdict, or None if they drew no box."""
    verdict: str | None
    """The verified type."""

    @property
    def is_disputed(self) -> bool:
        return len(set(self.said.values())) > 1

    @property
    def is_settled(self) -> bool:
        """By an expert, or by several people who all say the same."""
        if self.call.status in (CallStatus.VERIFIED, CallStatus.REJECTED):
            return True
        return (
            self.call.status == CallStatus.UNVERIFIED
            and len(self.said) > 1
            and not self.is_disputed
            and None not in self.said.values()
        )

    @property
    def truth(self) -> str | None:
        """Of a settled call: its type, or None if it is no call."""
        return self.verdict if self.call.status != CallStatus.UNVERIFIED else next(iter(self.said.values()))


def readings(pieces: QuerySet[Piece]) -> Iterator[CallReadings]:
    """Of the calls that people have boxed. Pieces that are still hidden give none."""
    labels, finishers = Label.objects.in_bulk(), defaultdict(list)
    done = Assignment.objects.filter(piece__in=pieces).exclude(done_at=None)
    for piece_id, person in done.order_by("person").values_list("piece", "person"):
        finishers[piece_id].append(person)

    def type_name(pk: int | None) -> str:
        return labels[labels[pk].call_type_id].name if pk in labels else UNLABELLED

    def said_by(person: int, evidence: CallEvidence, campaign: Campaign) -> str | None:
        boxes = (x for x in evidence.boxes if x.author_id == person and (not x.deleted or x.status == Status.REJECTED))
        if (box := next(boxes, None)) is None:
            return None
        # People are tested against a verdict that is older than the campaign, even if they could see it.
        verdict = evidence.verdict_on(box)
        is_test = verdict and verdict.at < campaign.made_at
        opinion = evidence.authors_opinion(box, (campaign.opened_at or timezone.now()) if is_test else None)
        return type_name(opinion.label_id if opinion else None)

    for piece in pieces.filter(pk__in=done.values("piece")).select_related("campaign").order_by("pk"):
        here = {"recording": piece.recording_id, "channel": piece.channel}
        calls = sight.calls(None).filter(
            **here, start_s__gte=piece.start_s, start_s__lt=piece.end_s, status__in=Status.values
        )
        for evidence in gather(calls.order_by("start_s")):
            call = evidence.call
            verdict = type_name(call.label_id) if call.status == CallStatus.VERIFIED else None
            said = {person: said_by(person, evidence, piece.campaign) for person in finishers[piece.pk]}
            yield CallReadings(piece, call, said, verdict)
