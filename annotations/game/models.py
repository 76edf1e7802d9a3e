import uuid
from typing import Any, Self

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from analysis.crowd.skill import Outcome
from annotations.calls import visibility
from annotations.calls.assignment.box_comparison import ANY_CALL
from annotations.calls.bounded import Bounded
from annotations.calls.choices import LABELLED_BY_PEOPLE, CallStatus
from annotations.calls.models import Call, blinded_recordings, is_orca_call
from annotations.game.media import Media
from annotations.people.models import User
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label
from annotations.vocabulary.spelling import label_key


def wants_a_type(path: str = "") -> Q:
    """Calls, at the end of a lookup such as `call__`, that are likely proposals, unlabelled or only "orca call"."""

    def where(**lookups: Any) -> Q:
        return Q(**{f"{path}{lookup}": value for lookup, value in lookups.items()})

    general = Label.objects.filter(catalog=None, key=label_key(ANY_CALL)).values("pk")
    drawn = where(status__in=LABELLED_BY_PEOPLE) & (where(label=None) | where(label__in=general))
    proposed = where(status=CallStatus.PROPOSED) & is_orca_call(path)
    return (
        (drawn | proposed) & where(twin_of=None, recording__deleted=False) & ~where(recording__in=blinded_recordings())
    )


def _where_it_was(path: str) -> Q:
    return Q(**{f"{path}__{bound}": F(bound) for bound in ("channel", "start_s", "end_s")})


class PlayedBounds(models.Model):
    """Where in its recording a call was when it was prepared or shown. Its box may have moved since."""

    channel = models.PositiveSmallIntegerField(default=1)
    start_s = models.FloatField(default=0)
    end_s = models.FloatField(default=0)

    class Meta:
        abstract = True


def place_of(box: PlayedBounds | Bounded) -> dict[str, Any]:
    return {"channel": box.channel, "start_s": box.start_s, "end_s": box.end_s}


class PuzzleState(models.TextChoices):
    OPEN = "open"
    SETTLED = "settled"
    UNSETTLED = "unsettled", "retired without an answer"


class PuzzleQuerySet(models.QuerySet["Puzzle"]):
    def playable(self) -> Self:
        """The open puzzles whose call still wants a type and is where it was."""
        return self.filter(wants_a_type("call__"), _where_it_was("call"), state=PuzzleState.OPEN)

    def settled(self) -> Self:
        """The settled puzzles whose call is where it was, since the players settled the sound that they were shown."""
        return self.filter(_where_it_was("call"), state=PuzzleState.SETTLED, label__isnull=False)

    def moved(self) -> Self:
        return self.exclude(_where_it_was("call"))


class Puzzle(PlayedBounds):
    """An unlabelled call, as the players get it."""

    call = models.OneToOneField(Call, models.CASCADE, related_name="puzzle")
    state = models.CharField(max_length=10, choices=PuzzleState.choices, default=PuzzleState.OPEN)
    label = models.ForeignKey(Label, models.SET_NULL, null=True, blank=True, related_name="puzzles")
    probability = models.FloatField(default=0, help_text="That the likeliest type is the true one.")
    settled_at = models.DateTimeField(null=True, blank=True)
    votes = models.PositiveIntegerField(default=0)
    held_until = models.DateTimeField(default=timezone.now, help_text="A player has it, so others get it last.")

    objects = PuzzleQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "-votes", "id"])]

    def __str__(self) -> str:
        return f"puzzle {self.pk}"


class LineupQuerySet(models.QuerySet["Lineup"]):
    def probes(self, collection: Collection) -> Self:
        """The lineups of probes whose call is still a reference, and where it was."""
        still_known = visibility.references(collection).filter(pk=OuterRef("known"))
        return self.filter(Exists(still_known), _where_it_was("known"), collection=collection)


class Lineup(PlayedBounds):
    """All that a round needs, made ahead by a worker: for a puzzle, or for a verified call that serves as a probe."""

    derived = True

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    puzzle = models.OneToOneField(Puzzle, models.CASCADE, null=True, blank=True, related_name="lineup")
    known = models.ForeignKey(Call, models.CASCADE, null=True, blank=True, related_name="+")
    references = models.JSONField(help_text="The id of each likely type's nearest verified call, nearest first.")
    picture = models.BinaryField()
    sound = models.BinaryField()
    duration_s = models.FloatField()

    objects = LineupQuerySet.as_manager()

    def __str__(self) -> str:
        return f"lineup {self.pk}"

    @property
    def media(self) -> Media:
        return Media(bytes(self.picture), bytes(self.sound), self.duration_s)


class Player(models.Model):
    """A person who has opened the game."""

    person = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="player")
    score = models.PositiveIntegerField(default=0)
    streak = models.PositiveIntegerField(default=0, help_text="Probes answered rightly in a row.")
    listed = models.BooleanField(default=False, help_text="Has chosen to be on the leaderboard.")
    taught = models.BooleanField(default=False, help_text="Has finished or skipped the tutorial.")
    stocked_at = models.DateTimeField(null=True, blank=True, help_text="When a worker last looked for their calls.")

    class Meta:
        indexes = [models.Index(fields=["listed", "-score"])]

    def __str__(self) -> str:
        return f"player {self.pk}"


class Choice(models.TextChoices):
    LEFT = "left"
    RIGHT = "right"
    NEITHER = "neither"
    NOT_SURE = "not_sure"


class Round(PlayedBounds):
    """What one player was shown, and what they answered."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    player = models.ForeignKey(Player, models.CASCADE, related_name="rounds", db_index=False)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", help_text="The one being played.")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+", help_text="Of the call that was shown.")
    probe = models.BooleanField(default=False)
    puzzle = models.ForeignKey(Puzzle, models.SET_NULL, null=True, blank=True, related_name="rounds", db_index=False)
    known = models.ForeignKey(Call, models.SET_NULL, null=True, blank=True, related_name="+")
    left = models.ForeignKey(Call, models.SET_NULL, null=True, blank=True, related_name="+")
    right = models.ForeignKey(Call, models.SET_NULL, null=True, blank=True, related_name="+")
    left_type = models.ForeignKey(Label, models.CASCADE, related_name="+")
    right_type = models.ForeignKey(Label, models.CASCADE, related_name="+")
    dealt_at = models.DateTimeField(default=timezone.now)
    choice = models.CharField(max_length=10, choices=Choice.choices, blank=True)
    answered_at = models.DateTimeField(null=True, blank=True)
    outcome = models.PositiveSmallIntegerField(null=True, blank=True, choices=[(int(o), o.name) for o in Outcome])
    points = models.PositiveSmallIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["player", "probe", "outcome"]), models.Index(fields=["player", "answered_at"])]
        constraints = [models.UniqueConstraint(fields=["puzzle", "player"], name="one_vote_per_call")]

    def __str__(self) -> str:
        return f"round {self.pk}"
