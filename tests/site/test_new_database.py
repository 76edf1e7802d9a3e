"""A new database is made from the migrations' last state, and must be the same as one that went through them all."""

import json
from pathlib import Path

import pytest

from tests.databases import copy_empty_database
from tests.running import RunningSite

# Names that Django makes up follow a table's history, and so does the order of its columns. Neither is compared.
DESCRIBE = r"""
import json, re
from django.contrib.auth.models import Group
from django.db import connection
read, cursor, found = connection.introspection, connection.cursor(), {}
made_up = re.compile("^(__|fk_)|_[0-9a-f]{8}(_|$)|_(pkey|key|check)1?$")
for table in read.table_names(include_views=True):
    columns = [str(each) for each in read.get_table_description(cursor, table)]
    rules = [
        str((None if made_up.search(name) else name, sorted(rule.items())))
        for name, rule in read.get_constraints(cursor, table).items()
    ]
    cursor.execute(f'SELECT count(*) FROM "{table}"')
    found[table] = {"columns": sorted(columns), "rules": sorted(rules), "rows": cursor.fetchone()[0]}
if connection.vendor == "sqlite":
    cursor.execute("SELECT sql FROM sqlite_master WHERE type = 'trigger' OR type = 'index' AND sql LIKE '%WHERE%'")
else:
    triggers = "SELECT trigger_name FROM information_schema.triggers"
    cursor.execute(f"SELECT indexdef FROM pg_indexes WHERE indexdef LIKE '%WHERE%' UNION {triggers}")
found["conditions and triggers"] = sorted(cursor.fetchall())
found["rights"] = sorted(Group.objects.values_list("name", "permissions__codename"))
found["labels"] = sorted(Label.objects.values_list("pk", "name", "species"))
print(json.dumps(found))
"""


@pytest.mark.slow
def test_a_new_database_is_the_same_as_a_migrated_one(tmp_path):
    new, migrated = RunningSite(tmp_path / "new"), RunningSite(tmp_path / "migrated")
    new.json("prepare")
    if migrated.environment["DATABASE_URL"]:
        migrated.run("createcachetable", check=True)
        migrated.run("migrate", check=True)
    else:
        copy_empty_database(migrated.database)
    assert json.loads(new.python(DESCRIBE)) == json.loads(migrated.python(DESCRIBE)), "see also_on_new_databases"


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])
def test_a_new_database_goes_back_to_the_shape_of_each_releases_backup(tmp_path, release):
    site = RunningSite(tmp_path)
    site.json("prepare")
    site.json("restore", Path(__file__).parent / "backups" / f"{release}.zip")
    assert site.run("verify").returncode == 0
