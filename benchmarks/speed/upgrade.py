"""How long the upgrade of a large site takes from release 0.1.0, which had no calls. The rows are simulated.

Give it the URL of an empty database. It fills that as `scale` does, in the old shape, and migrates it.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
import time
import zipfile

import django

from tests.databases import ROOT

ANNOTATIONS_SQL = """
INSERT INTO calls_annotation (id, uuid, recording_id, channel, start_s, end_s, low_hz, high_hz, label_id, unsure, note,
    author_id, status, deleted, version, cursor, created_at, updated_at)
SELECT n, {uuid}, recording, 1, start_s, start_s + 1.5, 500, 9000, label, false, '', author, status, deleted, 1, n,
    {now}, {now} FROM drawn;
INSERT INTO calls_revision (annotation_id, version, change_id, action, state, comment, editor_id, at)
SELECT n, 1, {uuid}, 'drawn', '{{}}', '', author, {now} FROM drawn;
INSERT INTO calls_opinion (annotation_id, version, person_id, label_id, unsure, source, verdict, suggestion_shown, at)
SELECT n, 1, author, label, false, 'typed', '', false, {now} FROM drawn WHERE label > 0;
INSERT INTO calls_changecounter (recording_id, count) SELECT recording, max(n) FROM drawn GROUP BY 1;
INSERT INTO detection_proposal (uuid, recording_id, channel, start_s, end_s, score, suggested_type_id, state)
SELECT {proposal_uuid}, 1 + n % 27000, 1, n / 27000 * 14, n / 27000 * 14 + 1.5, n % 997 / 997.0, 9,
    CASE n % 101 WHEN 0 THEN 'dismissed' ELSE 'open' END FROM {proposals}
"""


def upgrade(proposals: int) -> None:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from annotations.core.database import prepare_site
    from benchmarks.speed import scale_archive as archive
    from benchmarks.speed.scale_timing import processor_s
    from orchive.backup.format import MANIFEST

    if connection.introspection.table_names():
        sys.exit("This database is not empty.")
    prepare_site()
    archive.add_people_and_labels()
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    with zipfile.ZipFile(ROOT / "tests" / "site" / "backups" / "0.1.0.zip") as backup:
        released = json.loads(backup.read(MANIFEST))["migrations"]
    executor.migrate([(app, released.get(app)) for app, _ in graph.leaf_nodes()])
    then = executor.loader.project_state(list(released.items())).apps
    with archive.filling() as cursor:
        archive.add_tapes(lambda model: then.get_model(model._meta.label))
        ids = {"uuid": archive.uuid_of("n"), "proposal_uuid": archive.uuid_of(f"n + {archive.ANNOTATIONS}")}
        statements = ANNOTATIONS_SQL.format(**ids, now=archive.NOW, proposals=archive.numbers(proposals))
        for statement in (archive.PEOPLES_SQL, *statements.split(";"), "DROP TABLE drawn"):
            cursor.execute(statement)
    marks = [(time.perf_counter(), processor_s())]

    def tell(what: object, since: tuple[float, float]) -> None:
        marks.append((time.perf_counter(), processor_s()))
        print(
            f"{marks[-1][0] - since[0]:6.0f} s, {marks[-1][1] - since[1]:4.0f} s of processor time: {what}", flush=True
        )

    def show(action: str, migration: object = None, fake: object = False) -> None:
        if action == "apply_success":
            tell(migration, marks[-1])

    MigrationExecutor(connection, show).migrate(graph.leaf_nodes())
    tell(f"all, in {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB", marks[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", metavar="URL", help="such as sqlite:////tmp/upgrade.db")
    parser.add_argument("--proposals", type=int, default=100_000, help="beside 1,000,000 annotations; default 100,000")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ORCHIVE_HOME=home, DATABASE_URL=options.database, DJANGO_SETTINGS_MODULE="orchive.settings")
        django.setup()
        upgrade(options.proposals)


if __name__ == "__main__":
    main()
