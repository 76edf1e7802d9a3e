"""Serializers for replies that are made many times a second."""

from copy import copy, deepcopy
from datetime import UTC
from operator import attrgetter
from typing import Any, TypeVar

from rest_framework import serializers

Instance = TypeVar("Instance")


class FieldsBuiltOnce(serializers.Serializer[Instance]):
    """Builds its fields once for its class, and gives each instance copies. They cannot depend on the context."""

    _built: dict[type, dict[str, Any]] = {}

    def get_fields(self) -> dict[str, Any]:
        if (built := self._built.get(type(self))) is None:
            built = self._built[type(self)] = self.build_fields()
        return {name: deepcopy(field) if _holds_fields(field) else copy(field) for name, field in built.items()}

    def build_fields(self) -> dict[str, Any]:
        return super().get_fields()


class QuickModelSerializer(FieldsBuiltOnce[Instance], serializers.ModelSerializer[Instance]):  # type: ignore[type-var]
    """Also reads columns directly, without DRF's tests for dictionaries and methods, or its look for a time zone."""

    def build_fields(self) -> dict[str, Any]:
        fields = super().build_fields()
        for name, field in fields.items():
            if _is_always_there(self.Meta.model, source := field.source or name):
                field.get_attribute = attrgetter(source)
            if isinstance(field, serializers.DateTimeField):
                field.timezone = UTC
        return fields


def _is_always_there(model: Any, source: str) -> bool:
    """Whether a source such as `call.status` is a column, reached through relations that are never null."""
    name, _, rest = source.partition(".")
    if not rest:
        return any(each.attname == name for each in model._meta.concrete_fields)
    relations = (each for each in model._meta.concrete_fields if each.is_relation and not each.null)
    return any(each.name == name and _is_always_there(each.related_model, rest) for each in relations)


def _holds_fields(field: Any) -> bool:
    return isinstance(field, serializers.BaseSerializer) or hasattr(field, "child") or hasattr(field, "child_relation")
