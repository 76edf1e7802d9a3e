from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created


def tune_postgresql(connection: Any, **kwargs: Any) -> None:
    """Tune a PostgreSQL connection for short queries. Its defaults scan whole tables, and compile for 0.5 s."""
    if connection.vendor == "postgresql":
        with connection.connection.cursor() as cursor:
            cursor.execute("SET jit = off; SET random_page_cost = 1.1")


class OrchiveConfig(AppConfig):
    name = "orchive"

    def ready(self) -> None:
        # Importing the Celery app makes it the one that jobs are sent through.
        from orchive import celery  # noqa: F401

        connection_created.connect(tune_postgresql)
