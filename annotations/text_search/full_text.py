"""Asking each database's own full-text index: FTS5 on SQLite, and GIN on PostgreSQL."""

import json
from typing import NamedTuple

from django.db import connection, transaction

SQLITE = """
    SELECT kind, source, recording_id
    FROM text_search_fts CROSS JOIN text_search_indexedtext ON id = text_search_fts.rowid
    WHERE text_search_fts MATCH %(query)s
    AND (%(within)s IS NULL OR recording_id IN (SELECT value FROM json_each(%(within)s)))
    ORDER BY text_search_fts.rowid LIMIT %(most)s
"""
# Adding 0 keeps the planner from starting at the recordings, and splitting the words of all their texts.
POSTGRESQL = """
    SELECT kind, source, recording_id FROM text_search_indexedtext
    WHERE array_to_tsvector(string_to_array(words, ' ')) @@ %(query)s::tsquery
    AND (%(within)s IS NULL OR recording_id + 0 = ANY(%(within)s::bigint[]))
    LIMIT %(most)s
"""


class IndexMatch(NamedTuple):
    kind: str
    source: int
    recording: int


def matching(clauses: list[list[str]], within: list[int] | None, most: int) -> list[IndexMatch]:
    """Up to `most` texts that have a term of each clause, on the recordings `within` if given."""
    if connection.vendor == "sqlite":
        either = (" OR ".join(f'"{term}"' for term in clause) for clause in clauses)
        query, ids = " AND ".join(f"({each})" for each in either), None if within is None else json.dumps(within)
        with connection.cursor() as cursor:
            cursor.execute(SQLITE, {"query": query, "within": ids, "most": most})
            return [IndexMatch(*row) for row in cursor.fetchall()]
    either = (" | ".join(f"'{term}'" for term in clause) for clause in clauses)
    query = " & ".join(f"({each})" for each in either)
    with transaction.atomic(), connection.cursor() as cursor:
        # Common words that never meet look like a quick win for a scan, which then reads the whole table.
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0")
        # With less memory it would note only pages, and split the words of each row on them again.
        cursor.execute("SET LOCAL work_mem = '64MB'; SET LOCAL jit = off")
        cursor.execute(POSTGRESQL, {"query": query, "within": within, "most": most})
        found = [IndexMatch(*row) for row in cursor.fetchall()]
        transaction.set_rollback(True)
    return found
