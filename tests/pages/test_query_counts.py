"""What the commonest requests ask of the database, and how many of those queries Django has to build each time."""

from unittest.mock import patch

import pytest
from django.db import connection
from django.db.models.sql.compiler import SQLCompiler
from django.test.utils import CaptureQueriesContext

from annotations.people.models import Level
from tests.world import run_pipeline

BOX = {"start_s": 3, "end_s": 3.5}
REQUESTS = {
    "draw": (lambda client, box: client.post("/api/annotations/", {"recording": box.recording_id, **BOX}), 13, 2),
    "move": (lambda client, box: client.patch(f"/api/annotations/{box.uuid}/", {"version": box.version, **BOX}), 13, 2),
    "news": (lambda client, box: client.get(f"/api/recordings/{box.recording_id}/changes/?proposals=true"), 11, 2),
    "annotator": (lambda client, box: client.get(f"/recordings/{box.recording_id}/"), 18, 2),
    "home": (lambda client, box: client.get("/"), 14, 2),
    "recordings": (lambda client, box: client.get("/recordings/"), 16, 4),
    "calls": (lambda client, box: client.get("/calls/"), 15, 5),
    "annotations": (lambda client, box: client.get("/api/annotations/"), 6, 3),
    "api recordings": (lambda client, box: client.get("/api/recordings/"), 7, 3),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_common_request_takes_few_queries_and_builds_fewer(world, name):
    ask, to_run, to_build = REQUESTS[name]
    client, box, built, execute = world.client(Level.ANNOTATOR), world.annotation, [], SQLCompiler.execute_sql

    def counting(compiler, *arguments, **options):
        built.append(compiler.query.compiler == "SQLCompiler" and "as_sql" not in vars(compiler))
        return execute(compiler, *arguments, **options)

    run_pipeline()
    ask(client, box)
    box.refresh_from_db()
    with CaptureQueriesContext(connection) as captured, patch.object(SQLCompiler, "execute_sql", counting):
        assert ask(client, box).status_code < 300
    run = [query for query in captured if not query["sql"].startswith(("SAVEPOINT", "RELEASE"))]
    assert (len(run), sum(built)) == (to_run, to_build)
