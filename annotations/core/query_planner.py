"""Telling SQLite's query planner how large the tables are. PostgreSQL finds that out by itself."""

import math
import time

from django.db import connection

EVERY_S = 60
FEWEST_ROWS = 2000
"""A smaller table is left unmeasured. The planner then takes it for large, which stays right if an import fills it."""
ROWS_LOOKED_AT = 1000

_analysed_at = -math.inf


def analyse_tables() -> None:
    """Run `ANALYZE` on a sample of each large table, unless this process has just done so. It takes milliseconds.

    Without it, SQLite takes any index for a selective one, and may read a whole collection to find one file.
    """
    global _analysed_at
    if connection.vendor != "sqlite" or connection.in_atomic_block or time.monotonic() - _analysed_at < EVERY_S:
        return
    _analysed_at = time.monotonic()
    with connection.cursor() as cursor:
        cursor.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%%'")
        tables = [connection.ops.quote_name(name) for (name,) in cursor.fetchall() if not name.startswith("sqlite_")]
        cursor.execute("SELECT " + ", ".join(f"(SELECT 1 FROM {each} LIMIT 1 OFFSET {FEWEST_ROWS})" for each in tables))
        for table in [table for table, is_large in zip(tables, cursor.fetchone(), strict=True) if is_large]:
            cursor.execute(f"PRAGMA analysis_limit = {ROWS_LOOKED_AT}")
            cursor.execute(f"ANALYZE {table}")
