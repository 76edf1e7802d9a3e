"""The embedded broker as a worker listens to it."""

import math
import sqlite3
import time
from functools import cached_property
from typing import Any

from django.conf import settings
from kombu.transport import sqlalchemy

from annotations.jobs.models import Queue

POLLING_INTERVAL_S: dict[str, float] = {Queue.INTERACTIVE: 0.04, Queue.BULK: 0.25}
_WAITING = "SELECT 1 FROM kombu_message JOIN kombu_queue ON queue_id = kombu_queue.id WHERE visible = 1 AND name = ?"


class Transport(sqlalchemy.Transport):
    """Waits for a message with one plain query.

    Kombu's own takes a write lock and milliseconds to find a queue empty.
    """

    polling_interval = POLLING_INTERVAL_S[Queue.INTERACTIVE]

    @cached_property
    def _database(self) -> sqlite3.Connection:
        return sqlite3.connect(settings.EMBEDDED_BROKER, timeout=30, isolation_level=None, check_same_thread=False)

    def drain_events(self, connection: Any, timeout: float | None = None, **options: Any) -> None:
        deadline, queues = time.monotonic() + (math.inf if timeout is None else timeout), list(self._callbacks or ())
        interval_s = min(map(POLLING_INTERVAL_S.__getitem__, queues), default=1)
        while not any(self._database.execute(f"{_WAITING} LIMIT 1", [queue]).fetchall() for queue in queues):
            if time.monotonic() >= deadline:
                raise TimeoutError
            time.sleep(interval_s)
        super().drain_events(connection, timeout=timeout)
