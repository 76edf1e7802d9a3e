"""Annotations as `AnnotationSerializer` gives them, but several times faster: opening a tape loads thousands."""

from collections import defaultdict
from functools import cache
from typing import Any

from django.db.models import QuerySet

from annotations.calls.editing import BOUNDS
from annotations.calls.models import Annotation
from annotations.people.models import Visitor

AS_STORED = ("recording", *BOUNDS, "label", "unsure", "note", "status", "deleted", "version", "updated_at")


def cursors_and_rows(annotations: QuerySet[Annotation], visitor: Visitor) -> list[tuple[int, dict[str, Any]]]:
    @cache
    def can_edit(author: int | None, status: str) -> bool:
        return Annotation(author_id=author, status=status).editable_by(visitor)

    stored = list(annotations.values(*AS_STORED, "pk", "uuid", "cursor", "author", "author__username", "label__name"))
    links = Annotation.pods.through.objects.filter(annotation__in=[row["pk"] for row in stored])
    pods = defaultdict(list)
    for pk, name in links.order_by("pod__name").values_list("annotation", "pod__name"):
        pods[pk].append(name)

    def served(row: Any) -> dict[str, Any]:
        return {
            "id": str(row["uuid"]),
            **{name: row[name] for name in AS_STORED},
            "label_name": row["label__name"] or "",
            "pods": pods[row["pk"]],
            "author": row["author__username"] or "",
            "can_edit": can_edit(row["author"], row["status"]),
        }

    return [(row["cursor"], served(row)) for row in stored]
