"""What is ready for a player, and asking a worker for more. Only a little is prepared ahead of each."""

from datetime import timedelta

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, TextChoices
from django.utils import timezone

from annotations.calls.models import Call, CallQuerySet, Exemplar
from annotations.game.models import Lineup, Player, Puzzle, Round
from annotations.jobs.models import Job, Priority
from annotations.jobs.sending import enqueue
from annotations.matching.requests import DESCRIBE
from annotations.recordings.changes import UPDATE_DERIVED
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

TASK = "game.prepare"
PUZZLES_AHEAD = 12
PROBES_AHEAD = 6
REST = timedelta(seconds=10)
"""How long to wait before looking again, after a worker found nothing more to prepare."""


class Shortage(TextChoices):
    PREPARING = "preparing"
    NOTHING_TO_LABEL = "nothing_to_label"
    TOO_FEW_REFERENCES = "too_few_references"


def plays_simulated(player: Player) -> bool:
    """Whether the player gets the sample.

    Nobody's time goes on it once there are real recordings and a real catalog.
    """
    real = Recording.objects.visible_to(player.person).in_archive().filter(collection__simulated=False)
    return not (real.exists() and Label.objects.filter(catalog__simulated=False).exists())


def collections_of(player: Player) -> QuerySet[Collection]:
    return Collection.objects.visible_to(player.person).in_archive().filter(simulated=plays_simulated(player))


def puzzles_for(player: Player) -> QuerySet[Puzzle]:
    """The puzzles that the player has not had: first what nobody holds, and of that what has the most votes."""
    had = Round.objects.filter(puzzle=OuterRef("pk"), player=player)
    ready = Puzzle.objects.playable().filter(~Exists(had), lineup__collection__in=collections_of(player))
    held = ExpressionWrapper(Q(held_until__gt=timezone.now()), BooleanField())
    return ready.order_by(held, "-votes", "pk")


def probes_for(player: Player, collection: Collection) -> QuerySet[Lineup]:
    had = player.rounds.filter(probe=True, known__isnull=False)
    return Lineup.objects.probes(collection).exclude(known__in=had.values("known"))


def lacks_puzzles(player: Player) -> bool:
    return puzzles_for(player).filter(held_until__lte=timezone.now())[:PUZZLES_AHEAD].count() < PUZZLES_AHEAD


def lacking_probes(player: Player) -> list[Collection]:
    """The collections that the player is about to play, and for which they have few probes left."""
    coming = set(puzzles_for(player).values_list("lineup__collection", flat=True)[:PUZZLES_AHEAD])
    collections = Collection.objects.filter(pk__in=coming)
    return [each for each in collections if probes_for(player, each)[:PROBES_AHEAD].count() < PROBES_AHEAD]


def restock(player: Player, *, waiting: bool) -> None:
    """Ask for more if the player is running short: ahead of bulk work only if they are `waiting` with no round."""
    resting = player.stocked_at and player.stocked_at > timezone.now() - REST
    if not resting and (lacks_puzzles(player) or lacking_probes(player)):
        enqueue(TASK, Priority.PLAYER if waiting else Priority.SHORT, key=_job_key(player), player=player.pk)


def is_being_stocked(player: Player) -> bool:
    return Job.objects.filter(priority=Priority.PLAYER).under_way(TASK, key=_job_key(player))


def why_none(player: Player) -> Shortage:
    references = (
        Call.objects.visible_to(player.person).references().filter(label__catalog__simulated=plays_simulated(player))
    )
    if not has_two_types(references):
        return Shortage.TOO_FEW_REFERENCES
    being_described = Job.objects.under_way(UPDATE_DERIVED, DESCRIBE)
    if being_described and not has_two_types(references.filter(features__reference_type__isnull=False)):
        return Shortage.PREPARING
    return Shortage.PREPARING if is_being_stocked(player) or puzzles_for(player).exists() else Shortage.NOTHING_TO_LABEL


def _job_key(player: Player) -> str:
    return f"game {player.pk}"


def has_two_types(references: CallQuerySet) -> bool:
    label = Label.objects.filter(pk__in=references.values_list("label", flat=True)[:1]).first()
    if label is None:
        return False
    return references.exclude(label=label.call_type_id).exclude(label__parent=label.call_type_id).exists()


def from_the_same_day(call: Call) -> CallQuerySet:
    """The other exemplars of a catalog clip's group, which may be the very same call."""
    group = Exemplar.objects.filter(box__call=call).exclude(group="").values("group")
    return Call.objects.filter(pk__in=Exemplar.objects.filter(group__in=group).values("box__call"))
