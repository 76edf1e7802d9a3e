"""Upkeep of the embedded broker, a SQLite file of its own. With Redis there is nothing to do."""

import sqlite3
from contextlib import closing

from celery import current_app
from django.conf import settings
from filelock import FileLock

from annotations.jobs.models import Queue


def prepare() -> None:
    """Make the broker ready for this process to take messages."""
    if settings.REDIS_URL:
        return
    from kombu.transport import TRANSPORT_ALIASES

    TRANSPORT_ALIASES["sqla"] = "annotations.jobs.transport:Transport"
    # Workers that declare their queues at the same moment trip over each other.
    with FileLock(settings.EMBEDDED_BROKER.with_suffix(".lock")):
        _execute("PRAGMA journal_mode=WAL")
        with current_app.connection_for_write() as connection:
            for name in Queue.values:
                current_app.amqp.queues[name](connection.default_channel).declare()


def prune() -> None:
    """Delete delivered messages, which kombu keeps for ever."""
    if not settings.REDIS_URL:
        _execute("DELETE FROM kombu_message WHERE NOT visible")


def _execute(statement: str) -> None:
    with closing(sqlite3.connect(settings.EMBEDDED_BROKER, timeout=30, isolation_level=None)) as database:
        database.execute(statement)
