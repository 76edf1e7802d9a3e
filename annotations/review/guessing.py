"""Asking the matcher what it would call each waiting call. Runs in workers only."""

from django.db.models import Exists, OuterRef

from analysis.audio.errors import UnreadableAudio
from analysis.matching.features import VERSION
from annotations.calls.models import Annotation
from annotations.core.errors import Unavailable
from annotations.matching.analysing import CallAnalysis, loaded
from annotations.matching.models import Description, Ranking, digest, sound_key
from annotations.matching.references import site_references
from annotations.matching.scope import Scope, scope_for
from annotations.recordings.models import Collection
from annotations.review.models import Guess, Waiting
from annotations.review.refreshing import refresh_call
from annotations.vocabulary.models import Label

GUESSES_PER_JOB = 25
"""Few, so that other work on the bulk queue soon gets its turn."""
BATCH = 1000


def guess_some() -> bool:
    """Guess at the next few calls that lack a guess, and say whether there were any."""
    lacking = Waiting.objects.filter(guessed=False).order_by("annotation_id")
    calls = list(loaded().filter(pk__in=list(lacking.values_list("pk", flat=True)[:GUESSES_PER_JOB])))
    for call in calls:
        _guess(call)
    return bool(calls)


def keep_ranking(ranking: Ranking) -> None:
    """Take the guess from the suggestions that were made for a person."""
    call = loaded().filter(pk=ranking.annotation_id).first()
    if call and sound_key(call) == ranking.key:
        best = ranking.suggestions[0] if ranking.match and ranking.suggestions else {}
        _store(call, _stamp(scope_for(call.recording.collection)), best.get("label"), best.get("confidence", 0))


def expire_guesses() -> None:
    """Have calls guessed at again once the matcher has changed, or has other types to choose from."""
    for collection in Collection.objects.all():
        waiting = Waiting.objects.filter(recording__collection=collection, guessed=True).values("pk")
        stale = Guess.objects.filter(pk__in=waiting).exclude(stamp=_stamp(scope_for(collection)))
        ids = list(stale.values_list("pk", flat=True))
        for first in range(0, len(ids), BATCH):
            Waiting.objects.filter(pk__in=ids[first : first + BATCH]).update(guessed=False)


def _guess(call: Annotation) -> None:
    scope = scope_for(call.recording.collection)
    stamp = _stamp(scope)
    try:
        features = CallAnalysis(call).describe()
    except (Unavailable, UnreadableAudio):
        # No stamp matches the empty one, so this call is tried again at the next tidying.
        _store(call, "", None, 0)
        return
    same_sound = Annotation.objects.filter(recording=call.recording).overlapping(call.start_s, call.end_s)
    ranking = site_references().rank(features, scope, without=list(same_sound.values_list("pk", flat=True)))
    if ranking.match and ranking.suggestions:
        _store(call, stamp, ranking.suggestions[0].type, ranking.suggestions[0].confidence)
    else:
        _store(call, stamp, None, 0)


def _stamp(scope: Scope) -> str:
    described = Exists(Description.objects.filter(reference_type=OuterRef("pk")))
    known = Label.objects.filter(described, pk__in=scope.types).order_by("pk")
    return digest(VERSION, *known.values_list("pk", flat=True))


def _store(call: Annotation, stamp: str, call_type: int | None, confidence: float) -> None:
    guess = {"key": sound_key(call), "stamp": stamp, "call_type_id": call_type, "confidence": confidence}
    Guess.objects.update_or_create(annotation=call, defaults=guess)
    refresh_call(call)
