"""Boxes as `AnnotationSerializer` gives them, but several times faster, for lists: opening a tape loads thousands."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet

from annotations.calls import visibility
from annotations.calls.bounded import BOUNDS
from annotations.calls.models import Box, BoxQuerySet
from annotations.people.models import Visitor


def box_values(boxes: BoxQuerySet) -> QuerySet[Box, Any]:
    own = ("recording", *BOUNDS, "label", "unsure", "note", "status", "deleted", "version", "updated_at", "call")
    more = ("uuid", "author", "author__username", "label__name", "field_values")
    of_call = {name: F(f"call__{name}") for name in ("lead", "twin_of", "cursor")}
    return boxes.values(*own, *more, call_status=F("call__status"), **of_call)  # type: ignore[no-any-return]


def pod_values(box_ids: Any) -> QuerySet[Any, tuple[UUID, str]]:
    return Box.pods.through.objects.filter(box__in=box_ids).order_by("pod__name").values_list("box__uuid", "pod__name")


def annotation_rows(
    rows: list[dict[str, Any]], pods: Iterable[tuple[UUID, str]], visitor: Visitor
) -> list[dict[str, Any]]:
    """Turn what `box_values` and `pod_values` have read into the API's annotations."""
    pod_names, may_change = defaultdict(list), cache(partial(visibility.may_change, visitor))
    for uuid, name in pods:
        pod_names[uuid].append(name)
    for row in rows:
        row["can_edit"] = may_change(row["author"], row["status"])
        row |= {"id": row.pop("uuid"), "author": row.pop("author__username") or ""}
        row |= {"label_name": row.pop("label__name") or "", "pods": pod_names[row["id"]], **row.pop("field_values")}
    return rows
