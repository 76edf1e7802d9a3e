"""All that has been said about some annotations, loaded in a fixed number of queries."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from annotations.calls.models import Action, Annotation, Opinion, Revision, Source, Status
from annotations.game.models import Puzzle, PuzzleState
from annotations.matching.models import sound_key
from annotations.review.models import Guess


def same_call(one: Annotation, other: Annotation) -> bool:
    """Whether two boxes share at least half of the longer one's time and, if both have a band, some of that."""
    shared_s = min(one.end_s, other.end_s) - max(one.start_s, other.start_s)
    if (one.recording_id, one.channel) != (other.recording_id, other.channel):
        return False
    if one.band and other.band and (one.band[0] > other.band[1] or other.band[0] > one.band[1]):
        return False
    return shared_s >= max(one.duration_s, other.duration_s) / 2


@dataclass
class Evidence:
    annotation: Annotation
    others: list[Annotation]
    """Other people's boxes round the same call, unless deleted."""
    opinions: list[Opinion] = field(default_factory=list)
    """Oldest first."""
    guess: Guess | None = None
    puzzle: Puzzle | None = None
    """Only if the game has settled it."""
    imported: bool = False

    @property
    def source(self) -> str:
        """How the call got its label or, without one, its box."""
        given = [each.source for each in self.opinions if each.source not in (Source.VERDICT, Source.GAME)]
        return given[-1] if given else Source.IMPORT if self.imported else Source.TYPED

    @property
    def authors_opinion(self) -> Opinion | None:
        """The author's last word before hearing a verdict. Whoever imports a file need not have labelled it."""
        last, judged = None, False
        for opinion in self.opinions:
            if opinion.source == Source.VERDICT:
                judged = opinion.verdict != Status.UNVERIFIED
            elif not judged and opinion.source != Source.IMPORT and opinion.person_id == self.annotation.author_id:
                last = opinion
        return last

    @property
    def judge_id(self) -> int | None:
        verdicts = [opinion for opinion in self.opinions if opinion.source == Source.VERDICT]
        return verdicts[-1].person_id if verdicts else None


def gather(annotations: Sequence[Annotation], around: Sequence[Annotation]) -> list[Evidence]:
    """`around` must hold every box that could be round the same call as one of `annotations`."""
    boxes = sorted((box for box in around if not box.deleted), key=_place)
    found = {each.pk: Evidence(each, _others(each, boxes)) for each in annotations}
    for opinion in Opinion.objects.filter(annotation__in=found).order_by("version", "pk"):
        found[opinion.annotation_id].opinions.append(opinion)
    for guess in Guess.objects.filter(annotation__in=found).select_related("call_type"):
        if guess.key == sound_key(found[guess.pk].annotation):
            found[guess.pk].guess = guess
    for puzzle in settled_puzzles().filter(annotation__in=found):
        found[puzzle.annotation_id or 0].puzzle = puzzle
    imports = Revision.objects.filter(annotation__in=found, version=1, action=Action.IMPORTED)
    for pk in imports.values_list("annotation", flat=True):
        found[pk].imported = True
    return list(found.values())


def settled_puzzles() -> QuerySet[Puzzle]:
    return Puzzle.objects.filter(state=PuzzleState.SETTLED, label__isnull=False).select_related("label")


def _place(box: Annotation) -> tuple[int, float]:
    return box.recording_id, box.start_s


def _others(box: Annotation, boxes: Sequence[Annotation]) -> list[Annotation]:
    first = bisect_left(boxes, (box.recording_id, box.start_s - box.duration_s), key=_place)
    last = bisect_right(boxes, (box.recording_id, box.end_s), key=_place)
    return [other for other in boxes[first:last] if other.author_id != box.author_id and same_call(box, other)]
