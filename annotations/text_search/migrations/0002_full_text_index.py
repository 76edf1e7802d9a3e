"""Each database's own full-text index over the words."""

from typing import Any

from django.db import migrations

ADD_ROW = "INSERT INTO text_search_fts (rowid, words) VALUES (new.id, new.words);"
DROP_ROW = "INSERT INTO text_search_fts (text_search_fts, rowid, words) VALUES ('delete', old.id, old.words);"
CREATE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE text_search_fts USING fts5(words, content='text_search_indexedtext', content_rowid='id',
        detail=none, columnsize=0, tokenize="ascii tokenchars '_'")""",
        f"CREATE TRIGGER text_search_added AFTER INSERT ON text_search_indexedtext BEGIN {ADD_ROW} END",
        f"CREATE TRIGGER text_search_deleted AFTER DELETE ON text_search_indexedtext BEGIN {DROP_ROW} END",
        f"CREATE TRIGGER text_search_changed AFTER UPDATE ON text_search_indexedtext BEGIN {DROP_ROW} {ADD_ROW} END",
    ],
    "postgresql": [
        """CREATE INDEX text_search_words ON text_search_indexedtext
        USING gin (array_to_tsvector(string_to_array(words, ' '))) WITH (gin_pending_list_limit = 256)"""
    ],
}
DROP = {
    "sqlite": [
        *(f"DROP TRIGGER text_search_{name}" for name in ("added", "deleted", "changed")),
        "DROP TABLE text_search_fts",
    ],
    "postgresql": ["DROP INDEX text_search_words"],
}


def create(apps: Any, schema_editor: Any) -> None:
    for statement in CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop(apps: Any, schema_editor: Any) -> None:
    for statement in DROP[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("text_search", "0001_initial")]

    also_on_new_databases = True

    operations = [migrations.RunPython(create, drop)]
