"""Filling a SQLite site with a month of short files in seconds, by copying the rows of one hour."""

from django.apps import apps
from django.db import connection, models, transaction

from annotations.recordings.models import Recording

COPIED = {
    "recordings.Recording": "id",
    "recordings.Segment": "recording",
    "recordings.ChannelStation": "recording",
    "recordings.LongTermColumns": "link__recording",
    "recordings.NoiseLevels": "recording",
    "presence.Placement": "recording",
    "detection.Scan": "recording",
    "calls.ChangeCounter": "recording",
    "calls.Call": "recording",
    "calls.Box": "recording",
    "matching.Prediction": "call__recording",
}
"""The tables that grow with the files and their calls, and how each leads to its recording."""
ID_STEP = 10_000
"""What each copy adds to the ids, which is more than any table holds."""
HOUR_S = 3600


@transaction.atomic
def repeat_hour(folder: str, hours: int) -> None:
    """Copy the recordings of a folder, which fill one hour, into the hours that follow, until there are so many."""
    recordings = list(Recording.objects.filter(path__startswith=f"{folder}/").values_list("pk", flat=True))
    with connection.cursor() as cursor:
        for label, to_recording in COPIED.items():
            model = apps.get_model(label)
            rows = model._base_manager.filter(**{f"{to_recording}__in": recordings})
            ids = ", ".join(map(str, rows.values_list("pk", flat=True)))
            table, key, fields = model._meta.db_table, model._meta.pk.column, model._meta.concrete_fields
            cursor.execute(
                f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < {hours})
                INSERT INTO {table} ({", ".join(f'"{field.column}"' for field in fields)})
                SELECT {", ".join(map(_in_copy, fields))} FROM copies, {table} WHERE {key} IN ({ids})"""
            )


def _in_copy(field: models.Field[object, object]) -> str:
    """The SQL for a column's value in the copy numbered `n`."""
    column = f'"{field.column}"'
    if field.column in ("uuid", "lead_id", "sha256", "sound_print"):
        return f"printf('%04x', n) || substr({column}, 1, length({column}) - 4)"
    if field.primary_key or (isinstance(field.related_model, type) and field.related_model._meta.label in COPIED):
        return f"{column} + n * {ID_STEP}"
    shifted = {
        "starts_at": f"datetime({column}, n || ' hours')",
        "start": f"{column} + n * {HOUR_S}",
        "end": f"{column} + n * {HOUR_S}",
        "path": f"n || '/' || {column}",
    }
    return shifted.get(field.column, column)
