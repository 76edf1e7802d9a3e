"""Storing many rows without making a model instance for each."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import JSONField, Model, UUIDField

BATCH = 500


def insert(model: type[Model], columns: Mapping[str, Sequence[Any]], **same: Any) -> list[int]:
    """Like `bulk_create` but far cheaper, for numbers, text, UUIDs and JSON by column. Returns the rows' ids."""
    fields, database = model._meta.concrete_fields, connections[DEFAULT_DB_ALIAS]
    count, values = len(next(iter(columns.values()))), {}
    for each in fields:
        if each.name not in columns:
            if not each.primary_key:
                values[each.column] = [each.get_db_prep_save(same.get(each.name, each.get_default()), database)] * count
        elif isinstance(getattr(each, "target_field", each), UUIDField):
            values[each.column] = [value and value.hex for value in columns[each.name]]
        else:
            given = columns[each.name]
            values[each.column] = list(map(json.dumps, given) if isinstance(each, JSONField) else given)
    rows, marks, ids = list(zip(*values.values(), strict=True)), f"({', '.join(['%s'] * len(values))})", list[int]()
    into = f"INSERT INTO {model._meta.db_table} ({', '.join(map(database.ops.quote_name, values))})"
    with database.cursor() as cursor:
        for first in range(0, count, BATCH):
            some = rows[first : first + BATCH]
            statement = f"{into} VALUES {', '.join([marks] * len(some))} RETURNING {model._meta.pk.column}"
            cursor.execute(statement, [value for row in some for value in row])
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids


def update(model: type[Model], ids: Sequence[int], columns: Mapping[str, Sequence[Any]]) -> None:
    """Like `bulk_update` but far cheaper, for numbers, text and UUIDs by column."""
    if not ids:
        return
    database, key = connections[DEFAULT_DB_ALIAS], model._meta.pk.column
    fields: list[Any] = [model._meta.get_field(name) for name in columns]
    values = [
        [value and value.hex for value in given]
        if isinstance(getattr(each, "target_field", each), UUIDField)
        else given
        for each, given in zip(fields, columns.values(), strict=True)
    ]
    # PostgreSQL takes a column of nulls or of hex digits for text.
    cast = "CAST({} AS {})" if database.vendor == "postgresql" else "{}"
    given = (cast.format(f"given.column{n}", each.db_type(database)) for n, each in enumerate(fields, 2))
    changes = ", ".join(f"{database.ops.quote_name(x.column)} = {new}" for x, new in zip(fields, given, strict=True))
    rows, marks = list(zip(ids, *values, strict=True)), f"({', '.join(['%s'] * (1 + len(values)))})"
    with database.cursor() as cursor:
        for first in range(0, len(rows), BATCH):
            some = rows[first : first + BATCH]
            table = f"(VALUES {', '.join([marks] * len(some))}) AS given"
            statement = f"UPDATE {model._meta.db_table} SET {changes} FROM {table} WHERE {key} = given.column1"
            cursor.execute(statement, [value for row in some for value in row])
