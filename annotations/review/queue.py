"""The order in which an expert is shown calls: the doubtful, the game's, the other annotations, then proposals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet

from annotations.calls.models import Annotation, Revision, Source
from annotations.detection.models import DEFAULT_THRESHOLD, Proposal, State
from annotations.people.models import User
from annotations.review.doubt import WEIGHTS, Reason, game_reason, likely_label, reasons
from annotations.review.evidence import gather, settled_puzzles
from annotations.review.models import Row, Waiting, hidden_recordings
from annotations.vocabulary.models import Label

PAGE_SIZE = 12
MOST_COUNTED = 1000
DETECTOR = "detector"
SOURCES = {
    Source.TYPED: "Typed by a person",
    Source.SUGGESTION: "Accepted suggestion",
    Source.IMPORT: "Imported",
    Source.GAME: "Settled by the game",
    DETECTOR: "Proposed by the detector",
}


@dataclass(frozen=True)
class Choice:
    """Which calls to review."""

    type: Label | None = None
    person: User | None = None
    recording: int | None = None
    source: str = ""
    uncertain: bool = False
    call: UUID | None = None

    def admits_proposals(self, *sources: str) -> bool:
        return not (self.person or self.uncertain) and self.source in ("", *sources)


class Place(NamedTuple):
    """The last call handed out. Verdicts take calls off the queue, so an offset would skip some."""

    lane: int
    score: float
    pk: int


@dataclass
class Item:
    box: Annotation | Proposal
    label: Label | None
    reasons: list[Reason]
    source: str
    others: list[Annotation] = field(default_factory=list)
    comments: list[Revision] = field(default_factory=list)


class Page(NamedTuple):
    items: list[Item]
    next: Place | None
    remaining: int
    """With these items, and at most `MOST_COUNTED`."""


def next_page(user: User, choice: Choice, after: Place | None = None) -> Page:
    places: list[Place] = []
    lanes = _lanes(user, choice)
    for lane, (rows, score) in enumerate(lanes):
        if after and lane < after.lane:
            continue
        parts = [rows]
        if after and lane == after.lane:
            # Two seeks in the index. As one condition, it would be walked from its start.
            parts = [rows.filter(**{score: after.score}, pk__gt=after.pk), rows.filter(**{f"{score}__lt": after.score})]
        for part in parts:
            ordered = part.order_by(f"-{score}", "pk").values_list(score, "pk")
            places += [Place(lane, *row) for row in ordered[: MOST_COUNTED - len(places)]]
    shown = [(lanes[place.lane][0].model, place.pk) for place in places[:PAGE_SIZE]]
    suggesting = user.preferences.get("suggestions") is not False
    items = {
        Waiting: _annotation_items([pk for model, pk in shown if model is Waiting], suggesting),
        Proposal: _proposal_items([pk for model, pk in shown if model is Proposal], suggesting),
    }
    following = places[PAGE_SIZE - 1] if len(places) > PAGE_SIZE else None
    return Page([items[model][pk] for model, pk in shown if pk in items[model]], following, len(places))


def _lanes(user: User, choice: Choice) -> list[tuple[QuerySet[Any], str]]:
    waiting, (played, likely) = _waiting(user, choice), _proposals(user, choice)
    return [
        (waiting.filter(doubt__gt=0), "doubt"),
        (played if choice.admits_proposals(Source.GAME, DETECTOR) else played.none(), "score"),
        (waiting.filter(doubt__lte=0), "doubt"),
        (likely if choice.admits_proposals(DETECTOR) else likely.none(), "score"),
    ]


def _narrowed(rows: QuerySet[Row], *conditions: Q | None) -> QuerySet[Row]:
    """Give the most telling condition first. A double negation keeps SQLite from using the others' indexes."""
    given = [condition for condition in conditions if condition]
    return rows.filter(*given[:1], *(~Q(~condition) for condition in given[1:]))


def _waiting(user: User, choice: Choice) -> QuerySet[Waiting]:
    return _narrowed(
        Waiting.objects.visible_to(user).in_queue(choice.uncertain),
        Q(annotation__uuid=choice.call) if choice.call else None,
        Q(recording=choice.recording) if choice.recording else None,
        Q(played=True) if choice.source == Source.GAME else None,
        Q(author=choice.person) if choice.person else None,
        Q(call_type=choice.type) if choice.type else None,
        Q(source=choice.source) if choice.source not in ("", Source.GAME) else None,
    )


def _proposals(user: User, choice: Choice) -> tuple[QuerySet[Proposal], QuerySet[Proposal]]:
    """Those that the game has settled, and the likely ones among the rest."""
    visible = Proposal.objects.exclude(recording__in=hidden_recordings(user))
    chosen = (Q(uuid=choice.call) if choice.call else None, Q(recording=choice.recording) if choice.recording else None)
    settled = settled_puzzles().filter(proposal__isnull=False).values("proposal")
    played = Q(pk__in=settled.filter(label=choice.type) if choice.type else settled)
    likely = Q(state=State.OPEN, score__gte=DEFAULT_THRESHOLD) & (Q(suggested_type=choice.type) if choice.type else Q())
    return (
        _narrowed(visible, *chosen, played, Q(state=State.OPEN)),
        _narrowed(visible, *chosen, likely).exclude(pk__in=settled),
    )


def _annotation_items(ids: Sequence[int], suggesting: bool) -> dict[int, Item]:
    calls = list(Annotation.objects.filter(pk__in=ids).for_display())
    if not calls:
        return {}
    near = (Q(recording=call.recording_id, start_s__lte=call.end_s, end_s__gte=call.start_s) for call in calls)
    around = list(Annotation.objects.filter(reduce(or_, near)).select_related("label", "author"))
    items = {}
    for each in gather(calls, around):
        said = reasons(each if suggesting else replace(each, guess=None))
        items[each.annotation.pk] = Item(each.annotation, likely_label(each), said, each.source, each.others)
    for revision in Revision.objects.filter(annotation__in=ids).exclude(comment="").select_related("editor"):
        items[revision.annotation_id].comments.append(revision)
    return items


def _proposal_items(ids: Sequence[int], suggesting: bool) -> dict[int, Item]:
    items = {}
    for proposal in Proposal.objects.filter(pk__in=ids).select_related("recording", "suggested_type"):
        label = proposal.suggested_type if suggesting else None
        said = [Reason(DETECTOR, f"The detector proposes this box, with a score of {proposal.score:.2f}")]
        if label:
            said.append(Reason("matcher", f"The matcher suggests {label}", label))
        items[proposal.pk] = Item(proposal, label, said, DETECTOR)
    for puzzle in settled_puzzles().filter(proposal__in=items):
        if puzzle.label and puzzle.proposal_id:
            item = items[puzzle.proposal_id]
            item.label = puzzle.label
            item.reasons.insert(0, game_reason(puzzle.label, puzzle.probability, WEIGHTS["named"]))
    return items
