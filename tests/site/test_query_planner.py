import math

import pytest
from django.db import connection

from annotations.core import query_planner
from annotations.jobs.models import Job, Queue, State
from annotations.jobs.running import run_waiting


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps its own statistics")
def test_a_bulk_worker_measures_the_large_tables_once_a_minute(db, home, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr(query_planner, "_analysed_at", -math.inf)
    Job.objects.bulk_create(Job(task="old", state=State.DONE) for _ in range(query_planner.FEWEST_ROWS + 1))
    Job.objects.create(task="old", priority=7)
    # As outside a test, whose own transaction takes the statistics away again.
    with monkeypatch.context() as outside:
        outside.setattr(query_planner, "connection", _OutsideTransaction())
        run_waiting(Queue.BULK)
        with django_assert_num_queries(0):
            query_planner.analyse_tables()
    with connection.cursor() as cursor:
        assert cursor.execute("SELECT DISTINCT tbl FROM sqlite_stat1").fetchall() == [("jobs_job",)]


class _OutsideTransaction:
    in_atomic_block = False

    def __getattr__(self, name):
        return getattr(connection, name)
