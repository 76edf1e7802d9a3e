"""The columns of a file that are headed like one of the lab's own fields."""

from collections.abc import Sequence
from typing import Any

from annotations.calls import lab_fields
from annotations.calls.models import FieldKind, LabField
from annotations.core.cells import NO_VALUE, unescaped
from annotations.core.errors import Refused
from annotations.vocabulary.spelling import name_key


class FieldColumns:
    def __init__(self, headings: Sequence[str], without_role: Sequence[str]) -> None:
        named = lab_fields.by_name()
        self.fields = {heading: named[name_key(heading)] for heading in without_role if name_key(heading) in named}
        self._places = [(headings.index(heading), field) for heading, field in self.fields.items()]

    def values(self, cells: Sequence[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for place, field in self._places:
            value = _value(field, unescaped(cells[place])) if place < len(cells) else None
            if value is not None and found.setdefault(field.key, value) != value:
                raise Refused(f"two of its columns give different values for {field}")
        return found


def _value(field: LabField, text: str) -> Any:
    if field.kind != FieldKind.TEXT and text.lower() in NO_VALUE and not field.choice_named(text):
        return None
    return lab_fields.checked(field, text)
