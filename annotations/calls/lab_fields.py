"""The values of a lab's own fields: checking them, reading them from text, and picking boxes by them."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.db.models import Q

from annotations.calls.models import FieldKind, LabField
from annotations.core.errors import Refused
from annotations.core.numbers import EITHER_WAY
from annotations.vocabulary.spelling import name_key

KEY = re.compile(r"field_[1-9][0-9]{0,17}")
LONGEST_TEXT = 500
MOST_CONDITIONS = 10
FILTER_HELP = "Such as quality=good; range>=200; boat~ferry (contains); quality= (not set)."
_CONDITION = re.compile(r"([^=<>~]+)(<=|>=|[=<>~])(.*)", re.DOTALL)
_LOOKUPS: dict[str, dict[str, str]] = {
    FieldKind.CHOICE: {"=": "exact"},
    FieldKind.NUMBER: {"=": "exact", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte"},
    FieldKind.TEXT: {"=": "iexact", "~": "icontains"},
}


def by_name() -> dict[str, LabField]:
    """The lab's fields, by the `name_key` of each name that they have or had."""
    fields = list(LabField.objects.all())
    return {name_key(name): each for each in fields for name in each.former_names} | {
        name_key(each.name): each for each in fields
    }


def checked(field: LabField, value: Any) -> Any:
    """What to store, or None for no value. What is retired still passes, as unsent work and old files may have it."""
    if isinstance(value, str):
        value = " ".join(value.replace("\0", "").encode(errors="replace").decode().split())
    if value in (None, ""):
        return None
    if field.kind == FieldKind.TEXT:
        if not isinstance(value, str) or len(value) > LONGEST_TEXT:
            raise Refused(f"{field} takes text of up to {LONGEST_TEXT} characters.")
        return value
    if field.kind == FieldKind.NUMBER:
        return _number(field, value)
    if choice := field.choice_named(value) if isinstance(value, str) else None:
        return choice["id"]
    if type(value) is int and any(choice["id"] == value for choice in field.choices):
        return value
    offered = ", ".join(choice["name"] for choice in field.choices if not choice["retired"])
    raise Refused(f"{field} is one of {offered}, not “{str(value)[:60]}”.")


def _number(field: LabField, value: Any) -> float:
    if isinstance(value, str) and "," in value and EITHER_WAY.match(value):
        raise Refused(f"{field} is “{value}”, which can be read in two ways: write it with a point, or with no comma.")
    with suppress(ValueError):
        if math.isfinite(number := float(str(value).replace(",", "."))):
            return int(number) if number.is_integer() and abs(number) < 2**53 else number
    raise Refused(f"{field} takes a number, not “{str(value)[:60]}”.")


def updated(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A box's values, with only those set or cleared that `changes` names."""
    fields = {each.key: each for each in LabField.objects.all()}
    if unknown := changes.keys() - fields.keys():
        raise Refused(f"There is no {min(unknown)}.")
    merged = {**values, **{key: checked(fields[key], value) for key, value in changes.items()}}
    return {key: value for key, value in merged.items() if value is not None}


def matching(conditions: str, box: str = "") -> Q:
    """The boxes that meet conditions such as FILTER_HELP's. `box` leads from a row to its box, as `lead__` does."""
    fields, found = by_name(), Q()
    parts = [part.strip() for part in conditions.split(";") if part.strip()]
    if len(parts) > MOST_CONDITIONS:
        raise Refused(f"Give up to {MOST_CONDITIONS} conditions.")
    for part in parts:
        if not (condition := _CONDITION.fullmatch(part)):
            raise Refused(f"“{part}” is no condition. {FILTER_HELP}")
        name, sign, text = condition.groups()
        if not (field := fields.get(name_key(name))):
            raise Refused(f"No field is named “{name.strip()}”.")
        lookups, value, path = _LOOKUPS[field.kind], checked(field, text), f"{box}field_values__{field.key}"
        if sign not in lookups or (value is None and sign != "="):
            raise Refused(f"{field} takes {' or '.join(lookups)}, and then a value.")
        found &= Q(**{f"{path}__isnull": True} if value is None else {f"{path}__{lookups[sign]}": value})
    return found
