"""What each person who finished a piece made of each call in it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.db.models import F, Q
from django.utils import timezone

from annotations.calls.assignment.box_comparison import likeness, same_sound
from annotations.calls.choices import LONGEST_CALL_S, CallStatus, Status
from annotations.calls.models import Box, Call, CallQuerySet
from annotations.campaigns.blind_boxes import BlindBox, blind_calls
from annotations.campaigns.models import Assignment, Piece, PieceQuerySet
from annotations.review.desk.evidence import CallEvidence, gather
from annotations.vocabulary.models import Label

UNLABELLED = "unlabelled"
MARGIN_S = 2 * LONGEST_CALL_S
"""The boxes of a piece's calls lie within this of it."""


@dataclass(frozen=True)
class CallReadings:
    piece: Piece
    call_id: int | None
    """None if nothing is left of it since a blind campaign was opened."""
    status: str
    said: dict[int, str | None]
    """By person: the type that they gave before any verdict, or None if they drew no box."""
    verdict: str | None
    """The verified type."""

    @property
    def missed_by(self) -> list[int]:
        return [person for person, said in self.said.items() if said is None]

    @property
    def is_disputed(self) -> bool:
        return len(set(self.said.values())) > 1

    @property
    def is_settled(self) -> bool:
        """Whether an expert has decided on the call, or several people all say the same."""
        if self.status in (CallStatus.VERIFIED, CallStatus.REJECTED):
            return True
        return (
            self.status == CallStatus.UNVERIFIED
            and len(self.said) > 1
            and not self.is_disputed
            and None not in self.said.values()
        )

    @property
    def truth(self) -> str | None:
        """A settled call's type, or None if it is no call."""
        return self.verdict if self.status != CallStatus.UNVERIFIED else next(iter(self.said.values()))


def readings(pieces: PieceQuerySet) -> Iterator[CallReadings]:
    """What each person said of each boxed call in some pieces. In a blind campaign, only before its opening."""
    labels, finishers = Label.objects.in_bulk(), defaultdict(list)
    names = {pk: labels[label.call_type_id].name for pk, label in labels.items()}
    in_time = Q(piece__campaign__blind=False) | Q(done_at__lte=F("piece__campaign__opened_at"))
    done = Assignment.objects.filter(in_time, piece__in=pieces.not_blinded()).exclude(done_at=None)
    for piece_id, person in done.order_by("person").values_list("piece", "person"):
        finishers[piece_id].append(person)

    @lru_cache(maxsize=1)
    def blind_calls_of(recording: int, opened_at: datetime) -> list[list[BlindBox]]:
        return blind_calls(Box.objects.visible_to(None).filter(recording=recording), opened_at)

    finished = pieces.filter(pk__in=done.values("piece")).select_related("campaign")
    for piece in finished.order_by("recording", "campaign", "pk"):
        reader = _PieceReader(piece, finishers[piece.pk], names)
        if piece.campaign.blind and piece.campaign.opened_at:
            yield from reader.as_opened(blind_calls_of(piece.recording_id, piece.campaign.opened_at))
        else:
            yield from reader.as_it_is()


@dataclass(frozen=True)
class _PieceReader:
    piece: Piece
    finishers: list[int]
    type_names: dict[int, str]
    """By label."""

    def as_it_is(self) -> Iterator[CallReadings]:
        for evidence in gather(self._calls().filter(start_s__gte=self.piece.start_s, start_s__lt=self.piece.end_s)):
            yield self._readings(evidence.call, {person: self._said_by(person, evidence) for person in self.finishers})

    def as_opened(self, blind: list[list[BlindBox]]) -> Iterator[CallReadings]:
        """The piece's calls, with what people had said at the opening. Verdicts and missed calls are as of now."""
        piece = self.piece
        first_s, last_s = piece.start_s - MARGIN_S, piece.end_s + MARGIN_S
        sounds = [
            (min(each.then.start_s for each in sound), own)
            for sound in blind
            if sound[0].then.channel == piece.channel
            and first_s <= sound[0].then.start_s < last_s
            and (own := [each for each in sound if each.now.author_id in self.finishers])
        ]
        calls = self._calls().filter(start_s__range=(first_s, last_s)).in_bulk()
        call_of = _calls_now([own for _, own in sounds], calls)
        for place, (start_s, own) in enumerate(sounds):
            if piece.start_s <= start_s < piece.end_s:
                said = {each.now.author_id: self._type_name(each.label_id) for each in own}
                is_rejected = any(each.now.status == Status.REJECTED for each in own)
                yield self._readings(call_of.get(place), {x: said.get(x) for x in self.finishers}, is_rejected)
        for pk in calls.keys() - {call.pk for call in call_of.values()}:
            if piece.start_s <= calls[pk].start_s < piece.end_s:
                yield self._readings(calls[pk], dict.fromkeys(self.finishers))

    def _calls(self) -> CallQuerySet:
        here = {"recording": self.piece.recording_id, "channel": self.piece.channel}
        return Call.objects.visible_to(None).filter(**here, status__in=Status.values).order_by("start_s")

    def _readings(self, call: Call | None, said: dict[int, str | None], is_rejected: bool = False) -> CallReadings:
        if call is None:
            return CallReadings(self.piece, None, CallStatus.REJECTED if is_rejected else CallStatus.GONE, said, None)
        verdict = self._type_name(call.label_id) if call.status == CallStatus.VERIFIED else None
        return CallReadings(self.piece, call.pk, call.status, said, verdict)

    def _type_name(self, label: int | None) -> str:
        return self.type_names.get(label or 0, UNLABELLED)

    def _said_by(self, person: int, evidence: CallEvidence) -> str | None:
        boxes = (x for x in evidence.boxes if x.author_id == person and (not x.deleted or x.status == Status.REJECTED))
        if (box := next(boxes, None)) is None:
            return None
        # People are tested against a verdict that is older than the campaign, even if they could see it.
        verdict, campaign = evidence.verdict_on(box), self.piece.campaign
        is_test = verdict and verdict.at < campaign.made_at
        opinion = evidence.authors_opinion(box, (campaign.opened_at or timezone.now()) if is_test else None)
        return self._type_name(opinion.label_id if opinion else None)


def _calls_now(sounds: list[list[BlindBox]], calls: dict[int, Call]) -> dict[int, Call]:
    """By each sound's place in the list, the call that now stands for it. No call stands for two.

    That is one which its boxes are still on and have not been moved away with, or else another round the same sound.
    """
    claims = []
    for place, sound in enumerate(sounds):
        for each in sound:
            if (call := calls.get(each.now.call_id)) and likeness(each.then, each.now) > 0:
                is_unjudged = call.status not in (CallStatus.VERIFIED, CallStatus.REJECTED)
                claims.append((False, is_unjudged, -likeness(each.then, call), place, call.pk))
    claimed = {place for *_, place, _ in claims}
    for place in set(range(len(sounds))) - claimed:
        box = sounds[place][0].then
        claims += [
            (True, False, -likeness(box, call), place, pk) for pk, call in calls.items() if same_sound(box, call)
        ]
    found, free = {}, dict(calls)
    for *_, place, pk in sorted(claims):
        if place not in found and pk in free:
            found[place] = free.pop(pk)
    return found
