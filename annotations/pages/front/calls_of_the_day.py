"""Some clear calls to show, which change daily."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils import timezone

from annotations.calls.models import Call
from annotations.core.prepared import prepared
from annotations.pages.browsing.catalogs import one_of_each_type
from annotations.pages.browsing.filters import all_labels
from annotations.pages.figures.totals import FigureScope, by_type
from annotations.people.models import Visitor

WHALE_CLASSES = ("orca call", "variable call", "whistle")


def calls_of_the_day(visitor: Visitor, scope: FigureScope, exemplars: list[Call]) -> list[Call]:
    """A call of each type, starting with another each day. A catalog's are the clearest, but any real call comes
    before a simulated one."""
    calls = one_of_each_type(_real(exemplars))
    if not calls:
        examples = _examples(visitor, scope)
        calls = _real(examples) or one_of_each_type(exemplars) or examples
    first = timezone.now().toordinal() % len(calls) if calls else 0
    return calls[first:] + calls[:first]


def _real(calls: Sequence[Call]) -> list[Call]:
    return [call for call in calls if not call.recording.collection.simulated]


def _examples(visitor: Visitor, scope: FigureScope) -> list[Call]:
    types = by_type(scope.collection_years, all_labels(visitor))
    ids = [sums.example for label, sums in types if label and (label.catalog_id or label.name in WHALE_CLASSES)]
    return _with_collections(visitor, ids)


@prepared
def _with_collections(visitor: Visitor, ids: list[int]) -> QuerySet[Call]:
    calls = Call.objects.visible_to(visitor).annotated().filter(pk__in=ids)
    return calls.select_related("recording__collection", "label").order_by("pk")
