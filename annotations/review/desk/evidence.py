"""All that has been said about some calls, loaded in a fixed number of queries."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from annotations.calls.choices import Basis, Kind, Status
from annotations.calls.models import Box, Call, CallQuerySet, Opinion
from annotations.game.models import Puzzle
from annotations.matching.models import Prediction, prediction_of
from annotations.review.models import DETECTOR


@dataclass
class CallEvidence:
    call: Call
    prediction: Prediction | None
    boxes: list[Box] = field(default_factory=list)
    """People's, deleted ones too."""
    opinions: dict[int, list[Opinion]] = field(default_factory=lambda: defaultdict(list))
    """By box, oldest first."""
    puzzle: Puzzle | None = None
    """Only if the game has settled it."""

    @property
    def lead(self) -> Box | None:
        return next((box for box in self.boxes if box.uuid == self.call.lead_id and not box.deleted), None)

    @property
    def others(self) -> list[Box]:
        return [box for box in self.boxes if box.uuid != self.call.lead_id and not box.deleted]

    @property
    def source(self) -> str:
        """How the call got its label or, without one, its box."""
        if self.lead is None:
            return DETECTOR
        given = [each.source for each in self.opinions[self.lead.pk] if each.source not in (Basis.VERDICT, Basis.GAME)]
        return given[-1] if given else Basis.IMPORT if self.lead.kind == Kind.IMPORTED else Basis.TYPED

    def verdict_on(self, box: Box) -> Opinion | None:
        """The verdict that stands on a box's call or, for a box that was rejected and then deleted, that rejection."""
        judged = box if box.deleted else self.lead
        if judged is None or judged.status == Status.UNVERIFIED:
            return None
        return next((each for each in reversed(self.opinions[judged.pk]) if each.source == Basis.VERDICT), None)

    def authors_opinion(self, box: Box, unheard_until: datetime | None = None) -> Opinion | None:
        """The author's last word before hearing a verdict. Whoever imports a file need not have labelled it."""
        verdict = self.verdict_on(box)
        heard_at = max(verdict.at, unheard_until or verdict.at) if verdict and verdict.box_id != box.pk else None
        last, judged = None, False
        for opinion in self.opinions[box.pk]:
            if opinion.source == Basis.VERDICT:
                judged = opinion.verdict != Status.UNVERIFIED
            elif not judged and opinion.source != Basis.IMPORT and opinion.person_id == box.author_id:
                last = last if heard_at and heard_at < opinion.at and not opinion.blind else opinion
        return last


def gather(calls: CallQuerySet) -> list[CallEvidence]:
    loaded = calls.select_related("label", "prediction__call_type").defer("prediction__suggestions")
    found = {call.pk: CallEvidence(call, prediction_of(call)) for call in loaded}
    boxes = Box.objects.annotations().filter(call__in=found).select_related("label", "author").order_by("pk").in_bulk()
    for box in boxes.values():
        found[box.call_id].boxes.append(box)
    for opinion in Opinion.objects.filter(box__in=boxes).order_by("version", "pk"):
        found[boxes[opinion.box_id].call_id].opinions[opinion.box_id].append(opinion)
    for puzzle in Puzzle.objects.settled().filter(call__in=found).select_related("label"):
        found[puzzle.call_id].puzzle = puzzle
    return list(found.values())
