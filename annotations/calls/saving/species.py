"""What follows when a catalog or a call type turns out to be another species' or ecotype's."""

from django.db.models import QuerySet

from annotations.calls.models import Call
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.models import Recording
from annotations.vocabulary.models import Catalog, Label


def pass_on_species(source: Catalog | Label, was: tuple[str, str], heirs: QuerySet[Label]) -> None:
    """Give a new species and ecotype to the `heirs` that had the former ones, and count their calls again."""
    if was == (source.species, source.ecotype):
        return
    changed = list(heirs.filter(species=was[0], ecotype=was[1]).values_list("pk", flat=True))
    Label.objects.filter(pk__in=changed).update(species=source.species, ecotype=source.ecotype)
    calls = Call.objects.filter(label__in=[*changed, source.pk] if isinstance(source, Label) else changed)
    rebuild_derived(Recording.objects.filter(pk__in=calls.values("recording")))
